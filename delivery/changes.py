"""The changes feed: the change log as a caller may see it, for static builders and search indexers."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2s
from typing import Any

import orjson

from caching import pointer
from caching.models import Change
from caching.origin import Rendered
from caching.pointer import Position
from caching.problems import Invalid
from cms.access.rights import Rights, Rule
from cms.models import Site
from cms.query.reading import Reader
from cms.schema.fields import MEDIA
from cms.webhooks import events
from cms.webhooks.events import COLLECTION_CHANGED, SITE_CHANGED, Event
from delivery.calls import Call, as_json

VERSIONS_A_PAGE = 200
# A page ends after the version that fills it, and never splits one.
ENTRIES_A_PAGE = 1000
REMOVED = "collection.removed"
_SINCE = re.compile(r"([0-9]{1,18})(?:\.([0-9a-f]{16})(?:\.([0-9a-f]{8}))?)?")


@dataclass(frozen=True)
class _Audience:
    reader: Reader
    # Stands for a key's read rules, so that a change to them is noticed. Empty for visitors.
    mark: str

    @classmethod
    def of(cls, reader: Reader) -> "_Audience":
        if reader.rights == Rights.public(reader.schema):
            return cls(reader, "")
        rules = {name: actions.get("read") for name, actions in reader.rights.permissions.items()}
        return cls(reader, blake2s(orjson.dumps(rules, option=orjson.OPT_SORT_KEYS), digest_size=4).hexdigest())

    @property
    def omitted(self) -> list[str]:
        """Collections read through a row rule. The log cannot tell which of their past rows met it."""
        rules = {name: self.reader.rights.rule(name, "read") for name in self.reader.schema.collections}
        return [name for name, rule in rules.items() if rule and rule.filter]

    def shown(self, event: Event) -> Event | None:
        if event.type == SITE_CHANGED:
            return event
        rule = self.reader.rights.rule(event.collection, "read")
        if event.collection == MEDIA:
            # A file's name stays out: the write that changed it may also have made the file private.
            known = not event.private or rule == Rule()
            return _without_slugs(event) if known else None
        if rule and rule.filter:
            return None
        collection = self.reader.schema.collections.get(event.collection)
        if rule is None or collection is None:
            known = rule is not None if self.mark else not event.private
            return Event(REMOVED, event.collection) if known and event.type == COLLECTION_CHANGED else None
        if event.private and not self.mark and event.type != COLLECTION_CHANGED:
            return None
        slug_is_known = rule.fields is None or (collection.slug_field and rule.allows(collection.slug_field.name))
        return event if slug_is_known else _without_slugs(event)


def _without_slugs(event: Event) -> Event:
    return replace(event, details={key: value for key, value in event.details.items() if key == "id"})


@lru_cache(1024)
def _settle(site: str, position: Position) -> None:
    """Once for each version, since its writer may still be on its way to telling every server."""
    pointer.settle(site)


def _why_unusable(site: str, version: int, token: str | None, newest: int) -> str | None:
    if version > newest:
        return "restored"
    # Without a token to check, it is enough that the next change is still there.
    places = [version] if token else [version, version + 1]
    known = Change.objects.filter(site=site, version__in=places).values_list("token", "created_at").order_by("version")
    if (anchor := known.first()) is None:
        return "pruned"
    if token not in (None, anchor[0]):
        return "restored"
    # The log outlives a site, and what an earlier one with this id published is not this one's to tell.
    return "site" if Site.objects.filter(pk=site, created_at__gt=anchor[1]).exists() else None


def _page(audience: _Audience, site: str, after: int, newest: Position) -> tuple[list[dict[str, Any]], Position]:
    entries: list[dict[str, Any]] = []
    reached = newest
    log = Change.objects.filter(site=site, version__range=(after + 1, min(newest[0], after + VERSIONS_A_PAGE)))
    for change in log.order_by("version").iterator(20):
        entries += [
            {"type": shown.type, "timestamp": change.created_at, **shown.data(site, change.version)}
            for event in events.of(change)
            if (shown := audience.shown(event))
        ]
        reached = change.version, change.token
        if len(entries) >= ENTRIES_A_PAGE:
            break
    return entries, reached


def feed(reader: Reader, call: Call) -> Rendered:
    site, audience = call.site, _Audience.of(reader)
    if not (since := _SINCE.fullmatch(call.parameters.get("since") or "0")):
        raise Invalid("Must be a version, or the nextSince of an earlier answer.", "since")
    after, token, mark = int(since[1]), since[2], since[3] or ""
    reached = newest = pointer.read_stored([site])[site].position
    entries: list[dict[str, Any]] = []
    if after < newest[0]:
        _settle(site, newest)
        entries, reached = _page(audience, site, after, newest)
    # Checked last, so that pruning cannot have cut into the page unnoticed.
    reason = _why_unusable(site, after, token, newest[0]) or ("rights" if token and mark != audience.mark else None)
    if reason:
        entries = []
    elif wide := [entry for entry in entries if entry["type"] in (SITE_CHANGED, COLLECTION_CHANGED)]:
        reason = "site" if any(entry["type"] == SITE_CHANGED for entry in wide) else "collection"
    if reason:
        reached = newest
        _settle(site, newest)
    meta = {
        "version": reached[0],
        "nextSince": "{}.{}.{}".format(*reached, audience.mark).rstrip("."),
        "more": reached != newest,
        "startOver": reason is not None,
        "reason": reason,
        "omitted": audience.omitted,
    }
    return as_json({"data": entries, "meta": meta})
