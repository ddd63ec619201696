"""The part of a statement that its filter, cursor and limit leave alone. It is compiled once for each shape."""

from functools import lru_cache

import orjson

from cms.access.rights import Rights
from cms.query import dialect, filters
from cms.query.ordering import Ordering
from cms.query.scopes import Source, Statement, View, columns
from cms.query.spec import Query, Selection
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import Field
from cms.schema.values import each

_MAX_JOINED = 4


class Part:
    """The rows of one stage, in order. Each stage is paged by itself, or no index could give the order."""

    def __init__(self, source: Source, query: Query) -> None:
        self.scope, self.table, self.picked = source
        self.ordering: Ordering = each([("sort", query)], lambda *_: Ordering(self.scope, query))["sort"]
        self.select = (
            f"SELECT {columns(self.scope.alias)}, {self.scope.stage} AS stage, {self.ordering.columns}"
            f" FROM {self.table}{self.ordering.join}"
        )


class Frame:
    """The rows that the caller may see, their order, and the rows that they point at. Never changed once made."""

    def __init__(self, view: View, collection: CollectionSchema, query: Query) -> None:
        self.view = view
        self.statement = Statement()
        self.parts = [Part(source, query) for source in filters.visible_parts(view, self.statement, collection)]
        self.ordering = self.parts[0].ordering
        self.page_order, self.order = self.ordering.by(), self.ordering.by("found.")
        self.selected = [columns("found"), "found.stage", *(f"found.v{n}" for n in range(len(self.ordering.terms)))]
        self.joins = ""
        self.joined = _to_join(view, collection, query.selection)
        for field in self.joined:
            self._join(field)

    def _join(self, relation: Field) -> None:
        view = self.view
        scope, table, picked = filters.visible_rows(view, self.statement, view.schema.collections[relation.collection])
        target_id = dialect.value("found", relation, view.chain)
        self.joins += f" LEFT JOIN {table} ON {scope.alias}.id = {target_id} AND {picked}"
        self.selected.append(columns(scope.alias))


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


@lru_cache(256)
def _shared(schema: Schema, collection: CollectionSchema, shape: bytes) -> Frame:
    """Built from its key alone, so nothing of one caller's can reach another."""
    permissions, locale, drafts, sort, selection = orjson.loads(shape)
    view = View(schema, Rights(permissions, []), locale, drafts)
    return Frame(view, collection, Query(sort=sort, selection=selection))


def frame_of(view: View, collection: CollectionSchema, query: Query) -> Frame:
    # Search terms, the drafts of a preview and the time of a `$NOW` rule become part of a frame.
    if not (query.search or view.only is not None or view.earlier):
        shape = orjson.dumps([view.rights.permissions, view.locale, view.drafts, query.sort, query.selection])
        if not (frame := _shared(view.schema, collection, shape)).view.depends_on_time:
            return frame
    return Frame(view, collection, query)
