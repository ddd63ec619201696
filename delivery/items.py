from caching.origin import Rendered
from cms.query import shaping, spec
from cms.query.reading import Reader
from delivery.calls import Call, as_json, open_collection
from delivery.finding import find


def listing(reader: Reader, call: Call) -> Rendered:
    """A singleton gives its one item in place of a list, or null while it is unpublished."""
    collection, query = open_collection(reader, call), spec.from_parameters(call.pairs)
    found = reader.find(collection, query)
    items = shaping.delivered(reader, collection, found.rows, query.selection)
    if collection.singleton:
        return as_json({"data": items[0] if items else None, "meta": {}})
    return as_json({"data": items, "meta": found.meta})


def item(reader: Reader, call: Call) -> Rendered:
    collection, selection = open_collection(reader, call), spec.selection_of(call.parameters.get("fields", ""))
    found = find(reader, call, collection, selection)
    if isinstance(found, Rendered):
        return found
    return as_json({"data": shaping.delivered(reader, collection, [found], selection)[0], "meta": {}})
