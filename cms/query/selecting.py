"""A query as one statement, which gives a page of rows, their total, and the rows that they point at."""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from caching import sql
from caching.problems import Invalid
from cms.models.index import DRAFT
from cms.query import dialect, filters, scopes, search
from cms.query.ordering import Ordering
from cms.query.scopes import Scope, Statement, View
from cms.query.spec import STATUSES, Query, Selection
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import Field
from cms.schema.values import each

_COLUMNS = ("id", "data", "created_at", "updated_at", "published_at")
_MAX_JOINED = 4

# Each result holds the total, an item's columns, its stage, its sort values, and the columns of each joined item.
_TOTAL = 0
_ITEM = 1
_STAGE = _ITEM + len(_COLUMNS)
_SORT_VALUES = _STAGE + 1


class Row(NamedTuple):
    id: str
    data: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    published_at: datetime | None
    is_draft: bool = False


def columns(alias: str) -> str:
    return ", ".join(f"{alias}.{column}" for column in _COLUMNS)


def row_at(values: sql.Row, start: int, is_draft: bool = False) -> Row:
    """Reads what `columns()` selected."""
    key, data, created_at, updated_at, published_at = values[start : start + len(_COLUMNS)]
    return Row(key, orjson.loads(data), created_at, updated_at, published_at, is_draft)


class Select:
    """The parts of the statement, and how to read its results. Building it raises for a query that is wrong."""

    def __init__(self, view: View, collection: CollectionSchema, query: Query) -> None:
        self.view = view
        self.query = query
        self.statement = Statement()
        page, self._ordering = _page(view, self.statement, collection, query)
        terms = self._ordering.terms
        total = _total(view, self.statement, collection, query) if query.total else "NULL"
        self.selected = [total, columns("found"), "found.stage", *(f"found.v{n}" for n in range(len(terms)))]
        self.joins = f" LEFT JOIN ({page}) found ON TRUE"
        self.order = self._ordering.by("found.")
        self._joined = _to_join(view, collection, query.selection)
        for field in self._joined:
            self._join(field)

    def _join(self, relation: Field) -> None:
        view = self.view
        scope, table, picked = filters.visible_rows(view, self.statement, view.schema.collections[relation.collection])
        target_id = dialect.value("found", relation, view.chain)
        self.joins += f" LEFT JOIN {table} ON {scope.alias}.id = {target_id} AND {picked}"
        self.selected.append(columns(scope.alias))

    def rows(self, results: list[sql.Row]) -> list[Row]:
        page = results[: self.query.limit]
        return [row_at(values, _ITEM, values[_STAGE] == DRAFT) for values in page if values[_ITEM]]

    def total(self, results: list[sql.Row]) -> int | None:
        return results[0][_TOTAL]

    def next_cursor(self, results: list[sql.Row]) -> str | None:
        if not 0 < self.query.limit < len(results):
            return None
        last = results[self.query.limit - 1]
        return self._ordering.cursor_after(last[_SORT_VALUES : _SORT_VALUES + len(self._ordering.terms)])

    def add_joined(self, related: dict[tuple[str, str], Row | None], rows: list[Row], results: list[sql.Row]) -> None:
        """Adds the joined items by collection and id, with `None` for those that are hidden."""
        schema, locale = self.view.schema, self.view.locale
        for n, field in enumerate(self._joined):
            start = _SORT_VALUES + len(self._ordering.terms) + n * len(_COLUMNS)
            for row, values in zip(rows, results, strict=False):
                if (key := (field.collection, schema.value(field, row.data, locale))) not in related:
                    related[key] = row_at(values, start) if values[start] else None


def _page(view: View, statement: Statement, collection: CollectionSchema, query: Query) -> tuple[str, Ordering]:
    """One row more than the limit, which shows whether another page follows."""
    scope, table, picked = filters.visible_rows(view, statement, collection)
    ordering = each([("sort", query)], lambda *_: Ordering(scope, query))["sort"]
    conditions = [picked, *_conditions(scope, query), *([ordering.after(query.cursor)] if query.cursor else [])]
    offset = f" OFFSET {statement.param(query.offset)}" if query.offset else ""
    return (
        f"SELECT {columns(scope.alias)}, {scope.stage} AS stage, {ordering.columns} FROM {table}{ordering.join}"
        f" WHERE {' AND '.join(conditions)} ORDER BY {ordering.by()} LIMIT {query.limit + 1}{offset}"
    ), ordering


def _total(view: View, statement: Statement, collection: CollectionSchema, query: Query) -> str:
    # The filter has been counted against its limit already.
    statement.conditions = 0
    scope, table, picked = filters.visible_rows(view, statement, collection)
    matching = f"FROM {table} WHERE {' AND '.join([picked, *_conditions(scope, query)])}"
    if sql.POSTGRES or scope.stage.isdecimal():
        return f"(SELECT count(*) {matching})"
    # SQLite would read every column of a union in order to count it.
    return f"(SELECT count(*) FROM (SELECT 1 {matching} LIMIT -1))"


def _conditions(scope: Scope, query: Query) -> list[str]:
    conditions = [] if query.ids is None else [scopes.among(scope, query.ids)]
    if query.filter is not None:
        conditions += each([("filter", query.filter)], lambda _, given: filters.condition(scope, given)).values()
    if query.search:
        conditions.append(search.condition(scope, query))
    if query.status:
        conditions.append(_has_status(scope, query.status))
    return conditions


def _to_join(view: View, collection: CollectionSchema, selection: Selection) -> list[Field]:
    """The single relations that will be expanded, which the same statement can bring along."""
    expands_all = bool(selection.get("*"))
    return [
        field
        for name, field in view.readable_fields(collection).items()
        if field.type == "relation"
        and not field.many
        and (expands_all or selection.get(name))
        and view.can_read(field.collection)
    ][:_MAX_JOINED]


def _has_status(scope: Scope, status: str) -> str:
    if status not in STATUSES:
        raise Invalid(f"Must be one of {', '.join(STATUSES)}.", "status")
    is_draft = f"{scope.stage} = {DRAFT}"
    if status == "published":
        return f"{scope.alias}.published_at IS NOT NULL"
    test = "publish_at IS NOT NULL" if status == "scheduled" else f"state = '{status}'"
    if scope.stage == str(DRAFT):
        return f"{scope.alias}.{test}"
    return f"{is_draft} AND EXISTS (SELECT 1 FROM cms_item WHERE id = {scope.alias}.id AND {test})"
