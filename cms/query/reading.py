"""Runs queries, one statement each, and makes sure that a whole read sees one moment of the site."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import orjson
from django.db import OperationalError

from caching import shapes, sql, tags
from caching.problems import Invalid, NotFound
from cms.access.rights import UNLIMITED, Rights
from cms.content.rows import FIRST_BATCH, next_batch
from cms.query import deadline, filters, scopes
from cms.query.scopes import Scope, Statement, View, columns
from cms.query.selecting import Row, Select, row_at
from cms.query.spec import EVERY_FIELD, Query, Selection
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema, Schema

T = TypeVar("T")
_STAMP = "SELECT site.schema_token, pointer.version"
_STAMPED = "FROM cms_site site LEFT JOIN caching_siteversion pointer ON pointer.site = site.id"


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
        self._few_ids: dict[tuple[str, str], list[str]] = {}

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

    def by_former_slug(self, collection: CollectionSchema, slug: str) -> Row | None:
        """For a slug that `by_slug` has not found. The tag that it added covers this too."""
        if (field := collection.slug_field) is None:
            return None
        statement = Statement()
        named = f"slug = {statement.param(slug)} AND locale = {statement.param(self.locale if field.localized else '')}"
        former = f"(SELECT item_id FROM cms_formerslug WHERE collection_id = {collection.id} AND {named})"
        [(item_id,)] = self._run(statement, [former])
        return self.by_id(collection, item_id) if item_id else None

    def related(self, collection: CollectionSchema, ids: Iterable[str]) -> dict[str, Row | None]:
        """Items by id, `None` where unpublished or hidden. The response depends on each, either way."""
        name, wanted = collection.name, set(ids)
        self.tags.update(tags.item(self.schema.site, name, each) for each in wanted)
        if missing := [each for each in wanted if (name, each) not in self._related]:
            statement = Statement()
            scope, table, picked = filters.visible_rows(self, statement, collection)
            inner = f"SELECT {columns(scope.alias)} FROM {table} WHERE {picked} AND {scopes.among(scope, missing)}"
            self._related.update(((name, each), None) for each in missing)
            for values in self._run(statement, ["found.*"], f" LEFT JOIN ({inner}) found ON TRUE"):
                if values[0]:
                    self._related[name, values[0]] = row_at(values, 0)
        return {each: self._related[name, each] for each in wanted}

    def every(self, collection: CollectionSchema, query: Query | None = None) -> Iterator[list[Row]]:
        """All matching rows, oldest first unless sorted, a batch at a time."""
        query = replace(query or Query(), limit=FIRST_BATCH, total=False)
        query.sort = query.sort or ["createdAt"]
        while True:
            found = self.find(collection, query)
            yield found.rows
            if found.next_cursor is None:
                return
            query.cursor = found.next_cursor
            query.limit = next_batch(query.limit, len(orjson.dumps([row.data for row in found.rows])))

    def permitted(self, collection: CollectionSchema, action: str, ids: list[str]) -> set[str]:
        """Those of the items, in the bin or not, whose drafts meet the caller's row rule for an action."""
        rule = self.rights.rule(collection.name, action)
        if rule is None or rule.filter is None or not ids:
            return set(ids if rule else ())
        scope = Scope(self, Statement(), collection, "item", stage="")
        picked = f"{scopes.among(scope, ids)} AND {filters.rule_condition(scope, rule)}"
        return {each for (each,) in sql.run(f"SELECT id FROM cms_item item WHERE {picked}", scope.statement.params)}

    def few_ids(self, statement: Statement, select: str, most: int) -> list[str] | None:
        # A page and its total ask the same.
        if (key := (select, repr(statement.params))) not in self._few_ids:
            found = self._run(statement, ["found.id"], f" LEFT JOIN ({select} LIMIT {most + 1}) found ON TRUE")
            self._few_ids[key] = [each for (each,) in found if each]
        return self._few_ids[key] if len(self._few_ids[key]) <= most else None

    def check(self, collection: CollectionSchema, query: Query) -> None:
        """Raises what running the query would. It reads no data, which may not fit the schema yet."""
        view = View(self.schema, self.rights, self.locale, self.drafts, self.only, self.earlier, self.tags)
        Select(view, collection, query)

    def confirm_moment(self) -> None:
        """Call it after reading anything that no statement of this class has read."""
        if self.watching:
            self._run(Statement(), [])

    def _find(self, collection: CollectionSchema, query: Query) -> Found:
        self._few_ids.clear()
        select = Select(self, collection, query)
        results = self._run(select.statement, select.selected, select.joins, f" ORDER BY {select.order}")
        rows = select.rows(results)
        select.add_joined(self._related, rows, results)
        return Found(rows, select.total(results), select.next_cursor(results))

    def _run(self, statement: Statement, selected: list[str], joins: str = "", order: str = "") -> list[sql.Row]:
        """Every statement also reads the site's version and schema token, and gives at least one row."""
        site = statement.param(self.schema.site)
        text = f"{', '.join([_STAMP, *selected])} {_STAMPED}{joins} WHERE site.id = {site}{order}"
        try:
            result = sql.run(text, statement.params, replan=statement.replan)
        except OperationalError as error:
            if str(error) == "parser stack overflow":
                raise Invalid("The query is nested deeper than SQLite can read. Flatten its filter.") from None
            raise
        if self.watching:
            if not result or result[0][0] != self.schema.token or self.version not in (None, result[0][1]):
                raise _SiteMoved
            self.version = result[0][1]
        if not result:
            raise catalog.NoSuchSite(self.schema.site)
        return [values[2:] for values in result]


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
