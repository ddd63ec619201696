"""Reads and writes model rows in batches, without the ORM's cost per query. Nothing here sends signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import orjson
from django.db import models

from caching import sql
from cms.content import bulk, tables
from cms.models import Item, LiveItem

M = TypeVar("M", bound=models.Model)
Data = dict[str, Any]
BATCH = 1000
BATCH_BYTES = 4 << 20
FIRST_BATCH = 20


def next_batch(count: int, size: int) -> int:
    """How many rows to read next, after `count` rows of `size` bytes in all."""
    return max(1, min(BATCH, count * BATCH_BYTES // size))


def select(model: type[M], clauses: str, params: Sequence[Any]) -> list[M]:
    table = tables.of(model)
    found = sql.run(f"SELECT {table.selected} FROM {table.name} WHERE {clauses}", params)
    return [table.instance(row) for row in found]


def new(model: type[M], **values: Any) -> M:
    """An instance at a fraction of the constructor's cost. A field whose default is a callable must be given."""
    return tables.of(model).new(values)


def one_of(values: Sequence[Any]) -> tuple[str, Any]:
    """A comparison with `$1`, and that parameter. PostgreSQL would plan a list of one anew each time."""
    return ("= $1", values[0]) if len(values) == 1 else (sql.among("$1"), list(values))


def insert(instances: Sequence[models.Model]) -> None:
    if not instances:
        return
    table = tables.of(type(instances[0]), with_serial=False)
    if sql.POSTGRES and len(instances) >= sql.COPY_FROM_ROWS:
        bulk.stream(table.name, table.columns, table.binary_types, map(table.binary_values, instances))
    elif len(instances) == 2:
        # Such as the audit lines of a publish. As one statement they keep their order in a trip with other writes.
        sql.run_many(table.inserting_two, [table.values(instances[0]) + table.values(instances[1])])
    else:
        sql.insert(table.name, table.columns, [table.values(instance) for instance in instances])


def update(instances: Sequence[Item | LiveItem]) -> None:
    if instances:
        table = tables.of(type(instances[0]))
        sql.run_many(table.updating, [table.values(instance) for instance in instances])


class Versions(NamedTuple):
    """An item's data, without the rest of its rows."""

    id: str
    draft: Data
    live: Data | None
    scheduled: Data | None
    is_binned: bool


@dataclass(slots=True)
class Stored:
    """An item with its live version."""

    item: Item
    live: LiveItem | None

    @property
    def versions(self) -> Versions:
        item, live = self.item, self.live.data if self.live else None
        return Versions(item.id, item.data, live, item.scheduled_data, item.deleted_at is not None)

    def settle_state(self) -> None:
        item, live = self.item, self.live
        item.published_at = live.published_at if live else None
        item.state = state_of(item.data, live.data if live else None)


def state_of(draft: Data, live: Data | None) -> str:
    return "draft" if live is None else "published" if same(live, draft) else "changed"


def same(first: Any, second: Any) -> bool:
    """Equality as JSON sees it: to Python, `True` equals `1`."""
    return first is second or (
        first == second
        and orjson.dumps(first, option=orjson.OPT_SORT_KEYS) == orjson.dumps(second, option=orjson.OPT_SORT_KEYS)
    )


def load(ids: Sequence[str], lock: str = "") -> dict[str, Stored]:
    if not ids:
        return {}
    item, live = tables.of(Item), tables.of(LiveItem)
    picked, parameter = one_of(ids)
    # After waiting for a lock, PostgreSQL reads only the locked row again. Whoever writes a live version also writes
    # its item, so the live version is outdated just if the item is no longer where the statement's snapshot has it.
    waited = "cms_item.ctid <> (SELECT ctid FROM cms_item seen WHERE seen.id = cms_item.id)" if sql.POSTGRES else "0"
    found = sql.run(
        f"SELECT {item.selected}, {live.selected}, {waited} FROM cms_item LEFT JOIN cms_liveitem USING (id)"
        f" WHERE cms_item.id {picked} ORDER BY cms_item.id{lock and sql.locked(f'{lock} OF cms_item')}",
        [parameter],
    )
    if any(row[-1] for row in found):
        return load(ids, lock)
    width = len(item.columns)
    parts = ((item.instance(row[:width]), row[width:-1]) for row in found)
    return {draft.id: Stored(draft, live.instance(rest) if any(rest) else None) for draft, rest in parts}
