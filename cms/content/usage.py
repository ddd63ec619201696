"""Where an item or asset is used."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from caching import sql
from caching.problems import Conflict
from cms.access.actors import Actor
from cms.content import keys
from cms.query import reading
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema, Schema

MAX_LISTED = 50


@dataclass(frozen=True)
class Use:
    collection: CollectionSchema
    item_id: str
    title: str
    field: str


@dataclass(frozen=True)
class Usage:
    """The first uses that the caller may see, and whether there are any besides."""

    listed: list[Use]
    more: bool

    def __bool__(self) -> bool:
        return bool(self.listed) or self.more


def _pointers(target_id: str, ignoring: Collection[str]) -> Iterator[tuple[int, str, str]]:
    found = sql.run(
        f"SELECT key, item_id FROM cms_indexkey WHERE key > $1 AND key < $2 AND NOT item_id {sql.among('$3')}"
        f" ORDER BY key, tie LIMIT {MAX_LISTED + 1}",
        [*keys.references_to(target_id), [target_id, *ignoring]],
    )
    for key, item_id in found:
        collection_id, field = key.partition("|")[2].split(".")
        yield int(collection_id), field, item_id


def of(actor: Actor, schema: Schema, target_id: str, ignoring: Collection[str] = ()) -> Usage:
    """Counts drafts, live versions and scheduled ones."""
    pointers = list(_pointers(target_id, ignoring))
    by_collection = defaultdict(list)
    for collection_id, field, item_id in pointers[:MAX_LISTED]:
        by_collection[collection_id].append((field, item_id))
    reader = reading.Reader(schema, actor.rights, drafts=True)
    listed = []
    for collection in schema.collections.values():
        if (own := by_collection.get(collection.id)) and reader.can_read(collection.name):
            rows = reader.find(collection, Query(ids=[item_id for _, item_id in own], limit=MAX_LISTED)).rows
            titles = {row.id: reader.title(collection, row) for row in rows}
            readable = reader.readable_fields(collection)
            listed += [
                Use(collection, each, titles[each], field)
                for field, each in own
                if each in titles and field in readable
            ]
    return Usage(listed, more=len(listed) < len(pointers))


def require_unused(actor: Actor, schema: Schema, target_ids: Collection[str]) -> None:
    """Refuses to let go of anything that something else points at."""
    for target_id in target_ids:
        if usage := of(actor, schema, target_id, ignoring=target_ids):
            places = [f"“{use.title}” ({use.collection.label}, {use.field})" for use in usage.listed[:5]]
            places += ["other entries"] if usage.more or len(usage.listed) > 5 else []
            raise Conflict(f"{target_id} is used in {', '.join(places)}. Remove it there, or confirm the deletion.")
