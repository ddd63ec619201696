"""A model's table: its statements, and its rows as the database gives and takes them."""

from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import Any

import orjson
from django.db import connection, models
from django.db.models.base import ModelState

from caching import sql
from cms.content import bulk


def json_text(data: Any) -> str | None:
    return None if data is None else orjson.dumps(data).decode()


@lru_cache(64)
def _time_text(moment: datetime) -> str:
    """The rows of a batch share a few moments."""
    return str(moment.astimezone(UTC) if sql.POSTGRES else moment.astimezone(UTC).replace(tzinfo=None))


class Table:
    def __init__(self, model: type[models.Model], fields: list[Any]) -> None:
        self.name = model._meta.db_table
        self.columns: list[str] = [field.column for field in fields]
        self.selected = ", ".join(f'{self.name}."{column}"' for column in self.columns)
        self._model, self._fields = model, fields
        self._attributes = [field.attname for field in fields]
        self._in_order = itemgetter(*self._attributes)
        self._json = [field.attname for field in fields if isinstance(field, models.JSONField)]
        self._times = [field.attname for field in fields if isinstance(field, models.DateTimeField)]
        self._defaults = {f.attname: f.get_default() for f in fields if not (f.has_default() and callable(f.default))}

    @cached_property
    def binary_types(self) -> list[str]:
        return ["bytea" if f.attname in self._json else f.db_type(connection).partition("(")[0] for f in self._fields]

    @cached_property
    def updating(self) -> str:
        assignments = [f'"{column}" = ${n + 1}' for n, column in enumerate(self.columns)]
        key = assignments.pop(self.columns.index("id"))
        return f"UPDATE {self.name} SET {', '.join(assignments)} WHERE {key}"

    @cached_property
    def inserting_two(self) -> str:
        width = len(self.columns)
        first, second = (", ".join(f"${start + n}" for n in range(width)) for start in (1, width + 1))
        return f"INSERT INTO {self.name} ({sql.quoted(self.columns)}) VALUES ({first}), ({second})"

    def new(self, values: dict[str, Any]) -> Any:
        instance = self._model.__new__(self._model)
        instance.__dict__ = {"_state": ModelState(), **self._defaults, **values}
        return instance

    def instance(self, row: sql.Row) -> Any:
        values = dict(zip(self._attributes, row, strict=True))
        for name in self._json:
            values[name] = values[name] and orjson.loads(values[name])
        for name in () if sql.POSTGRES else self._times:
            values[name] = values[name] and values[name].replace(tzinfo=UTC)
        loaded = self.new(values)
        loaded._state.adding, loaded._state.db = False, "default"
        return loaded

    def values(self, instance: models.Model) -> sql.Row:
        held = instance.__dict__.copy()
        for name in self._json:
            held[name] = json_text(held[name])
        for name in self._times:
            held[name] = held[name] and _time_text(held[name])
        return self._in_order(held)

    def binary_values(self, instance: models.Model) -> sql.Row:
        held = instance.__dict__.copy()
        for name in self._json:
            held[name] = None if held[name] is None else bulk.jsonb(held[name])
        return self._in_order(held)


@cache
def of(model: type[models.Model], *, with_serial: bool = True) -> Table:
    serial = models.AutoField | models.BigAutoField
    return Table(model, [f for f in model._meta.concrete_fields if with_serial or not isinstance(f, serial)])
