"""Writes the change log: one row, and one version, for each site that a transaction touches."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.db import connection
from django.db import transaction as db_transaction
from django.utils import timezone

from caching import pointer, sql
from caching import tags as vocabulary
from caching.models import new_token

# Past these a change names whole collections, so that a bulk write needs flat memory and a small row.
MAX_TAGS = 5000
MAX_EVENTS = 1000
_MAX_LIFTED_TOMBSTONES = 1000

Event = dict[str, Any]


def event_of(kind: str, collection: str, *, public: bool, **details: Any) -> Event:
    """Unless visitors could see its subject, before the change or after it, the changes feed keeps it from them."""
    return {"type": kind, "collection": collection, **details, **({} if public else {"private": True})}


@dataclass
class _Pending:
    tags: set[str] = field(default_factory=set)
    edge_tags: set[str] = field(default_factory=set)
    urls: set[str] = field(default_factory=set)
    events: list[Event] = field(default_factory=list)
    lifted: set[str] = field(default_factory=set)
    access: bool = False
    next_due: Callable[[], float] | None = None

    def absorb(self, other: "_Pending") -> None:
        self.tags |= other.tags
        self.edge_tags |= other.edge_tags
        self.urls |= other.urls
        self.events += other.events
        self.access |= other.access
        self.next_due = other.next_due or self.next_due
        if len(self.lifted) < _MAX_LIFTED_TOMBSTONES:
            self.lifted |= other.lifted
        if len(self.tags) > MAX_TAGS:
            self.tags = vocabulary.widened(self.tags, MAX_TAGS)
        self.events = _summarised(self.events)


def _summarised(events: list[Event]) -> list[Event]:
    """Too many events become one `collection.changed` each, which also swallows the collection's later ones."""
    whole = {event.get("collection") for event in events if event["type"] == "collection.changed"}
    if len(events) > MAX_EVENTS:
        whole = {event.get("collection") for event in events}
    public = {event.get("collection") for event in events if not event.get("private")}
    summaries = [event_of("collection.changed", name, public=name in public) for name in sorted(filter(None, whole))]
    return summaries + [event for event in events if not event.get("collection") or event["collection"] not in whole]


class _OpenBlocks(threading.local):
    def __init__(self) -> None:
        self.stack: list[dict[str, _Pending]] = []


_open = _OpenBlocks()


@dataclass
class _Announcement:
    """Runs after the commit. While it is queued, it also shows which version this transaction has, if any."""

    site: str
    version: int = 0
    lifted: set[str] = field(default_factory=set)

    def __call__(self) -> None:
        pointer.settle(self.site, self.lifted)


def _announcements(site: str) -> list[_Announcement]:
    return [each for _, each, _ in connection.run_on_commit if isinstance(each, _Announcement) and each.site == site]


@contextmanager
def transaction() -> Iterator[None]:
    """`atomic()` that takes the version locks only at its very end. Blocks nest; a failed one records nothing."""
    with db_transaction.atomic():
        _open.stack.append({})
        try:
            yield
        finally:
            recorded = _open.stack.pop()
        for site in sorted(recorded):
            _pass_on(site, recorded[site])


def record(
    site: str,
    tags: Iterable[str] = (),
    *,
    events: Iterable[Event] = (),
    access: bool = False,
    lift: Iterable[str] = (),
    edge_tags: Iterable[str] = (),
    urls: Iterable[str] = (),
    next_due: Callable[[], float] | None = None,
) -> None:
    """Adds to this transaction's change.

    `access` retires the site's permission bundles, and `lift` names tombstones to delete. `next_due` is called under
    the version lock, and gives the site's next scheduled moment in Unix seconds, or 0.
    """
    pending = _Pending(set(tags), set(edge_tags), set(urls), list(events), set(lift), access, next_due)
    if pending != _Pending():
        with db_transaction.atomic(savepoint=False):
            _pass_on(site, pending)


def vouch(site: str) -> None:
    """For a write that found its work done. Whoever did it may not have dropped the pointer yet, and we answer too."""
    if not _announcements(site):
        db_transaction.on_commit(_Announcement(site))


def _pass_on(site: str, pending: _Pending) -> None:
    if _open.stack:
        _open.stack[-1].setdefault(site, _Pending()).absorb(pending)
    else:
        _write(site, pending)


def _write(site: str, pending: _Pending) -> None:
    announcement = next((each for each in _announcements(site) if each.version), None)
    if announcement is None:
        announcement = _Announcement(site, _append(site, pending))
        # First in line, so that no other callback can fail before it or tell anyone too early.
        connection.run_on_commit.insert(0, (set(connection.savepoint_ids), announcement, False))
    else:
        _extend(site, announcement.version, pending)
    announcement.lifted |= pending.lifted
    if pending.access:
        sql.run(
            "UPDATE caching_siteversion SET access_version = access_version + 1, access_token = $2 WHERE site = $1",
            [site, new_token()],
        )
    if pending.next_due:
        sql.run("UPDATE caching_siteversion SET due = $2 WHERE site = $1", [site, pending.next_due()])


def _append(site: str, pending: _Pending) -> int:
    """Raises the site's version, whose row stays locked until the commit, and logs the change under it."""
    raising = (
        "INSERT INTO caching_siteversion (site, version, token, access_version, access_token, due)"
        " VALUES ($1, 1, $2, 1, $2, 0) ON CONFLICT (site)"
        " DO UPDATE SET version = caching_siteversion.version + 1, token = excluded.token RETURNING version"
    )
    logging = (
        "INSERT INTO caching_change (site, token, tags, edge_tags, urls, events, created_at, version)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT version FROM {})) RETURNING version"
    )
    values = [site, new_token(), *_columns(site, pending, _Pending()), timezone.now()]
    if sql.POSTGRES:
        return sql.run(f"WITH raised AS ({raising}) {logging.format('raised')}", values)[0][0]
    sql.run(raising, values[:2])
    return sql.run(logging.format("caching_siteversion WHERE site = $1"), values)[0][0]


def _extend(site: str, version: int, pending: _Pending) -> None:
    [row] = sql.run(
        "SELECT tags, edge_tags, urls, events FROM caching_change WHERE site = $1 AND version = $2", [site, version]
    )
    tags, edge_tags, urls, events = map(orjson.loads, row)
    sql.run(
        "UPDATE caching_change SET tags = $1, edge_tags = $2, urls = $3, events = $4 WHERE site = $5 AND version = $6",
        [*_columns(site, pending, _Pending(set(tags), set(edge_tags), set(urls), events)), site, version],
    )


def _columns(site: str, pending: _Pending, written: _Pending) -> list[str]:
    written.absorb(pending)
    fired = vocabulary.with_catch_alls(site, written.tags)
    values = (sorted(fired), sorted(written.edge_tags), sorted(written.urls), written.events)
    return [orjson.dumps(value).decode() for value in values]
