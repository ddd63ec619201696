"""What the screens of a collection share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from caching.problems import NotFound
from cms.access.actors import Actor
from cms.access.rights import ACTIONS
from cms.admin.base import Screen
from cms.admin.entries.entry import Entry
from cms.models import Item
from cms.query import reading, spec
from cms.query.reading import Reader
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES

T = TypeVar("T")
PAGE_SIZE = 50


def readable_collections(actor: Actor, schema: Schema) -> list[CollectionSchema]:
    readable = [each for each in schema.collections.values() if actor.rights.rule(each.name, "read")]
    return sorted(readable, key=lambda each: (each.name != PAGES, each.singleton, each.label.casefold()))


def icon_of(collection: CollectionSchema) -> str:
    return "web" if collection.name == PAGES else "tune" if collection.singleton else "article"


class CollectionScreen(Screen):
    # What the actor must be allowed to do to the collection, besides reading it.
    action = "read"

    def prepare(self) -> None:
        self.reader = Reader(self.schema, self.actor.rights, drafts=True)
        self.collection = self.reader.collection(self.kwargs["collection"])
        self.actor.rights.require(self.collection.name, self.action)

    def read(self, work: Callable[[Reader, CollectionSchema], T]) -> T:
        """For queries that people compose, which need a deadline."""
        return reading.read(
            self.actor.site, self.actor.rights, lambda r: work(r, r.collection(self.collection.name)), drafts=True
        )

    def own_url(self, name: str, *args: Any) -> str:
        return self.url(name, self.collection.name, *args)

    @cached_property
    def page_number(self) -> int:
        return spec.whole_number(self.request.GET.get("page", 1), "page", 1, spec.MAX_OFFSET // PAGE_SIZE)

    def entry(self, item_id: str) -> Entry:
        row = self.reader.by_id(self.collection, item_id)
        item = Item.objects.filter(pk=item_id).first() if row and row.is_draft else None
        if row is None:
            raise NotFound("There is no such entry. It may be in the bin.")
        # The data must come from the same row as the revision number that vouches for it.
        return Entry(self.reader, self.collection, row._replace(data=item.data) if item else row, item)

    def allowed(self, entry: Entry | None = None) -> dict[str, bool]:
        """By action: whether the actor may do it to this entry, or else to some entries."""
        ids, name = [entry.id] if entry else [], self.collection.name
        return {
            action: bool(self.reader.permitted(self.collection, action, ids))
            if entry and action not in ("create", "read")
            else self.actor.rights.rule(name, action) is not None
            for action in ACTIONS
        }

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [(self.collection.label, self.own_url("entries"))]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        noun = "page" if self.collection.name == PAGES else "entry"
        return super().get_context_data(**kwargs) | {"collection": self.collection, "noun": noun}
