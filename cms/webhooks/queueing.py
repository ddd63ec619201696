"""Follows the change log, and gives each webhook a delivery for each event that it wants."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone

from caching import consumers, sql, tags
from caching.models import Change
from cms.content import rows
from cms.models import Delivery, Webhook
from cms.models.webhooks import UNSENT
from cms.webhooks import events
from cms.webhooks.events import Event

CONSUMER = "webhooks"
MERGED = "changes.merged"
_MAX_MERGED_TAGS = 50
_CHANGES_AT_ONCE = 20

# An event, with its id and the change that it belongs to.
Announcement = tuple[str, Change, Event]


def wants(webhook: Webhook, event: Event) -> bool:
    if event.type != events.SITE_CHANGED and webhook.collections and event.collection not in webhook.collections:
        return False
    if not webhook.events or event.type in webhook.events:
        return True
    return event.summarises and (not event.collection or any(each.startswith(event.noun) for each in webhook.events))


def body_of(kind: str, moment: datetime, data: dict[str, Any]) -> str:
    return orjson.dumps({"type": kind, "timestamp": moment, "data": data}, option=orjson.OPT_UTC_Z).decode()


def skip_sites_without_webhooks() -> None:
    """Their changes need no reading, which on a busy site would take a good part of a core."""
    idle = sql.run(
        "SELECT newest.site, newest.version FROM caching_siteversion newest"
        " LEFT JOIN caching_cursor done ON done.site = newest.site AND done.consumer = $1"
        " WHERE newest.version > coalesce(done.version, 0)"
        " AND newest.site NOT IN (SELECT site_id FROM cms_webhook WHERE enabled)",
        [CONSUMER],
    )
    for site, version in idle:
        consumers.advance(CONSUMER, site, version)


def queue_new() -> bool:
    """Queues a share of the unread log, and says whether there was any."""
    found = False
    for unread in consumers.unread(CONSUMER, _CHANGES_AT_ONCE):
        found = True
        with transaction.atomic():
            for webhook in Webhook.objects.select_for_update().filter(site=unread.site, enabled=True).order_by("pk"):
                if wanted := [each for each in _announcements(webhook, unread) if wants(webhook, each[2])]:
                    (_queue_merged if webhook.merge_seconds else _queue_each)(webhook, wanted)
            consumers.advance(CONSUMER, unread.site, unread.version)
    return found


def _announcements(webhook: Webhook, unread: consumers.Unread) -> Iterator[Announcement]:
    first = unread.changes[0]
    if unread.gap and first.version > webhook.after_version + 1:
        yield _event_id(first, "gap"), first, Event(events.SITE_CHANGED, summarises=True)
    for change in unread.changes:
        if change.version > webhook.after_version:
            yield from ((_event_id(change, n), change, event) for n, event in enumerate(events.of(change)))


def _event_id(change: Change, place: int | str) -> str:
    """A restored backup uses versions again, but never tokens."""
    return f"evt_{change.version}_{change.token}_{place}"


def _queue_each(webhook: Webhook, wanted: list[Announcement]) -> None:
    now = timezone.now()
    rows.insert(
        [
            Delivery(
                webhook=webhook,
                event_id=event_id,
                type=event.type,
                first_version=change.version,
                version=change.version,
                body=body_of(event.type, change.created_at, event.data(change.site, change.version)),
                created_at=now,
                due_at=now,
            )
            for event_id, change, event in wanted
        ]
    )


def _queue_merged(webhook: Webhook, wanted: list[Announcement]) -> None:
    """Adds to the delivery whose window is open. That one has never been sent, so an id still means one body."""
    site, now, (first_id, first, _), last = webhook.site_id, timezone.now(), wanted[0], wanted[-1][1]
    open_windows = webhook.deliveries.filter(state__in=UNSENT, due_at__gt=now, type=MERGED, last_outcome="")
    delivery = open_windows.first() or Delivery(
        webhook=webhook,
        event_id=f"{first_id}_merged",
        type=MERGED,
        first_version=first.version,
        due_at=now + timedelta(seconds=webhook.merge_seconds),
    )
    earlier: dict[str, Any] = delivery.event["data"] if delivery.body else {"count": 0, "collections": [], "tags": []}
    collections = {*earlier["collections"], *(event.collection for _, _, event in wanted if event.collection)}
    fired = {*earlier["tags"], *(tag for _, _, event in wanted for tag in event.predictable_tags(site))}
    if len(fired) > _MAX_MERGED_TAGS:
        fired = {tags.site(site), *(tags.collection(site, name) for name in collections)}
    data = {
        "site": site,
        "version": last.version,
        "count": earlier["count"] + len(wanted),
        "collections": sorted(collections),
        "tags": sorted(fired),
    }
    delivery.version, delivery.state = last.version, Delivery.State.AWAITING_PURGE
    delivery.body = body_of(MERGED, last.created_at, data)
    delivery.save()
