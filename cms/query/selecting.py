"""A query as one statement, which gives a page of rows, their total, and the rows that they point at."""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from caching import sql
from caching.problems import Invalid
from cms.models.index import DRAFT
from cms.query import filters, scopes, search
from cms.query.frames import Part, frame_of
from cms.query.scopes import ROW_COLUMNS, Scope, View
from cms.query.spec import STATUSES, Query
from cms.schema.catalog import CollectionSchema
from cms.schema.values import each

# Each result holds the total, an item's columns, its stage, its sort values, and the columns of each joined item.
_TOTAL = 0
_ITEM = 1
_STAGE = _ITEM + len(ROW_COLUMNS)
_SORT_VALUES = _STAGE + 1


class Row(NamedTuple):
    id: str
    data: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    published_at: datetime | None
    is_draft: bool = False


def row_at(values: sql.Row, start: int, is_draft: bool = False) -> Row:
    """Reads what `columns()` selected."""
    key, data, created_at, updated_at, published_at = values[start : start + len(ROW_COLUMNS)]
    return Row(key, orjson.loads(data), created_at, updated_at, published_at, is_draft)


class Select:
    """The parts of the statement, and how to read its results. Building it raises for a query that is wrong."""

    def __init__(self, view: View, collection: CollectionSchema, query: Query) -> None:
        self.view = view
        self.query = query
        frame = frame_of(view, collection, query)
        view.tags |= frame.view.tags
        self._ordering, self._joined = frame.ordering, frame.joined
        self.statement = frame.statement.copy()
        opened = [(part, part.scope.reopened(view, self.statement)) for part in frame.parts]
        self.joins = f" LEFT JOIN ({_page(opened, frame.page_order, query)}) found ON TRUE{frame.joins}"
        self.selected = [_total(opened, query) if query.total else "NULL", *frame.selected]
        self.order = frame.order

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
            start = _SORT_VALUES + len(self._ordering.terms) + n * len(ROW_COLUMNS)
            for row, values in zip(rows, results, strict=False):
                if (key := (field.collection, schema.value(field, row.data, locale))) not in related:
                    related[key] = row_at(values, start) if values[start] else None


def _page(opened: list[tuple[Part, Scope]], order: str, query: Query) -> str:
    """One row more than the limit, which shows whether another page follows."""
    selects = []
    for part, scope in opened:
        after = f" AND {part.ordering.after(scope, query.cursor)}" if query.cursor else ""
        matching = _matching(part, scope, query, walks=part.ordering.is_indexed)
        selects.append(f"{part.select} WHERE {matching}{after} ORDER BY {order}")
    offset = f" OFFSET {scope.statement.param(query.offset)}" if query.offset else ""
    if len(selects) == 1:
        return f"{selects[0]} LIMIT {query.limit + 1}{offset}"
    enough = scope.statement.param(query.offset + query.limit + 1)
    both = " UNION ALL ".join(f"SELECT * FROM ({select} LIMIT {enough}) part" for select in selects)
    return f"{both} ORDER BY {order} LIMIT {query.limit + 1}{offset}"


def _total(opened: list[tuple[Part, Scope]], query: Query) -> str:
    return " + ".join(
        f"(SELECT count(*) FROM {part.table} WHERE {_matching(part, scope.without_walk(), query, walks=False)})"
        for part, scope in opened
    )


def _matching(part: Part, scope: Scope, query: Query, *, walks: bool) -> str:
    # The filter counts against its limit once, however often it is written.
    scope.statement.conditions = 0
    conditions = [part.picked] if query.ids is None else [part.picked, scopes.among(scope, query.ids)]
    if query.filter is not None:
        conditions += each([("filter", query.filter)], lambda _, given: filters.condition(scope, given)).values()
    if query.search:
        conditions.append(search.condition(scope, query, walks=walks))
    if query.status:
        conditions.append(_has_status(scope, query.status))
    return " AND ".join(conditions)


def _has_status(scope: Scope, status: str) -> str:
    if status not in STATUSES:
        raise Invalid(f"Must be one of {', '.join(STATUSES)}.", "status")
    if status == "published":
        return f"{scope.alias}.published_at IS NOT NULL"
    if scope.stage != str(DRAFT):
        return "FALSE"
    return f"{scope.alias}.publish_at IS NOT NULL" if status == "scheduled" else f"{scope.alias}.state = '{status}'"
