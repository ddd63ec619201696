"""Outgoing webhooks. Their events name ids and slugs, so each is open only to those who can read all that it covers."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers
from urllib3.util import parse_url

from caching import limits, pointer
from caching.ids import new_id
from caching.problems import Conflict, Forbidden, Invalid, NotFound
from cms.access.actors import Actor
from cms.access.rights import EVERY_COLLECTION, Rights, Rule
from cms.actions import audit
from cms.models import Delivery, Webhook
from cms.models.webhooks import FAILING
from cms.schema import catalog
from cms.schema.fields import MEDIA, PAGES
from cms.validation import Strict, validated
from cms.webhooks import addresses, attempts, events, pruning, queueing, transport

MAX_WEBHOOKS = 100
TEST = "webhook.test"
_TESTS_A_MINUTE = 30
_ATTRIBUTES = {
    "name": "name",
    "url": "url",
    "events": "events",
    "collections": "collections",
    "mergeSeconds": "merge_seconds",
    "enabled": "enabled",
}


class WebhookDefinition(Strict):
    name = serializers.CharField(max_length=200)
    url = serializers.CharField(max_length=2000)
    events = serializers.ListField(child=serializers.ChoiceField(events.TYPES), default=list, max_length=100)
    collections = serializers.ListField(child=serializers.CharField(max_length=63), default=list, max_length=1000)
    mergeSeconds = serializers.IntegerField(min_value=0, max_value=3600, default=0)
    enabled = serializers.BooleanField(default=True)
    ignored = ("id", "disabledBecause", "createdAt", "formerSecretExpiresAt")

    def validate_url(self, written: str) -> str:
        try:
            url = parse_url(written)
        except ValueError:
            url = None
        if url is None or url.scheme not in ("https", "http") or not url.host or url.port == 0:
            raise serializers.ValidationError("Must be a URL that starts with https:// or http://.")
        # An early word for an address spelled out. A name is judged each time that it is resolved.
        with suppress(ValueError):
            if not addresses.is_allowed(url.host.strip("[]")):
                raise serializers.ValidationError(str(addresses.Refused(url.host)))
        return written


class SecretRotation(Strict):
    graceSeconds = serializers.IntegerField(min_value=0, max_value=30 * 86400, default=86400)


def grace_in(given: Any) -> timedelta:
    return timedelta(seconds=validated(SecretRotation, given)["graceSeconds"])


def definition_of(webhook: Webhook) -> dict[str, Any]:
    return {key: getattr(webhook, name) for key, name in _ATTRIBUTES.items()}


def reads_whole(rights: Rights, collections: list[str]) -> bool:
    """Whether the rights show every row and field of the collections, or of all that there may ever be."""
    if not collections or EVERY_COLLECTION in collections:
        collections = [EVERY_COLLECTION, *rights.permissions]
    return all(rights.rule(name, "read") == Rule() for name in collections)


def webhooks_of(actor: Actor) -> list[Webhook]:
    actor.rights.require_manage("webhooks")
    every = Webhook.objects.filter(site=actor.site).order_by("created_at")
    return [webhook for webhook in every if reads_whole(actor.rights, webhook.ever_covered)]


def stored_webhook(actor: Actor, webhook_id: str, *, lock: bool = False) -> Webhook:
    actor.rights.require_manage("webhooks")
    found = Webhook.objects.filter(site=actor.site, pk=webhook_id)
    webhook = (found.select_for_update() if lock else found).first()
    if webhook is None or not reads_whole(actor.rights, webhook.ever_covered):
        raise NotFound(f"There is no webhook {webhook_id}.")
    return webhook


def _current_version(site: str) -> int:
    return pointer.read_stored([site])[site].position[0]


def _check_collections(actor: Actor, known: set[str], names: list[str]) -> None:
    if not reads_whole(actor.rights, names):
        raise Forbidden("Name only collections of which your role may read every row and field.", "collections")
    if unknown := set(names) - known:
        raise Invalid(f"There is no collection {min(unknown)}. Pages are {PAGES}, and media {MEDIA}.", "collections")


def save_webhook(actor: Actor, given: Any, webhook_id: str = "") -> Webhook:
    """Creates a webhook, or changes the one named."""
    actor.rights.require_manage("webhooks")
    with transaction.atomic():
        schema = catalog.for_writing(actor.site)
        webhook = stored_webhook(actor, webhook_id, lock=True) if webhook_id else Webhook(site_id=actor.site)
        if not webhook_id and Webhook.objects.filter(site=actor.site).count() >= MAX_WEBHOOKS:
            raise Conflict(f"A site may have at most {MAX_WEBHOOKS} webhooks.")
        before = definition_of(webhook)
        definition = validated(WebhookDefinition, before | given if webhook_id and isinstance(given, dict) else given)
        _check_collections(actor, {*schema.collections, MEDIA, *webhook.collections}, definition["collections"])
        for key, name in _ATTRIBUTES.items():
            setattr(webhook, name, definition[key])
        webhook.ever_covered = sorted({*webhook.ever_covered, *(webhook.collections or [EVERY_COLLECTION])})
        if webhook.enabled and not (webhook_id and before["enabled"]):
            webhook.after_version, webhook.disabled_because = _current_version(actor.site), ""
        webhook.saved_with_full_rights, webhook.resting_until = reads_whole(actor.rights, []), timezone.now()
        webhook.save()
        if webhook_id and webhook.url != before["url"]:
            webhook.deliveries.filter(state=Delivery.State.PENDING, failures__gt=0).update(due_at=timezone.now())
        audit.record(actor, "update webhook" if webhook_id else "create webhook", [(webhook.pk, webhook.name)])
        return webhook


def delete_webhook(actor: Actor, webhook_id: str) -> None:
    with transaction.atomic():
        webhook = stored_webhook(actor, webhook_id, lock=True)
        audit.record(actor, "delete webhook", [(webhook.pk, webhook.name)])
        pruning.delete(webhook.deliveries.all())
        webhook.delete()


def rotate_secret(actor: Actor, webhook_id: str, given: Any) -> Webhook:
    """For `graceSeconds`, events carry the signatures of both secrets."""
    with transaction.atomic():
        webhook = stored_webhook(actor, webhook_id, lock=True)
        webhook.rotate(grace_in(given))
        audit.record(actor, "rotate webhook secret", [(webhook.pk, webhook.name)])
        return webhook


def deliveries_of(webhook: Webhook) -> QuerySet[Delivery]:
    return webhook.deliveries.order_by("-pk").prefetch_related("attempts")


def resend(actor: Actor, webhook_id: str, event_id: str = "") -> int:
    """Queues an event again under the same id, or else all that have failed. Gives their number."""
    with transaction.atomic():
        webhook = stored_webhook(actor, webhook_id, lock=True)
        log = webhook.deliveries
        chosen = log.filter(event_id=event_id) if event_id else log.filter(FAILING).exclude(type=TEST)
        if event_id and not chosen.exists():
            raise NotFound(f"There is no event {event_id}.")
        if not webhook.enabled:
            raise Conflict("The webhook is turned off. Turn it on first.")
        webhook.resting_until = now = timezone.now()
        webhook.save(update_fields=["resting_until"])
        count = chosen.exclude(last_outcome="").update(state=Delivery.State.PENDING, failures=0, due_at=now)
        audit.record(actor, "resend webhook events", [(webhook.pk, f"{webhook.name}: {event_id or count}")])
        return count


def send_test(actor: Actor, webhook_id: str) -> Delivery:
    """Makes one attempt, and waits for its outcome."""
    webhook = stored_webhook(actor, webhook_id)
    limits.spend(f"webhook-tests:{actor.site}", _TESTS_A_MINUTE)
    body = queueing.body_of(
        TEST, timezone.now(), {"site": actor.site, "version": _current_version(actor.site), "tags": []}
    )
    delivery = webhook.deliveries.create(
        event_id=f"test_{new_id()}", type=TEST, first_version=0, version=0, body=body, state=Delivery.State.FAILED
    )
    outcome = transport.send(webhook, delivery)
    attempts.record(webhook, delivery, outcome, retry=False)
    return deliveries_of(stored_webhook(actor, webhook_id)).get(pk=delivery.pk)
