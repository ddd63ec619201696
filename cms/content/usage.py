"""Where an item or asset is used."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from caching import sql
from caching.problems import Unconfirmed
from cms.access.actors import Actor
from cms.content import keys
from cms.models.index import LIVE
from cms.query import reading
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema, Schema

MAX_LISTED = 50
_BATCH = 200


@dataclass(frozen=True)
class Use:
    collection: CollectionSchema
    item_id: str
    title: str
    field: str

    @property
    def field_title(self) -> str:
        return self.collection.fields[self.field].title


@dataclass(frozen=True)
class Usage:
    """The first uses that the caller may see, and whether they may see more."""

    listed: list[Use]
    more: bool

    def __bool__(self) -> bool:
        return bool(self.listed) or self.more


def _pointers(target_id: str, ignoring: Collection[str]) -> Iterator[list[sql.Row]]:
    """Keys, items and stages, a batch at a time."""
    (key, end), tie = keys.references_to(target_id), ""
    while True:
        found = sql.run(
            "SELECT key, item_id, stages FROM cms_indexkey WHERE (key, tie) > ($1, $2) AND key < $3"
            f" AND NOT item_id {sql.among('$4')} ORDER BY key, tie LIMIT {_BATCH}",
            [key, tie, end, [target_id, *ignoring]],
        )
        yield found
        if len(found) < _BATCH:
            return
        key, tie, _ = found[-1]


def _visible(reader: reading.Reader, pointers: list[sql.Row]) -> Iterator[Use]:
    by_collection = defaultdict(list)
    for key, item_id, stages in pointers:
        collection_id, field = key.partition("|")[2].split(".")
        by_collection[int(collection_id)].append((field, item_id, stages))
    for collection in reader.schema.collections.values():
        readable = reader.readable_fields(collection) if collection.id in by_collection else {}
        if own := [pointer for pointer in by_collection.get(collection.id, ()) if pointer[0] in readable]:
            found = reader.find(collection, Query(ids=[item_id for _, item_id, _ in own], limit=_BATCH))
            rows = {row.id: row for row in found.rows}
            for field, item_id, stages in own:
                if (row := rows.get(item_id)) and (row.is_draft or stages & LIVE):
                    yield Use(collection, item_id, reader.title(collection, row), field)


def of(actor: Actor, schema: Schema, target_id: str, ignoring: Collection[str] = ()) -> Usage:
    """Counts drafts, live versions and scheduled ones, and gives no sign of those that the actor cannot see."""
    reader = reading.Reader(schema, actor.rights, drafts=True)
    uses = (use for batch in _pointers(target_id, ignoring) for use in _visible(reader, batch))
    first = list(islice(uses, MAX_LISTED + 1))
    return Usage(first[:MAX_LISTED], more=len(first) > MAX_LISTED)


def require_unused(actor: Actor, schema: Schema, target_ids: Collection[str]) -> None:
    """Refuses to let go of anything that something else, which the actor can see, points at."""
    for target_id in target_ids:
        if usage := of(actor, schema, target_id, ignoring=target_ids):
            places = [f"“{use.title}” ({use.collection.label}, {use.field})" for use in usage.listed[:5]]
            places += ["other entries"] if usage.more or len(usage.listed) > 5 else []
            raise Unconfirmed(f"{target_id} is used in {', '.join(places)}. Remove it there, or confirm the deletion.")
