"""What the edge jobs remember. Times without a zone are Unix seconds."""

from django.db import models
from django.utils import timezone


class EdgeHealth(models.Model):
    """How one layer has been answering. The counts live here because workers run apart from `/metrics`."""

    layer = models.CharField(primary_key=True, max_length=64)
    successes = models.BigIntegerField(default=0)
    errors = models.BigIntegerField(default=0)
    errors_in_a_row = models.IntegerField(default=0)
    error = models.TextField(default="")
    not_before = models.FloatField(default=0)
    rate_limited_at = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.layer


class EdgeAttempt(models.Model):
    """A line of the history that operators see."""

    class Outcome(models.TextChoices):
        DONE = "done"
        BEST_EFFORT = "best effort"
        FAILED = "failed"

    layer = models.CharField(max_length=64)
    site = models.CharField(max_length=64, db_index=True)
    version = models.BigIntegerField(null=True, help_text="Empty for a second purge.")
    outcome = models.CharField(max_length=16, choices=Outcome)
    detail = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.layer}: {self.outcome}"


class SecondPurge(models.Model):
    """Due once an old copy can no longer be on its way into the CDN."""

    layer = models.CharField(max_length=64)
    site = models.CharField(max_length=64)
    tags = models.JSONField(default=list)
    urls = models.JSONField(default=list)
    due = models.FloatField(db_index=True)

    def __str__(self) -> str:
        return f"{self.layer}: {self.site}"


class EdgeUrl(models.Model):
    """The URL index of an installation without Redis."""

    tag = models.CharField(max_length=200)
    url = models.TextField()
    expires = models.FloatField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tag", "url"], name="one_url_per_tag")]

    def __str__(self) -> str:
        return self.url


class MirroredSite(models.Model):
    site = models.CharField(primary_key=True, max_length=64)
    read = models.BigIntegerField(default=0, help_text="The last version whose pages are marked as outdated.")
    epoch = models.CharField(max_length=16, help_text="The Worker ignores pointers from any other.")
    fingerprint = models.CharField(max_length=64, default="")
    record = models.JSONField(default=dict, help_text="What KV holds under the site's key.")
    check_at = models.FloatField(default=0, help_text="When there is work even without a change.")

    def __str__(self) -> str:
        return self.site


class MirroredPage(models.Model):
    site = models.ForeignKey(MirroredSite, models.CASCADE, related_name="pages")
    slug = models.CharField(max_length=200)
    locale = models.CharField(max_length=64, help_text="Empty for the URL without a locale.")
    listed = models.BooleanField(default=True)
    outdated_by = models.BigIntegerField(null=True, help_text="The first version that KV may lack.")
    digest = models.CharField(max_length=64, default="", help_text="Of what KV holds; empty when that is unknown.")
    written_at = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "slug", "locale"], name="one_mirror_per_address")]
        indexes = [models.Index(fields=["site", "outdated_by"], name="outdated_mirrors")]

    def __str__(self) -> str:
        return self.slug


class MirroredTag(models.Model):
    page = models.ForeignKey(MirroredPage, models.CASCADE, related_name="tags")
    tag = models.CharField(max_length=200, db_index=True)

    def __str__(self) -> str:
        return self.tag
