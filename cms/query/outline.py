"""A few fields of very many items, for indexes of a site. It adds no tag for each item, and loads no other field."""

from collections.abc import Iterable

import orjson

from caching import sql, tags
from cms.query import filters
from cms.query.reading import Reader
from cms.query.scopes import Statement
from cms.query.selecting import Row
from cms.schema.catalog import CollectionSchema


def _run(reader: Reader, collection: CollectionSchema, statement: Statement, text: str) -> list[sql.Row]:
    reader.tags.add(tags.members(reader.schema.site, collection.name))
    reader.confirm_moment()
    found = sql.run(text, statement.params)
    reader.confirm_moment()
    return found


def count(reader: Reader, collection: CollectionSchema) -> int:
    _, table, picked = filters.visible_rows(reader, statement := Statement(), collection)
    return _run(reader, collection, statement, f"SELECT count(*) FROM {table} WHERE {picked}")[0][0]


def rows(
    reader: Reader,
    collection: CollectionSchema,
    names: Iterable[str],
    limit: int,
    offset: int = 0,
    *,
    newest_first: bool = False,
) -> list[Row]:
    """Live items with just the named fields, by their time of creation. Name each time that the caller will use."""
    scope, table, picked = filters.visible_rows(reader, statement := Statement(), collection)
    wanted = [name for name in {*names, "createdAt"} if scope.field(name).name in collection.fields]
    order = "{0}.created_at DESC, {0}.id DESC" if newest_first else "{0}.created_at, {0}.id"
    # The rows that are skipped are only counted in the index, never read.
    ids = f"SELECT id FROM {table} WHERE {picked} ORDER BY {order.format(scope.alias)} LIMIT {limit} OFFSET {offset}"
    values = "".join(f", item.data -> '{name}'" for name in wanted)
    text = (
        f"SELECT item.id, item.created_at, item.updated_at, item.published_at{values}"
        f" FROM ({ids}) chosen JOIN cms_liveitem item ON item.id = chosen.id ORDER BY {order.format('item')}"
    )
    return [
        Row(key, {n: orjson.loads(v) for n, v in zip(wanted, held, strict=True) if v}, created, updated, published)
        for key, created, updated, published, *held in _run(reader, collection, statement, text)
    ]
