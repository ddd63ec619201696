"""What a row of the change log means to the outside: the events that webhooks and the changes feed share."""

from dataclasses import dataclass, field
from typing import Any

from caching import tags
from caching.models import Change
from cms.schema.fields import MEDIA, PAGES

COLLECTION_CHANGED = "collection.changed"
SITE_CHANGED = "site.changed"
TYPES = (
    *(f"{noun}.{verb}" for noun in ("item", "page") for verb in ("published", "unpublished", "deleted")),
    "media.updated",
    "media.deleted",
    COLLECTION_CHANGED,
    SITE_CHANGED,
)


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    # Empty for `site.changed`.
    collection: str = ""
    # `id`, `slug` and the like.
    details: dict[str, Any] = field(default_factory=dict)
    # Visitors could not see its subject at the time.
    private: bool = False
    # It stands for events that cannot be listed, so it concerns whoever wanted those.
    summarises: bool = False

    @property
    def noun(self) -> str:
        return {PAGES: "page", MEDIA: "media"}.get(self.collection, "item")

    @property
    def slugs(self) -> list[str]:
        return [slug for key in ("slug", "formerSlug") if (slug := self.details.get(key))]

    def predictable_tags(self, site: str) -> list[str]:
        """Those that a frontend can spell by itself. Between them they reach every response that has changed."""
        if self.type == SITE_CHANGED:
            return [tags.site(site)]
        pages = [tags.page(site, slug) for slug in self.slugs if self.collection == PAGES]
        # Where pages changed that it cannot name, only the site's tag is sure to reach them.
        unnamed = [tags.site(site)] if self.collection == PAGES and self.type == COLLECTION_CHANGED else []
        return [*pages, tags.collection(site, self.collection), *unnamed]

    def data(self, site: str, version: int) -> dict[str, Any]:
        subject = {"collection": self.collection} if self.collection else {}
        own = [tags.item(site, self.collection, self.details["id"])] if "id" in self.details else []
        return {"site": site, "version": version, **subject, **self.details, "tags": self.predictable_tags(site) + own}


def of(change: Change) -> list[Event]:
    """The recorded events, and one for the site or for each collection that was invalidated whole without any."""
    site, fired = change.site, set(change.tags)
    redefined = tags.collections(site) in fired
    events = [
        Event(
            stored["type"],
            stored["collection"],
            {key: value for key, value in stored.items() if key not in ("type", "collection", "private")},
            private=stored.get("private", False),
            summarises=stored["type"] == COLLECTION_CHANGED and not redefined,
        )
        for stored in change.events
    ]
    if not redefined:
        whole = {name for tag in fired if tag == tags.collection(site, name := tags.collection_of(tag))}
        unannounced = sorted(whole - {event.collection for event in events})
        events += [Event(COLLECTION_CHANGED, name, private=True) for name in unannounced]
    # The first version is the site's creation.
    return [*events, Event(SITE_CHANGED)] if tags.site(site) in fired and change.version > 1 else events
