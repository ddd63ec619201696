from django.db import models
from django.utils import timezone

from caching.tracking import TrackedModel


def default_locales() -> list[dict[str, str]]:
    return [{"code": "en"}]


class Site(TrackedModel):
    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    frontend_url = models.CharField(max_length=500, blank=True)
    preview_url = models.CharField(max_length=500, blank=True)
    cors_origins = models.JSONField(default=list, blank=True)
    locales = models.JSONField(default=default_locales)
    created_at = models.DateTimeField(default=timezone.now)
    # Renewed with any change to the site, its collections or its block types.
    schema_token = models.CharField(max_length=16, editable=False)

    def __str__(self) -> str:
        return self.name or self.id


class Collection(TrackedModel):
    site = models.ForeignKey(Site, models.CASCADE, related_name="collections", db_index=False)
    name = models.CharField(max_length=63)
    label = models.CharField(max_length=200, blank=True)
    public = models.BooleanField(default=False)
    singleton = models.BooleanField(default=False)
    url_pattern = models.CharField(max_length=500, blank=True)
    fields = models.JSONField(default=list)

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_collection_per_name")]

    def __str__(self) -> str:
        return self.label or self.name


class BlockType(TrackedModel):
    """A component that `blocks` fields and page sections are made of."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="block_types", db_index=False)
    name = models.CharField(max_length=63)
    label = models.CharField(max_length=200, blank=True)
    fields = models.JSONField(default=list)

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_block_type_per_name")]

    def __str__(self) -> str:
        return self.label or self.name
