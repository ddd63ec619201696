"""Reads and writes model rows in batches, without the ORM's cost per query. Nothing here sends signals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import orjson
from django.db import connection, models
from django.db.models.base import ModelState

from caching import sql
from cms.content import bulk
from cms.models import Item, LiveItem

M = TypeVar("M", bound=models.Model)
Data = dict[str, Any]
BATCH = 1000


class _Table:
    def __init__(self, model: type[models.Model], fields: list[Any]) -> None:
        self.name = model._meta.db_table
        self.fields = fields
        self.attributes: list[str] = [field.attname for field in fields]
        self.columns: list[str] = [field.column for field in fields]
        self.json = [field.attname for field in fields if isinstance(field, models.JSONField)]
        self.times = [field.attname for field in fields if isinstance(field, models.DateTimeField)]
        self.in_order = itemgetter(*self.attributes)
        self.selected = ", ".join(f'{self.name}."{column}"' for column in self.columns)

    @cached_property
    def binary_types(self) -> list[str]:
        return ["bytea" if f.attname in self.json else f.db_type(connection).partition("(")[0] for f in self.fields]

    @cached_property
    def updating(self) -> str:
        assignments = [f'"{column}" = ${n + 1}' for n, column in enumerate(self.columns)]
        key = assignments.pop(self.columns.index("id"))
        return f"UPDATE {self.name} SET {', '.join(assignments)} WHERE {key}"

    @cached_property
    def inserting_two(self) -> str:
        width = len(self.columns)
        first, second = (", ".join(f"${start + n}" for n in range(width)) for start in (1, width + 1))
        return f"INSERT INTO {self.name} ({bulk.sql_names(self.columns)}) VALUES ({first}), ({second})"


@cache
def _table(model: type[models.Model], with_serial: bool = True) -> _Table:
    serial = models.AutoField | models.BigAutoField
    return _Table(model, [f for f in model._meta.concrete_fields if with_serial or not isinstance(f, serial)])


@cache
def _defaults(model: type[models.Model]) -> dict[str, Any]:
    fixed = [field for field in model._meta.concrete_fields if not (field.has_default() and callable(field.default))]
    return {field.attname: field.get_default() for field in fixed}


def new(model: type[M], **values: Any) -> M:
    """An instance at a fraction of the constructor's cost. A field whose default is a callable must be given."""
    instance = model.__new__(model)
    instance.__dict__ = {"_state": ModelState(), **_defaults(model), **values}
    return instance


def _loaded(model: type[M], row: sql.Row) -> M:
    table = _table(model)
    values = dict(zip(table.attributes, row, strict=True))
    for name in table.json:
        values[name] = values[name] and orjson.loads(values[name])
    for name in () if sql.POSTGRES else table.times:
        values[name] = values[name] and values[name].replace(tzinfo=UTC)
    instance = new(model, **values)
    instance._state.adding, instance._state.db = False, "default"
    return instance


def select(model: type[M], clauses: str, params: Sequence[Any]) -> list[M]:
    table = _table(model)
    return [
        _loaded(model, row) for row in sql.run(f"SELECT {table.selected} FROM {table.name} WHERE {clauses}", params)
    ]


def one_of(values: Sequence[Any]) -> tuple[str, Any]:
    """A comparison with `$1`, and that parameter. PostgreSQL would plan a list of one anew each time."""
    return ("= $1", values[0]) if len(values) == 1 else (sql.among("$1"), list(values))


def json_text(data: Any) -> str | None:
    return None if data is None else orjson.dumps(data).decode()


@lru_cache(64)
def _time_text(moment: datetime) -> str:
    """The rows of a batch share a few moments."""
    return str(moment.astimezone(UTC) if sql.POSTGRES else moment.astimezone(UTC).replace(tzinfo=None))


def _values(table: _Table, instance: models.Model) -> sql.Row:
    held = instance.__dict__.copy()
    for name in table.json:
        held[name] = json_text(held[name])
    for name in table.times:
        held[name] = held[name] and _time_text(held[name])
    return table.in_order(held)


def _binary_values(table: _Table, instances: Sequence[models.Model]) -> Iterator[sql.Row]:
    for instance in instances:
        held = instance.__dict__.copy()
        for name in table.json:
            if held[name] is not None:
                held[name] = bulk.jsonb(held[name])
        yield table.in_order(held)


def insert(instances: Sequence[models.Model]) -> None:
    if not instances:
        return
    table = _table(type(instances[0]), with_serial=False)
    if sql.POSTGRES and len(instances) >= bulk.COPY_FROM_ROWS:
        bulk.stream(table.name, table.columns, table.binary_types, _binary_values(table, instances))
    elif len(instances) == 2:
        # Such as the audit lines of a publish. As one statement they keep their order in a trip with other writes.
        sql.run_many(table.inserting_two, [_values(table, instances[0]) + _values(table, instances[1])])
    else:
        sql.insert(table.name, table.columns, [_values(table, instance) for instance in instances])


def update(instances: Sequence[Item | LiveItem]) -> None:
    if instances:
        table = _table(type(instances[0]))
        sql.run_many(table.updating, [_values(table, instance) for instance in instances])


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
    item, live = _table(Item), _table(LiveItem)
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
    parts = ((_loaded(Item, row[:width]), row[width:-1]) for row in found)
    return {draft.id: Stored(draft, _loaded(LiveItem, rest) if any(rest) else None) for draft, rest in parts}
