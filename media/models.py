from django.db import models
from django.utils import timezone

from caching.ids import ByteOrderedField, new_id
from caching.tracking import TrackedModel


class Asset(TrackedModel):
    """A key, and the file that it stands for now. A fingerprinted file is never rewritten: the row moves to another."""

    id = ByteOrderedField(primary_key=True, max_length=20, default=new_id)
    site = models.CharField(max_length=64)
    key = models.CharField(max_length=500)
    private = models.BooleanField(default=False)
    file = models.CharField(max_length=600, db_index=True, help_text="Its name in storage.")
    content_hash = models.CharField(max_length=32, blank=True, help_text="Empty for a file that others may rewrite.")
    content_type = models.CharField(max_length=127, default="application/octet-stream")
    size = models.BigIntegerField(default=0)
    width = models.IntegerField(null=True, help_text="As displayed, after any EXIF rotation.")
    height = models.IntegerField(null=True)
    frames = models.IntegerField(default=0, help_text="0 unless it is an image that can be transformed.")
    placeholder = models.TextField(blank=True)
    alt = models.TextField(blank=True)
    focus_x = models.FloatField(null=True)
    focus_y = models.FloatField(null=True)
    created_by = models.CharField(max_length=80, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_asset_per_key")]
        indexes = [models.Index(fields=["site", "id"], name="assets_by_age")]

    def __str__(self) -> str:
        return self.key

    @property
    def focus(self) -> dict[str, float] | None:
        return None if self.focus_x is None or self.focus_y is None else {"x": self.focus_x, "y": self.focus_y}

    @focus.setter
    def focus(self, point: dict[str, float] | None) -> None:
        self.focus_x, self.focus_y = (round(point["x"], 3), round(point["y"], 3)) if point else (None, None)


class Rendition(models.Model):
    """A stored transform of one version of an asset. It outlives the asset until its file is deleted."""

    file = models.CharField(primary_key=True, max_length=200)
    asset_id = ByteOrderedField(max_length=20, db_index=True)
    content_hash = models.CharField(max_length=32)
    size = models.BigIntegerField(null=True, help_text="Unset until the file is written.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.file


class Leftover(models.Model):
    """A file to delete, unless an asset holds it by then: one that was superseded, or whose upload may not finish."""

    file = models.CharField(primary_key=True, max_length=600)
    since = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.file
