"""Goes through all the data of a collection, and rewrites it, in batches of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from caching import sql
from cms.content.rows import FIRST_BATCH, Data, Versions, next_batch, state_of
from cms.content.tables import json_text
from cms.models import Item

_ITEMS = (
    "SELECT created_at, id, state, deleted_at IS NOT NULL, data, scheduled_data,"
    " CASE state WHEN 'changed' THEN (SELECT data FROM cms_liveitem WHERE id = cms_item.id) END"
    " FROM cms_item WHERE collection_id = $1 AND (created_at, id) > ($2, $3) ORDER BY created_at, id LIMIT $4"
)
_REVISIONS = (
    f"SELECT item_id, number, data FROM cms_revision WHERE item_id {sql.among('$1')}"
    " AND (item_id, number) > ($2, $3) ORDER BY item_id, number LIMIT $4"
)


def _batches(statement: str, subject: Any, after: Sequence[Any]) -> Iterator[list[sql.Row]]:
    """The statement is ordered by its first two columns. Large rows make the next batch a smaller one."""
    limit = FIRST_BATCH
    while found := sql.run(statement, [subject, *after, limit], replan=True):
        yield found
        if len(found) < limit:
            return
        size = sum(len(value) for row in found for value in row if isinstance(value, bytes | str))
        after, limit = found[-1][:2], next_batch(limit, size)


def _versions(row: sql.Row) -> Versions:
    _, item_id, state, is_binned, data, scheduled, live = row
    draft = orjson.loads(data)
    live = draft if state == Item.State.PUBLISHED else live and orjson.loads(live)
    return Versions(item_id, draft, live, scheduled and orjson.loads(scheduled), bool(is_binned))


def items(collection_id: int) -> Iterator[list[Versions]]:
    """Oldest first, those in the bin included."""
    for found in _batches(_ITEMS, collection_id, (datetime.min.replace(tzinfo=UTC), "")):
        yield [_versions(row) for row in found]


def rewrite(batch: Sequence[Versions]) -> None:
    """Replaces data, and leaves times and revisions as they are. The caller sees to the index and announces it."""
    states = [state_of(each.draft, each.live) for each in batch]
    pairs = list(zip(batch, states, strict=True))
    sql.run_many(
        "UPDATE cms_item SET data = $2, scheduled_data = $3, state = $4 WHERE id = $1",
        [(each.id, json_text(each.draft), json_text(each.scheduled), state) for each, state in pairs],
    )
    sql.run_many(
        "UPDATE cms_liveitem SET data = $2 WHERE id = $1",
        [(each.id, json_text(each.live)) for each, state in pairs if state == Item.State.CHANGED],
    )
    if published := [each.id for each, state in pairs if state == Item.State.PUBLISHED]:
        draft = "SELECT data FROM cms_item WHERE id = cms_liveitem.id"
        sql.run(f"UPDATE cms_liveitem SET data = ({draft}) WHERE id {sql.among('$1')}", [published], replan=True)


def rewrite_revisions(item_ids: list[str], change: Callable[[Data], Data]) -> None:
    for found in _batches(_REVISIONS, item_ids, ("", 0)):
        held = ((item_id, number, orjson.loads(data)) for item_id, number, data in found)
        sql.run_many(
            "UPDATE cms_revision SET data = $3 WHERE item_id = $1 AND number = $2",
            [(item_id, number, json_text(new)) for item_id, number, old in held if (new := change(old)) != old],
        )
