"""The tag vocabulary. Tags are lower-case ASCII, name their site second, and hash any user text."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2s

# Pages and assets are collections here too.
PAGES = "_pages"
MEDIA = "_media"

# Some CDNs keep only 50 tags, and stock nginx takes 4 KB of headers in all.
HEADER_MAX_TAGS = 50
HEADER_MAX_BYTES = 3000

_PRECISE_KINDS = {"item", "members", "field", "value"}


def _digest(text: str) -> str:
    return blake2s(text.encode(), digest_size=6).hexdigest()


def site(site: str) -> str:
    """Carried by every response of the site."""
    return f"deliver:{site}"


def collection(site: str, name: str) -> str:
    """Carried by every response that reads the collection."""
    return f"items:{site}:{name}"


def collections(site: str) -> str:
    """Carried by responses that depend on which collections exist."""
    return f"collections:{site}"


def item(site: str, collection: str, item_id: str) -> str:
    return f"item:{site}:{collection}:{item_id}"


def members(site: str, collection: str) -> str:
    """Fired when an item enters or leaves the live set."""
    return f"members:{site}:{collection}"


@lru_cache(4096)
def field(site: str, collection: str, name: str) -> str:
    return f"field:{site}:{collection}:{_digest(name)}"


def value(site: str, collection: str, slug: str) -> str:
    """Fired when a live item gains or loses the slug."""
    return f"value:{site}:{collection}:{_digest(slug)}"


def page(site: str, slug: str) -> str:
    """What events call a page, so that a frontend can predict it. No response carries it, so nothing is hashed."""
    return f"page:{site}:{slug}"


def url(site: str, key: str) -> str:
    """Fired by a manual purge. Only the origin's caches carry it; the CDN is purged by the URL itself."""
    return f"url:{site}::{_digest(key)}"


def anything(site: str, collection: str = "") -> str:
    """Fired by every live change in the collection, or in the site."""
    return f"any:{site}:{collection}" if collection else f"any:{site}"


def site_of(tag: str) -> str:
    return [*tag.split(":", 2), ""][1]


def collection_of(tag: str) -> str:
    return [*tag.split(":", 3), "", ""][2]


def is_precise(tag: str) -> bool:
    """Whether the tag names a part of one collection, so that the collection's own tags can stand in for it."""
    return tag.partition(":")[0] in _PRECISE_KINDS


def with_catch_alls(site_id: str, fired: set[str]) -> set[str]:
    """What a change must fire besides, to reach responses whose header carries coarse tags."""
    if not (of_content := [tag for tag in fired if not tag.startswith("url:")]):
        return fired
    return fired | {anything(site_id, collection_of(tag)) for tag in of_content} | {anything(site_id)}


def widened(fired: Iterable[str], keep: int) -> set[str]:
    """At most `keep` tags that evict everything `fired` does: whole collections, largest first, then whole sites."""
    result = set(fired)
    groups: dict[str, list[str]] = defaultdict(list)
    for tag in filter(is_precise, result):
        groups[collection(site_of(tag), collection_of(tag))].append(tag)
    for wide, precise in sorted(groups.items(), key=lambda group: -len(group[1])):
        if len(result) <= keep:
            break
        result.difference_update(precise)
        result.add(wide)
    return result if len(result) <= keep else {site(site_of(tag)) for tag in result}


def for_header(site_id: str, carried: Iterable[str]) -> str:
    """The `Cache-Tag` value. Over budget it uses coarser tags, and never cuts the list."""
    result = set(carried)

    def fits() -> bool:
        return len(result) <= HEADER_MAX_TAGS and sum(map(len, result)) + len(result) <= HEADER_MAX_BYTES

    if not fits():
        groups: dict[str, list[str]] = defaultdict(list)
        for tag in filter(is_precise, result):
            groups[collection_of(tag)].append(tag)
        for name, precise in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
            result.difference_update(precise)
            result.add(anything(site_id, name))
            if fits():
                break
        else:
            result = {site(site_id), anything(site_id)}
    return ",".join(sorted(result))
