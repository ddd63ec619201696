import secrets
from base64 import b64encode
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from urllib3.util import parse_url

from caching.ids import new_id
from cms.models.access import Role
from cms.models.sites import Site


def new_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


class Signed(models.Model):
    """One end of a Standard Webhooks exchange. Signing needs the secret itself, so no hash can stand in for it."""

    id = models.CharField(primary_key=True, max_length=20, default=new_id)
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    secret = models.CharField(max_length=100, default=new_secret)
    former_secret = models.CharField(max_length=100, blank=True)
    former_expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def in_grace(self) -> bool:
        return self.former_expires_at is not None and self.former_expires_at > timezone.now()

    @property
    def valid_secrets(self) -> list[str]:
        return [self.secret, self.former_secret] if self.in_grace else [self.secret]

    def rotate(self, grace: timedelta) -> None:
        self.former_secret, self.former_expires_at, self.secret = self.secret, timezone.now() + grace, new_secret()
        self.save(update_fields=["secret", "former_secret", "former_expires_at"])


class Webhook(Signed):
    """Outgoing. Empty `events` or `collections` means all."""

    url = models.CharField(max_length=2000)
    events = models.JSONField(default=list)
    collections = models.JSONField(default=list)
    # Every collection that it has covered, or `*`. Its log may tell of any of them.
    ever_covered = models.JSONField(default=list)
    merge_seconds = models.IntegerField(default=0)
    enabled = models.BooleanField(default=True)
    disabled_because = models.CharField(max_length=300, blank=True)
    # The site's version when the webhook was last turned on. It hears only of later ones.
    after_version = models.BigIntegerField(default=0)
    # Whether whoever last saved it could read every collection, those yet to be created included.
    saved_with_full_rights = models.BooleanField(default=False)
    # Nothing is sent before this, as the receiver is unreachable or asked for a pause.
    resting_until = models.DateTimeField(default=timezone.now)

    @property
    def host(self) -> str:
        """The part of the URL that is no secret."""
        return parse_url(self.url).netloc or ""


class Delivery(models.Model):
    """One event on its way to one webhook."""

    class State(models.TextChoices):
        AWAITING_PURGE = "awaitingPurge", "Waiting for the CDN"
        PENDING = "pending", "Waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event_id = models.CharField(max_length=64)
    type = models.CharField(max_length=40)
    # A merged delivery covers every version from the first to the last.
    first_version = models.BigIntegerField()
    version = models.BigIntegerField()
    body = models.TextField()
    state = models.CharField(max_length=13, choices=State, default=State.AWAITING_PURGE)
    failures = models.IntegerField(default=0)
    last_outcome = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["webhook", "event_id"], name="one_delivery_per_event")]
        indexes = [
            models.Index(fields=["webhook", "state", "due_at", "id"], name="delivery_queue"),
            models.Index(fields=["webhook", "version"], name="delivery_by_version"),
        ]

    def __str__(self) -> str:
        return self.event_id

    @property
    def event(self) -> dict[str, Any]:
        return orjson.loads(self.body)

    @property
    def next_attempt_at(self) -> datetime | None:
        return max(self.due_at, self.webhook.resting_until) if self.state in UNSENT and self.webhook.enabled else None


UNSENT = (Delivery.State.AWAITING_PURGE, Delivery.State.PENDING)
FAILING = Q(state=Delivery.State.FAILED) | Q(state=Delivery.State.PENDING, failures__gt=0)


class DeliveryAttempt(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    at = models.DateTimeField()
    milliseconds = models.IntegerField()
    status = models.IntegerField(null=True, help_text="The HTTP status, if the receiver answered.")
    outcome = models.CharField(max_length=300)
    response = models.TextField(blank=True, help_text="The start of the answer to an attempt that failed.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.outcome


class PublishHook(Signed):
    """Inbound: a signed POST to `url` acts with the rights of `role`."""

    role = models.ForeignKey(Role, models.RESTRICT, related_name="publish_hooks")
    # Anyone can send a bad signature, so only the last such request leaves a trace.
    refused_at = models.DateTimeField(null=True, blank=True)
    refused_because = models.CharField(max_length=300, blank=True)

    @property
    def principal(self) -> str:
        return f"hook-{self.pk}"

    @property
    def url(self) -> str:
        return f"{settings.PUBLIC_URL}/api/v1/hooks/{self.pk}"


class Receipt(models.Model):
    """A properly signed request to a publish hook. One with a `result` was applied, and is never applied again."""

    hook = models.ForeignKey(PublishHook, models.CASCADE, related_name="receipts")
    message_id = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)
    status = models.IntegerField(default=200)
    summary = models.CharField(max_length=500)
    result = models.JSONField(null=True)
    repeats = models.IntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["hook", "message_id"], condition=Q(result__isnull=False), name="applied_once"
            )
        ]

    def __str__(self) -> str:
        return self.message_id
