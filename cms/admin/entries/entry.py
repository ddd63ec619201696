"""An item or page as the admin names it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cms.admin.navigation import site_url
from cms.models import Item
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema

# By the name that a query gives the status: the editor's word, and the badge's colour.
STATUSES = {
    "draft": ("Draft", ""),
    "published": ("Live", "success"),
    "changed": ("Changed", "warning"),
    "scheduled": ("Scheduled", "info"),
}


@dataclass(frozen=True)
class Entry:
    reader: Reader
    collection: CollectionSchema
    row: Row
    # `None` for someone who sees only the live version, and so learns nothing about the draft.
    item: Item | None

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def data(self) -> dict[str, Any]:
        return self.reader.readable_data(self.collection, self.row.data)

    @property
    def title(self) -> str:
        return self.reader.title(self.collection, self.row)

    @property
    def url(self) -> str:
        return site_url(self.reader.schema.site, "entry", self.collection.name, self.id)

    @property
    def is_live(self) -> bool:
        return self.item is None or self.item.state != Item.State.DRAFT

    @property
    def badges(self) -> list[tuple[str, str]]:
        if self.item is None:
            return [STATUSES["published"]]
        if self.item.publish_at:
            return [*([STATUSES["published"]] if self.is_live else []), STATUSES["scheduled"]]
        return [STATUSES[self.item.state]]


def entries_of(reader: Reader, found: list[tuple[CollectionSchema, Row]]) -> list[Entry]:
    drafts = [row.id for _, row in found if row.is_draft]
    items = {item.pk: item for item in Item.objects.filter(pk__in=drafts).defer("data", "scheduled_data")}
    return [Entry(reader, collection, row, items.get(row.id)) for collection, row in found]


def look_up(reader: Reader, references: Iterable[tuple[str, str]]) -> list[Entry]:
    """Those of the entries, each a collection and an id, that the reader sees. One query for each collection."""
    wanted = defaultdict(list)
    for name, item_id in references:
        if reader.can_read(name):
            wanted[reader.collection(name)].append(item_id)
    found = [
        (each, row) for each, ids in wanted.items() for row in reader.find(each, Query(ids=ids, limit=len(ids))).rows
    ]
    return entries_of(reader, found)
