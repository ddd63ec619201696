"""Runs queries, one statement each, and makes sure that a whole read sees one moment of the site."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import orjson

from caching import shapes, sql, tags
from caching.problems import Invalid, NotFound
from cms.access.rights import UNLIMITED, Rights
from cms.models.index import DRAFT
from cms.query import deadline, dialect, filters, scopes, search
from cms.query.ordering import Ordering
from cms.query.scopes import Scope, Statement, View
from cms.query.spec import EVERY_FIELD, STATUSES, Query, Selection
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import Field
from cms.schema.values import each

T = TypeVar("T")
_COLUMNS = ("id", "data", "created_at", "updated_at", "published_at")
_MAX_JOINED = 4
_STAMP = "SELECT site.schema_token, pointer.version"
_STAMPED = "FROM cms_site site LEFT JOIN caching_siteversion pointer ON pointer.site = site.id"


class Row(NamedTuple):
    id: str
    data: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    published_at: datetime | None
    is_draft: bool = False


@dataclass(slots=True)
class Found:
    rows: list[Row]
    total: int | None
    next_cursor: str | None

    @property
    def meta(self) -> dict[str, Any]:
        return {**({} if self.total is None else {"total": self.total}), "nextCursor": self.next_cursor}


class _SiteMoved(Exception):
    """The site changed between two statements, or since its schema was loaded."""


class Reader(View):
    # Set by read(), which repeats its work if the statements did not all see the same version.
    watching = False
    version: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        # Related rows that a statement has brought along, or `None` for those that it found to be hidden.
        self._related: dict[tuple[str, str], Row | None] = {}

    def collection(self, name: str) -> CollectionSchema:
        if not self.can_read(name):
            raise NotFound(f"There is no collection {name}.")
        return self.schema.collections[name]

    def title(self, collection: CollectionSchema, row: Row) -> str:
        return self.schema.title(collection, self.readable_data(collection, row.data))

    def readable_data(self, collection: CollectionSchema, data: dict[str, Any]) -> dict[str, Any]:
        return {name: data[name] for name in self.readable_fields(collection) if name in data}

    def find(self, collection: CollectionSchema, query: Query) -> Found:
        if query.ids is None:
            self.tags.add(tags.members(self.schema.site, collection.name))
        return self._find(collection, query)

    def by_id(self, collection: CollectionSchema, item_id: str, selection: Selection = EVERY_FIELD) -> Row | None:
        if not shapes.ID.fullmatch(item_id):
            return None
        self.tags.add(tags.item(self.schema.site, collection.name, item_id))
        return next(iter(self._find(collection, Query(ids=[item_id], selection=selection)).rows), None)

    def by_slug(self, collection: CollectionSchema, slug: str, selection: Selection = EVERY_FIELD) -> Row | None:
        field, site = collection.slug_field, self.schema.site
        if field is None or field.name not in self.readable_fields(collection):
            return None
        narrower = {tags.field(site, collection.name, name) for name in (field.name, "createdAt")} - self.tags
        found = self._find(collection, Query({field.name: {"_eq": slug}}, limit=1, selection=selection))
        # The tag of this one value says all that those would, unless a row rule reads the fields too.
        if field.unique and self.rights.rule(collection.name, "read") is UNLIMITED:
            self.tags -= narrower
        self.tags.add(tags.value(site, collection.name, slug))
        return next(iter(found.rows), None)

    def related(self, collection: CollectionSchema, ids: Iterable[str]) -> dict[str, Row | None]:
        """Items by id, `None` where unpublished or hidden. The response depends on each, either way."""
        name, wanted = collection.name, set(ids)
        self.tags.update(tags.item(self.schema.site, name, each) for each in wanted)
        if missing := [each for each in wanted if (name, each) not in self._related]:
            statement = Statement()
            scope, table, picked = filters.visible_rows(self, statement, collection)
            inner = f"SELECT {_columns(scope.alias)} FROM {table} WHERE {picked} AND {scopes.among(scope, missing)}"
            self._related.update(((name, each), None) for each in missing)
            for values in self._run(statement, ", found.*", f" LEFT JOIN ({inner}) found ON TRUE"):
                if values[0]:
                    self._related[name, values[0]] = _row(values)
        return {each: self._related[name, each] for each in wanted}

    def every(self, collection: CollectionSchema, query: Query | None = None) -> Iterator[list[Row]]:
        """All matching rows, oldest first unless sorted, a batch at a time."""
        query = replace(query or Query(), limit=1000, total=False)
        query.sort = query.sort or ["createdAt"]
        while True:
            found = self.find(collection, query)
            yield found.rows
            if found.next_cursor is None:
                return
            query.cursor = found.next_cursor

    def permitted(self, collection: CollectionSchema, action: str, ids: list[str]) -> set[str]:
        """Those of the items, in the bin or not, whose drafts meet the caller's row rule for an action."""
        rule = self.rights.rule(collection.name, action)
        if rule is None or rule.filter is None or not ids:
            return set(ids if rule else ())
        scope = Scope(self, Statement(), collection, "item", stage="")
        picked = f"{scopes.among(scope, ids)} AND {filters.rule_condition(scope, rule)}"
        return {each for (each,) in sql.run(f"SELECT id FROM cms_item item WHERE {picked}", scope.statement.params)}

    def check(self, collection: CollectionSchema, query: Query) -> None:
        """Raises what running the query would."""
        self._compile(Statement(), collection, query)

    def confirm_moment(self) -> None:
        """Call it after reading anything that no statement of this class has read."""
        if self.watching:
            self._run(Statement(), "", "")

    def _matching(self, scope: Scope, query: Query) -> list[str]:
        conditions = [] if query.ids is None else [scopes.among(scope, query.ids)]
        if query.filter is not None:
            conditions += each([("filter", query.filter)], lambda _, given: filters.condition(scope, given)).values()
        if query.search:
            conditions.append(search.condition(scope, query))
        if query.status:
            conditions.append(_has_status(scope, query.status))
        return conditions

    def _compile(self, statement: Statement, collection: CollectionSchema, query: Query) -> tuple[str, Ordering]:
        scope, table, picked = filters.visible_rows(self, statement, collection)
        ordering = each([("sort", query)], lambda *_: Ordering(scope, query))["sort"]
        conditions = [picked, *self._matching(scope, query), *([ordering.after(query.cursor)] if query.cursor else [])]
        offset = f" OFFSET {statement.param(query.offset)}" if query.offset else ""
        return (
            f"SELECT {_columns(scope.alias)}, {scope.stage} AS stage, {ordering.columns} FROM {table}{ordering.join}"
            f" WHERE {' AND '.join(conditions)} ORDER BY {ordering.by()} LIMIT {query.limit + 1}{offset}"
        ), ordering

    def _count(self, statement: Statement, collection: CollectionSchema, query: Query) -> str:
        statement.conditions = 0
        scope, table, picked = filters.visible_rows(self, statement, collection)
        matching = f"FROM {table} WHERE {' AND '.join([picked, *self._matching(scope, query)])}"
        if sql.POSTGRES or scope.stage.isdecimal():
            return f"(SELECT count(*) {matching})"
        # SQLite would read every column of a union in order to count it.
        return f"(SELECT count(*) FROM (SELECT 1 {matching} LIMIT -1))"

    def _to_join(self, collection: CollectionSchema, selection: Selection) -> list[Field]:
        """The single relations that will be expanded, which the same statement can bring along."""
        expands_all = bool(selection.get("*"))
        return [
            field
            for name, field in self.readable_fields(collection).items()
            if field.type == "relation"
            and not field.many
            and (expands_all or selection.get(name))
            and self.can_read(field.collection)
        ][:_MAX_JOINED]

    def _find(self, collection: CollectionSchema, query: Query) -> Found:
        statement = Statement()
        inner, ordering = self._compile(statement, collection, query)
        count = len(ordering.terms)
        selected = [
            self._count(statement, collection, query) if query.total else "NULL",
            _columns("found"),
            "found.stage",
        ]
        selected += [f"found.v{n}" for n in range(count)]
        joins = f" LEFT JOIN ({inner}) found ON TRUE"
        joined = self._to_join(collection, query.selection)
        for field in joined:
            scope, table, picked = filters.visible_rows(self, statement, self.schema.collections[field.collection])
            joins += (
                f" LEFT JOIN {table} ON {scope.alias}.id = {dialect.value('found', field, self.chain)} AND {picked}"
            )
            selected.append(_columns(scope.alias))
        result = self._run(statement, ", " + ", ".join(selected), joins, f" ORDER BY {ordering.by('found.')}")

        page = [values for values in result[: query.limit] if values[1]]
        rows = [_row(values[1:6], values[6] == DRAFT) for values in page]
        for n, field in enumerate(joined):
            start = 7 + count + n * len(_COLUMNS)
            for row, values in zip(rows, page, strict=True):
                key = (field.collection, self.schema.value(field, row.data, self.locale))
                if key not in self._related:
                    self._related[key] = _row(values[start : start + len(_COLUMNS)]) if values[start] else None
        more = bool(page) and len(result) > query.limit
        return Found(rows, result[0][0], ordering.cursor_after(page[-1][7 : 7 + count]) if more else None)

    def _run(self, statement: Statement, selected: str, joins: str, order: str = "") -> list[sql.Row]:
        """Every statement also reads the site's version and schema token, and gives at least one row."""
        site = statement.param(self.schema.site)
        result = sql.run(
            f"{_STAMP}{selected} {_STAMPED}{joins} WHERE site.id = {site}{order}",
            statement.params,
            replan=statement.replan,
        )
        if self.watching:
            if not result or result[0][0] != self.schema.token or self.version not in (None, result[0][1]):
                raise _SiteMoved
            self.version = result[0][1]
        if not result:
            raise NotFound(f"There is no site {self.schema.site}.")
        return [values[2:] for values in result]


def _columns(alias: str) -> str:
    return ", ".join(f"{alias}.{column}" for column in _COLUMNS)


def _row(values: sql.Row, is_draft: bool = False) -> Row:
    return Row(values[0], orjson.loads(values[1]), values[2], values[3], values[4], is_draft)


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


def read(site: str, rights: Rights | None, work: Callable[[Reader], T], **view: Any) -> T:
    """Calls `work` with a reader that sees one moment of the site. Without `rights`, it sees what is public.

    The first try takes no transaction. Only if the site changes under it does the work run again, in a snapshot.
    """

    def reader_for(schema: Schema) -> Reader:
        return Reader(schema, rights or Rights.public(schema), **view)

    with deadline.limited():
        if schema := catalog.last_seen(site):
            try:
                reader = reader_for(schema)
                reader.watching = True
                result = work(reader)
                if reader.version is None:
                    reader.confirm_moment()
            except _SiteMoved:
                pass
            except Exception:
                # A refusal, an absence or an error may rest on a schema that is out of date.
                if catalog.current(site) is schema:
                    raise
            else:
                return result
        with sql.snapshot():
            return work(reader_for(catalog.current(site)))
