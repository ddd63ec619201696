"""Carries out what is due. The scheduler calls this, and so does the first request past the moment."""

from contextlib import suppress
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from caching import changes
from caching.models import SiteVersion
from caching.problems import NotFound
from cms.access.actors import Actor
from cms.actions import releasing
from cms.actions.guards import GuardedBatch
from cms.actions.saving import log
from cms.content import rows, timetable
from cms.models import Item
from cms.releases.members import by_collection
from cms.schema import catalog


def run_due(site: str) -> None:
    """Safe to call from many places at once: each looks again under the row locks.

    After a standstill it catches up in the order of time, so that the last thing scheduled is what stays live.
    """
    now = timezone.now()
    # A site that was deleted meanwhile has nothing left to do.
    with suppress(NotFound):
        while (release := timetable.first_release(site)) and (moment := release.due_at) and moment <= now:
            _run_items(site, moment)
            releasing.carry_out(site, release.pk, moment)
        _run_items(site, now)
    if SiteVersion.objects.filter(site=site, due__gt=0, due__lte=now.timestamp()).exists():
        timetable.record_change(site)


def _run_items(site: str, until: datetime) -> None:
    due = Item.objects.filter(Q(publish_at__lte=until) | Q(unpublish_at__lte=until), collection__site=site)
    if not due.exists():
        return
    with changes.transaction():
        catalog.for_writing(site)
        for name, ids in by_collection(due.order_by("pk").values_list("collection__name", "pk")).items():
            for start in range(0, len(ids), rows.BATCH):
                _carry_out(GuardedBatch(Actor.system(site, "schedule"), name, ids[start : start + rows.BATCH]), until)


def _carry_out(batch: GuardedBatch, until: datetime) -> None:
    published, unpublished = [], []
    for stored in batch.stored.values():
        item = stored.item
        if item.publish_at and item.publish_at <= until:
            if batch.set_live(stored, item.data if item.scheduled_data is None else item.scheduled_data):
                published.append(stored)
            batch.set_schedule(stored, None, None, item.unpublish_at)
    # Written apart, so that an item whose whole run was missed still gets both its events.
    batch.write()
    for stored in batch.stored.values():
        item = stored.item
        if item.unpublish_at and item.unpublish_at <= until:
            if batch.set_live(stored, None):
                unpublished.append(stored)
            batch.set_schedule(stored, item.publish_at, item.scheduled_data, None)
    batch.write()
    log(batch, "publish", published)
    log(batch, "unpublish", unpublished)
