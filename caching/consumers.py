"""What every follower of the change log needs: a lease, a cursor for each site, and the changes past it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Max, Min, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from caching import pointer, sql
from caching.models import Change, Cursor, Lease, SiteVersion, new_token

# The changes feed and starting servers read the log too, so it is kept for a while even when every cursor has passed.
KEEP_AT_LEAST = timedelta(days=1)
KEEP_VERSIONS = 10_000
KEEP_AT_MOST = timedelta(days=7)


@contextmanager
def lease(name: str, seconds: float = 15) -> Iterator[Callable[[], bool] | None]:
    """Yields `None` while someone else holds the lease, or else a function that renews it and says if it could."""
    holder = new_token()

    def take() -> bool:
        now = time.time()
        return bool(
            sql.run(
                "INSERT INTO caching_lease (name, holder, expires) VALUES ($1, $2, $3) ON CONFLICT (name)"
                " DO UPDATE SET holder = $2, expires = $3"
                " WHERE caching_lease.holder = $2 OR caching_lease.expires < $4 RETURNING 1",
                [name, holder, now + seconds, now],
            )
        )

    if not take():
        yield None
        return
    try:
        yield take
    finally:
        Lease.objects.filter(name=name, holder=holder).delete()


@dataclass
class Unread:
    """A site's changes past a cursor, oldest first. With `gap`, earlier ones were pruned: assume everything changed."""

    site: str
    changes: list[Change]
    gap: bool

    @property
    def version(self) -> int:
        return self.changes[-1].version


def behind(consumer: str) -> dict[str, tuple[int, int]]:
    """The cursor and the newest version of each site that the consumer has not caught up with."""
    cursor = Cursor.objects.filter(consumer=consumer, site=OuterRef("site")).values("version")
    sites = SiteVersion.objects.annotate(
        read=Coalesce(Subquery(cursor), 0, output_field=Cursor._meta.get_field("version"))
    )
    return {
        site: (read, version)
        for site, read, version in sites.filter(version__gt=F("read")).values_list("site", "read", "version")
    }


def unread(consumer: str, limit: int = 500) -> Iterator[Unread]:
    """Yields only changes that every server already shows, so they are safe to announce."""
    for site, (read, _) in behind(consumer).items():
        changes = list(Change.objects.filter(site=site, version__gt=read).order_by("version")[:limit])
        if changes:
            # The writer may have died between its commit and dropping the pointer.
            pointer.settle(site)
            yield Unread(site, changes, gap=changes[0].version > read + 1)


def advance(consumer: str, site: str, version: int) -> None:
    sql.run(
        "INSERT INTO caching_cursor (consumer, site, version) VALUES ($1, $2, $3) ON CONFLICT (consumer, site)"
        " DO UPDATE SET version = $3 WHERE caching_cursor.version < $3",
        [consumer, site, version],
    )


def prune(consumers: Iterable[str]) -> None:
    """Deletes changes behind the slowest of `consumers`, and any past the age cap. A site's newest always stays."""
    waiting = [behind(consumer) for consumer in consumers]
    now = timezone.now()
    oldest = dict(Change.objects.values_list("site").annotate(Min("version")))
    for site, newest in SiteVersion.objects.values_list("site", "version"):
        if oldest.get(site, newest) == newest:
            continue
        slowest = min((sites[site][0] for sites in waiting if site in sites), default=newest)
        log = Change.objects.filter(site=site)
        read = log.filter(version__lte=slowest)
        spent = (
            log.filter(created_at__lt=now - KEEP_AT_MOST)
            | read.filter(created_at__lt=now - KEEP_AT_LEAST)
            | read.filter(version__lte=newest - KEEP_VERSIONS)
        )
        # The last of them stays, since its token vouches for a reader of the changes feed who stopped there.
        log.filter(version__lt=spent.aggregate(last=Max("version"))["last"] or 0).delete()
