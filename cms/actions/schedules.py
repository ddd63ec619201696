"""Carries out what is due. The scheduler calls this, and so does the first request past the moment."""

from collections import defaultdict

from django.db.models import Q
from django.utils import timezone

from caching import changes
from cms.access.actors import Actor
from cms.actions.guards import GuardedBatch
from cms.actions.saving import log
from cms.content import timetable
from cms.models import Item


def run_due(site: str) -> None:
    """Safe to call from many places at once: each looks again under the row locks."""
    now = timezone.now()
    with changes.transaction():
        by_collection = defaultdict(list)
        due = Item.objects.filter(Q(publish_at__lte=now) | Q(unpublish_at__lte=now), collection__site=site)
        for name, item_id in due.values_list("collection__name", "pk"):
            by_collection[name].append(item_id)
        for name, ids in sorted(by_collection.items()):
            _carry_out(GuardedBatch(Actor.system(site, "schedule"), name, ids))
        timetable.record_change(site)


def _carry_out(batch: GuardedBatch) -> None:
    published, unpublished = [], []
    for stored in batch.stored.values():
        item = stored.item
        if item.publish_at and item.publish_at <= batch.now:
            if batch.set_live(stored, item.data if item.scheduled_data is None else item.scheduled_data):
                published.append(stored)
            batch.set_schedule(stored, None, None, item.unpublish_at)
    # Written apart, so that an item whose whole run was missed still gets both its events.
    batch.write()
    for stored in batch.stored.values():
        item = stored.item
        if item.unpublish_at and item.unpublish_at <= batch.now:
            if batch.set_live(stored, None):
                unpublished.append(stored)
            batch.set_schedule(stored, item.publish_at, item.scheduled_data, None)
    batch.write()
    log(batch, "publish", published)
    log(batch, "unpublish", unpublished)
