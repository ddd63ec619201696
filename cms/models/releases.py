from datetime import datetime

from django.db import models
from django.utils import timezone

from caching.ids import ByteOrderedField, new_id
from caching.tracking import TrackedModel
from cms.models.content import Item
from cms.models.sites import Site


class Release(TrackedModel):
    """Drafts that go live together. `publish_at` and `unpublish_at` are cleared once they are spent."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        SCHEDULED = "scheduled"
        PUBLISHED = "published"
        FAILED = "failed"
        UNPUBLISHED = "unpublished"
        ROLLED_BACK = "rolledBack", "Rolled back"

    id = ByteOrderedField(primary_key=True, max_length=20, default=new_id)
    site = models.ForeignKey(Site, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=200)
    status = models.CharField(max_length=11, choices=Status, default=Status.DRAFT)
    # Why the schedule failed. It names no entry, as not everyone who sees the release sees them all.
    failure = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    publish_at = models.DateTimeField(null=True, blank=True)
    unpublish_at = models.DateTimeField(null=True, blank=True)
    published_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def due_at(self) -> datetime | None:
        """The next moment at which something happens to it."""
        if self.status == self.Status.SCHEDULED:
            return self.publish_at
        return self.unpublish_at if self.status == self.Status.PUBLISHED else None


class ReleaseEntry(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="entries", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_constraint=False)
    # What is scheduled or went live, and the draft's revision at that time. Empty while the entry follows its draft.
    data = models.JSONField(null=True, blank=True)
    revision = models.IntegerField(null=True, blank=True)
    # What was live until the release was, if anything.
    previous = models.JSONField(null=True, blank=True)
    # The errors that made the schedule fail.
    failure = models.JSONField(default=list, blank=True)

    class Meta:
        verbose_name_plural = "release entries"
        constraints = [models.UniqueConstraint(fields=["release", "item"], name="once_per_release")]

    def __str__(self) -> str:
        return self.item_id
