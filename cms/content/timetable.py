"""Keeps a site's next scheduled moment in its pointer."""

from collections.abc import Iterable
from datetime import MAXYEAR, datetime

from django.conf import settings
from django.db.models import Min, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from caching import changes, tags
from caching.problems import Invalid
from cms.models import Item, Release


def check_times(now: datetime, publish_at: datetime | None, unpublish_at: datetime | None, prefix: str = "") -> None:
    for key, moment in (("publishAt", publish_at), ("unpublishAt", unpublish_at)):
        # The last hours that Python can count do not exist in every time zone.
        if moment and moment.year == MAXYEAR:
            raise Invalid(f"Must lie before the year {MAXYEAR}. For never, leave it empty.", prefix + key)
    if unpublish_at and unpublish_at <= max(now, publish_at or now):
        raise Invalid("Must lie ahead, and after the time of publishing.", f"{prefix}unpublishAt")


def first_release(site: str) -> Release | None:
    """The release that is due next."""
    waiting = Q(status=Release.Status.SCHEDULED, publish_at__isnull=False)
    expiring = Q(status=Release.Status.PUBLISHED, unpublish_at__isnull=False)
    releases = Release.objects.filter(waiting | expiring, site=site)
    return releases.order_by(Coalesce("publish_at", "unpublish_at"), "created_at").first()


def next_due(site: str) -> float:
    items = Item.objects.filter(collection__site=site)
    moments = [
        items.filter(**{f"{column}__isnull": False}).aggregate(first=Min(column))["first"]
        for column in ("publish_at", "unpublish_at")
    ]
    if release := first_release(site):
        moments.append(release.due_at)
    return min((moment.timestamp() for moment in moments if moment), default=0.0)


def record_change(site: str, moments: Iterable[datetime | None] = ()) -> None:
    """Call it whenever a schedule is set, moved, spent or dropped, with the new moments."""
    # Copies that the CDN already holds were given their lifetime before these moments were known.
    window = settings.DELIVER_SMAXAGE + settings.DELIVER_SWR
    outlived = any(moment and (moment - timezone.now()).total_seconds() < window for moment in moments)
    changes.record(site, edge_tags=[tags.site(site)] if outlived else [], next_due=lambda: next_due(site))
