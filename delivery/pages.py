"""Pages, hydrated: relations in sections expanded, and the items of each source filled in."""

from typing import Any

from caching.origin import Rendered
from caching.problems import Invalid
from cms.query import shaping, spec
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.shaping import Shaper
from cms.schema.catalog import CollectionSchema
from cms.schema.walking import blocks_in
from delivery.calls import Call, as_json, open_collection
from delivery.finding import find

_ABOUT = ("title", "slug", "createdAt", "updatedAt", "publishedAt")


def _about(reader: Reader, pages: CollectionSchema) -> spec.Selection:
    readable = reader.readable_fields(pages)
    return spec.selection_of([name for name in _ABOUT if name in readable or name not in pages.fields])


def _sourced_items(shaper: Shaper, source: dict[str, Any]) -> list[Any]:
    """Empty where the caller may not read the collection, or a field that the source uses."""
    reader = shaper.reader
    if not reader.can_read(source["collection"]):
        return []
    collection, query = reader.schema.collections[source["collection"]], spec.from_source(source)
    readable = reader.readable_fields(collection)
    query.selection = {
        name: inner for name, inner in query.selection.items() if name in readable or name not in collection.fields
    }
    try:
        reader.check(collection, query)
        shaper.check(collection, query.selection)
    except Invalid:
        return []
    return shaper.items(collection, reader.find(collection, query).rows, query.selection)


def hydrated(reader: Reader, pages: CollectionSchema, row: Row, selection: spec.Selection) -> dict[str, Any]:
    shaper = Shaper(reader)
    [about] = shaper.items(pages, [row], _about(reader, pages))
    sections = []
    for stored in blocks_in(pages.fields["layoutConfig"], reader.readable_data(pages, row.data).get("layoutConfig")):
        section = shaper.block(stored, selection) | {"styleConfig": stored.get("styleConfig", {})}
        if "source" in stored:
            section["data"]["items"] = _sourced_items(shaper, stored["source"])
        sections.append(section)
    shaper.finish()
    return {"page": about | {"locale": reader.locale}, "sections": sections}


def page(reader: Reader, call: Call) -> Rendered:
    pages = open_collection(reader, call)
    found = find(reader, call, pages, spec.EVERY_FIELD)
    if isinstance(found, Rendered):
        return found
    return as_json(hydrated(reader, pages, found, spec.selection_of(call.parameters.get("fields", ""))))


def index(reader: Reader, call: Call) -> Rendered:
    pages, query = open_collection(reader, call), spec.from_parameters([("limit", str(spec.MAX_LIMIT)), *call.pairs])
    if not call.parameters.get("fields"):
        query.selection = _about(reader, pages)
    found = reader.find(pages, query)
    return as_json({"data": shaping.delivered(reader, pages, found.rows, query.selection), "meta": found.meta})
