"""Finds entries by the value of a field, and assets by key, as far as the caller may see them."""

from collections.abc import Collection
from contextlib import ExitStack
from decimal import Decimal
from typing import Any

from more_itertools import chunked

from caching import shapes
from cms import assets
from cms.content.rows import BATCH
from cms.query.operators import MAX_LISTED_VALUES
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA, Field
from cms.transfer.spool import DiskMap
from media.models import Asset


def spelled(field: Field, value: Any) -> str:
    """The same text for equal values."""
    return f"{Decimal(value):.18f}" if field.type == "decimal" else str(value)


def by_id(reader: Reader, collection: CollectionSchema, ids: Collection[str]) -> dict[str, Row]:
    queries = (Query(ids=chunk, limit=len(chunk)) for chunk in chunked(filter(shapes.ID.fullmatch, ids), BATCH))
    return {row.id: row for query in queries for row in reader.find(collection, query).rows}


class Lookups:
    def __init__(self, reader: Reader, resources: ExitStack) -> None:
        self.reader = reader
        self._resources = resources
        self._scanned: dict[tuple[str, str], DiskMap] = {}

    def by_value(self, collection: CollectionSchema, field: Field, values: Collection[Any]) -> dict[str, list[Row]]:
        """Keyed by `spelled`. Gives at least two entries for a value that several have."""
        found: dict[str, list[Row]] = {}
        if field.keyed and field.unique:
            queries = (Query({field.name: {"_in": chunk}}, limit=BATCH) for chunk in chunked(values, MAX_LISTED_VALUES))
            rows = [row for query in queries for row in self.reader.find(collection, query).rows]
        else:
            holders = self._scan(collection, field).get(spelled(field, value) for value in values)
            rows = list(by_id(self.reader, collection, [key for keys in holders.values() for key in keys[:2]]).values())
        for row in rows:
            if (value := self.reader.schema.value(field, row.data, self.reader.locale)) is not None:
                found.setdefault(spelled(field, value), []).append(row)
        return found

    def _scan(self, collection: CollectionSchema, field: Field) -> DiskMap:
        """Reads the collection once, where a query for each batch would read it every time."""
        if (name := (collection.name, field.name)) not in self._scanned:
            self._scanned[name] = holders = self._resources.enter_context(DiskMap())
            for rows in self.reader.every(collection):
                pairs = ((self.reader.schema.value(field, row.data, self.reader.locale), row.id) for row in rows)
                holders.add((spelled(field, value), key) for value, key in pairs if value is not None)
        return self._scanned[name]

    def forget(self, collection: CollectionSchema) -> None:
        """Call it once entries have been added that later look-ups must find."""
        self._scanned = {name: each for name, each in self._scanned.items() if name[0] != collection.name}

    def ids_of(self, target: str, names: Collection[str]) -> dict[str, list[str]]:
        """The ids of the entries with these slugs, or of the assets with these keys."""
        reader = self.reader
        if target == MEDIA:
            found = dict(Asset.objects.filter(site=reader.schema.site, key__in=names).values_list("pk", "key"))
            return {found[key]: [key] for key in assets.deliverable(reader.schema.site, reader.rights, list(found))}
        if (field := slug_field(reader, target)) is None:
            return {}
        holders = self.by_value(reader.schema.collections[target], field, names)
        return {slug: [row.id for row in rows] for slug, rows in holders.items()}


def slug_field(reader: Reader, name: str) -> Field | None:
    """The field by which the caller can tell the entries of a collection."""
    collection = reader.schema.collections[name]
    field = collection.slug_field
    return field if field and reader.can_read(name) and field.name in reader.readable_fields(collection) else None
