"""Reads any stretch of a site's change log as one purge, in flat memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from caching import changes, pointer
from caching import tags as vocabulary
from caching.models import Change

_MAX_URLS = 1000


@dataclass
class Targets:
    site: str
    tags: set[str] = field(default_factory=set)
    urls: set[str] = field(default_factory=set)

    def add(self, tags: Iterable[str], urls: Iterable[str] = ()) -> None:
        # Only the origin's caches carry `url:` tags.
        self.tags.update(tag for tag in tags if not tag.startswith("url:"))
        self.urls.update(urls)
        if len(self.tags) > changes.MAX_TAGS:
            self.tags = vocabulary.widened(self.tags, changes.MAX_TAGS // 2)
        if len(self.urls) > _MAX_URLS or vocabulary.site(self.site) in self.tags:
            self.tags, self.urls = {vocabulary.site(self.site)}, set()

    def __bool__(self) -> bool:
        return bool(self.tags or self.urls)


def merged(site: str, after: int, through: int, *, with_edge_tags: bool = True) -> Targets:
    """Returns once every server shows `through`, so that a purged cache cannot refill with anything older."""
    pointer.settle(site)
    targets, found = Targets(site), 0
    stretch = Change.objects.filter(site=site, version__gt=after, version__lte=through)
    for tags, edge_tags, urls in stretch.values_list("tags", "edge_tags", "urls").iterator(100):
        targets.add(tags + edge_tags if with_edge_tags else tags, urls)
        found += 1
    if found < through - after:
        # Some were pruned, so anything may have changed.
        targets.add([vocabulary.site(site)])
    return targets
