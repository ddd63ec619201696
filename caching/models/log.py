import secrets

from django.db import models
from django.utils import timezone


def new_token() -> str:
    return secrets.token_hex(8)


def new_secret_key() -> str:
    return secrets.token_urlsafe(50)


class Installation(models.Model):
    """The one row that tells this installation from any other."""

    token = models.CharField(max_length=16, default=new_token)
    secret_key = models.CharField(max_length=100, default=new_secret_key)
    untrusted_proxy = models.CharField(max_length=64, default="")
    untrusted_proxy_seen_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.token


class SiteVersion(models.Model):
    """The truth behind a site's pointer. It outlives the site, so that a recreated site counts on."""

    site = models.CharField(primary_key=True, max_length=64)
    version = models.BigIntegerField()
    token = models.CharField(max_length=16)
    access_version = models.BigIntegerField()
    access_token = models.CharField(max_length=16)
    due = models.FloatField(help_text="The next scheduled moment in Unix seconds, or 0.")

    def __str__(self) -> str:
        return f"{self.site} v{self.version}"


class Change(models.Model):
    """One committed transaction of one site. A restored backup reuses versions, but never tokens."""

    site = models.CharField(max_length=64)
    version = models.BigIntegerField()
    token = models.CharField(max_length=16)
    tags = models.JSONField(default=list)
    edge_tags = models.JSONField(default=list, help_text="Purged at the edge only; the origin's copies stay valid.")
    urls = models.JSONField(default=list, help_text="Purged at the edge by URL.")
    events = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "version"], name="one_change_per_version")]

    def __str__(self) -> str:
        return f"{self.site} v{self.version}"


class PointerHome(models.Model):
    """A Redis in which some server keeps pointers, so that a writer can tell whether it reaches all of them."""

    mark = models.CharField(primary_key=True, max_length=32)
    seen_at = models.FloatField()

    def __str__(self) -> str:
        return self.mark


class Cursor(models.Model):
    """The last version of a site that a consumer of the change log has dealt with."""

    consumer = models.CharField(max_length=64)
    site = models.CharField(max_length=64)
    version = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["consumer", "site"], name="one_cursor_per_site")]

    def __str__(self) -> str:
        return f"{self.consumer} at {self.site} v{self.version}"


class Lease(models.Model):
    name = models.CharField(primary_key=True, max_length=200)
    holder = models.CharField(max_length=16)
    expires = models.FloatField()

    def __str__(self) -> str:
        return self.name
