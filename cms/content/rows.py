"""Reads and writes model rows in batches, without the ORM's cost per query. Nothing here sends signals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

import orjson
from django.db import models
from django.db.models.base import ModelState

from caching import sql
from cms.models import IndexKey, Item, LiveItem, SearchText

M = TypeVar("M", bound=models.Model)
BATCH = 1000


@dataclass(frozen=True)
class _Table:
    name: str
    attributes: list[str]
    columns: list[str]
    json: set[str]
    times: set[str]

    @property
    def selected(self) -> str:
        return ", ".join(f'"{column}"' for column in self.columns)


@cache
def _table(model: type[models.Model], with_serial: bool = True) -> _Table:
    fields = [
        f
        for f in model._meta.concrete_fields
        if with_serial or not isinstance(f, models.AutoField | models.BigAutoField)
    ]
    return _Table(
        model._meta.db_table,
        [field.attname for field in fields],
        [str(field.column) for field in fields],
        {field.attname for field in fields if isinstance(field, models.JSONField)},
        {field.attname for field in fields if isinstance(field, models.DateTimeField)},
    )


@cache
def _defaults(model: type[models.Model]) -> dict[str, Any]:
    fixed = [field for field in model._meta.concrete_fields if not (field.has_default() and callable(field.default))]
    return {field.attname: field.get_default() for field in fixed}


def new(model: type[M], **values: Any) -> M:
    """An instance at a fraction of the constructor's cost. A field whose default is a callable must be given."""
    instance = model.__new__(model)
    instance.__dict__ = {"_state": ModelState(), **_defaults(model), **values}
    return instance


def select(model: type[M], clauses: str, params: Sequence[Any]) -> list[M]:
    table = _table(model)
    readers: dict[str, Callable[[Any], Any]] = dict.fromkeys(table.json, orjson.loads)
    if not sql.POSTGRES:
        readers |= dict.fromkeys(table.times, lambda moment: moment.replace(tzinfo=UTC))
    return [
        model.from_db(
            "default",
            table.attributes,
            [
                readers[name](v) if v is not None and name in readers else v
                for name, v in zip(table.attributes, row, strict=True)
            ],
        )
        for row in sql.run(f"SELECT {table.selected} FROM {table.name} WHERE {clauses}", params)
    ]


@lru_cache(64)
def _time_text(moment: datetime) -> str:
    """The rows of a batch share a few moments."""
    return str(moment.astimezone(UTC) if sql.POSTGRES else moment.astimezone(UTC).replace(tzinfo=None))


def _values(table: _Table, instance: models.Model) -> list[Any]:
    held = instance.__dict__.copy()
    for name in table.json:
        if held[name] is not None:
            held[name] = orjson.dumps(held[name]).decode()
    for name in table.times:
        if held[name] is not None:
            held[name] = _time_text(held[name])
    return [held[name] for name in table.attributes]


def insert(instances: Sequence[models.Model]) -> None:
    if instances:
        table = _table(type(instances[0]), with_serial=False)
        sql.insert(table.name, table.columns, [_values(table, instance) for instance in instances])


def update(instances: Sequence[Item | LiveItem]) -> None:
    if instances:
        table = _table(type(instances[0]))
        assignments = [f'"{column}" = ${n + 1}' for n, column in enumerate(table.columns)]
        key = assignments.pop(table.columns.index("id"))
        statement = f"UPDATE {table.name} SET {', '.join(assignments)} WHERE {key}"
        sql.run_many(statement, [_values(table, instance) for instance in instances])


@dataclass(slots=True)
class Stored:
    """An item with its live version."""

    item: Item
    live: LiveItem | None

    def settle_state(self) -> None:
        live = self.live
        self.item.published_at = live.published_at if live else None
        self.item.state = "draft" if live is None else "published" if same(live.data, self.item.data) else "changed"


def same(first: Any, second: Any) -> bool:
    """Equality as JSON sees it: to Python, `True` equals `1`."""
    return first is second or (
        first == second
        and orjson.dumps(first, option=orjson.OPT_SORT_KEYS) == orjson.dumps(second, option=orjson.OPT_SORT_KEYS)
    )


def _with_live(items: list[Item]) -> list[Stored]:
    # A statement of its own, so that after waiting for a lock it sees what the holder wrote.
    found = select(LiveItem, f"id {sql.among('$1')}", [[item.pk for item in items]]) if items else []
    live = {row.pk: row for row in found}
    return [Stored(item, live.get(item.pk)) for item in items]


def load(ids: Sequence[str], lock: str = "") -> dict[str, Stored]:
    if not ids:
        return {}
    items = select(Item, f"id {sql.among('$1')} ORDER BY id{lock and sql.locked(lock)}", [list(ids)])
    return {stored.item.pk: stored for stored in _with_live(items)}


def in_batches(collection_id: int) -> Iterator[list[Stored]]:
    """Every item of a collection, oldest first, those in the bin included."""
    tail = f" ORDER BY created_at, id LIMIT {BATCH}"
    items = select(Item, "collection_id = $1" + tail, [collection_id])
    while items:
        after = [collection_id, items[-1].created_at, items[-1].pk]
        yield _with_live(items)
        items = select(Item, "collection_id = $1 AND (created_at, id) > ($2, $3)" + tail, after)


def refresh_statistics() -> None:
    """Lets the planner know about a bulk change at once."""
    for table in map(_table, (Item, LiveItem, IndexKey, SearchText)):
        # Whole JSON values are slow to sample, and no query compares them.
        columns = ", ".join(f'"{column}"' for column in table.columns if column not in table.json)
        sql.run(f"ANALYZE (SKIP_LOCKED) {table.name} ({columns})" if sql.POSTGRES else f"ANALYZE {table.name}")
