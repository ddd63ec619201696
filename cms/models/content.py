"""Items, drafts apart from live data. A page is an item of the built-in collection `_pages`."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from caching.ids import ByteOrderedField, new_id
from caching.tracking import TrackedModel
from cms.models.sites import Collection

_NOT_BINNED = Q(deleted_at__isnull=True)


class Version(TrackedModel):
    """The columns that a query reads, from either table."""

    data = models.JSONField(default=dict)
    created_by = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(TrackedModel.Meta):
        abstract = True


class Item(Version):
    """An item's identity, draft and schedule."""

    class State(models.TextChoices):
        DRAFT = "draft"
        PUBLISHED = "published"
        CHANGED = "changed"

    id = ByteOrderedField(primary_key=True, max_length=20, default=new_id)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="items", db_index=False)
    revision = models.IntegerField(default=0)
    state = models.CharField(max_length=9, choices=State, default=State.DRAFT)
    published_at = models.DateTimeField(null=True, blank=True)
    publish_at = models.DateTimeField(null=True, blank=True)
    scheduled_data = models.JSONField(null=True, blank=True)
    unpublish_at = models.DateTimeField(null=True, blank=True)
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta(Version.Meta):
        indexes = [
            models.Index(fields=["collection", "created_at", "id"], name="item_by_creation"),
            # Leaving out the bin lets these count and skip drafts without reading their rows.
            models.Index(fields=["collection", "updated_at", "id"], name="item_by_update", condition=_NOT_BINNED),
            models.Index(
                fields=["collection", "state", "updated_at", "id"], name="item_by_state", condition=_NOT_BINNED
            ),
            models.Index(
                fields=["collection", "created_by", "updated_at", "id"], name="item_by_creator", condition=_NOT_BINNED
            ),
            models.Index(fields=["publish_at"], name="item_to_publish", condition=Q(publish_at__isnull=False)),
            models.Index(fields=["unpublish_at"], name="item_to_unpublish", condition=Q(unpublish_at__isnull=False)),
            models.Index(
                fields=["collection", "deleted_at"], name="item_in_bin", condition=Q(deleted_at__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return self.id


class LiveItem(Version):
    """What delivery reads. `published_at` is when the item went live; `updated_at` when its live data last changed."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, db_column="id", related_name="live")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    published_at = models.DateTimeField(default=timezone.now)

    class Meta(Version.Meta):
        indexes = [
            models.Index(fields=["collection", "created_at", "item"], name="live_by_creation"),
            models.Index(fields=["collection", "updated_at", "item"], name="live_by_update"),
            models.Index(fields=["collection", "published_at", "item"], name="live_by_publication"),
        ]

    def __str__(self) -> str:
        return self.pk


class Revision(models.Model):
    class Kind(models.TextChoices):
        SAVED = "saved"
        AUTOSAVED = "autosaved"
        REVERTED = "reverted"

    pk = models.CompositePrimaryKey("item", "number")
    item = models.ForeignKey(Item, models.CASCADE, related_name="revisions", db_index=False, db_constraint=False)
    number = models.IntegerField()
    kind = models.CharField(max_length=9, choices=Kind, default=Kind.SAVED)
    data = models.JSONField()
    author = models.CharField(max_length=64)
    author_name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Revision {self.number}"


class FormerSlug(TrackedModel):
    """Points at the item, not at its next slug, so that redirects form no chains or loops."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    locale = models.CharField(max_length=35, blank=True)
    slug = models.CharField(max_length=200)
    item = models.ForeignKey(Item, models.CASCADE, related_name="former_slugs")

    class Meta(TrackedModel.Meta):
        constraints = [models.UniqueConstraint(fields=["collection", "slug", "locale"], name="one_redirect_per_slug")]

    def __str__(self) -> str:
        return self.slug
