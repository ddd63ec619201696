"""Finds the one item or page that a URL names, or where it has moved to."""

from urllib.parse import quote, urlencode

from caching import shapes
from caching.origin import Absent, Rendered
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.spec import Selection
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGES
from delivery.calls import Call


def find(reader: Reader, call: Call, collection: CollectionSchema, selection: Selection) -> Row | Rendered:
    """The row, or a redirect."""
    row = None if collection.name == PAGES else reader.by_id(collection, call.slug, selection)
    if found := row or reader.by_slug(collection, call.slug, selection) or _redirect(reader, call, collection):
        return found
    raise Absent(call.tombstone, reader.tags)


def _redirect(reader: Reader, call: Call, collection: CollectionSchema) -> Rendered | None:
    if (row := reader.by_former_slug(collection, call.slug)) is None:
        return None
    slug = reader.schema.slug(collection, reader.readable_data(collection, row.data), reader.locale)
    if not slug or slug == call.slug:
        return None
    target = quote(slug) if shapes.is_slug(slug) else row.id
    query = f"?{urlencode(call.pairs)}" if call.pairs else ""
    return Rendered(b"", status=301, headers={"location": call.base + target + query})
