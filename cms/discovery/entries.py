"""The management endpoints of items and pages: for any collection, and again for each one with its own fields."""

from dataclasses import dataclass, replace

from cms.api import entries as spelling
from cms.discovery import shapes
from cms.discovery.management import USES
from cms.discovery.operations import CONFIRM, FIELDS, IF_MATCH, LISTING, PAGING, Operation, parameter
from cms.discovery.shapes import ANY, TEXT, TIME, Shape, either, enveloped, list_of, map_of, maybe, one_of, record, ref
from cms.discovery.site_shapes import SiteShapes
from cms.models import Revision
from cms.query.spec import STATUSES
from cms.schema.catalog import CollectionSchema

_STATUS = one_of(("draft", "published", "scheduled"))
_SCHEDULE = {"publishAt": maybe(TIME), "unpublishAt": maybe(TIME)}
_STATE = {"id": TEXT, "status": _STATUS, "hasDraft": shapes.FLAG, "revision": maybe(shapes.INTEGER)}
_STATE |= _SCHEDULE | {"createdAt": TIME, "updatedAt": TIME, "publishedAt": maybe(TIME)}
_REVISION = {"id": TEXT, "revision": shapes.INTEGER, "kind": one_of(Revision.Kind.values), "author": TEXT}
_REVISION |= {"createdAt": TIME, "publishedAt": maybe(TIME)}
_READING = (FIELDS, parameter("locale", ref("Locale"), "For filters, sorting and `fields`."))
_BY_STATUS = parameter("status", one_of(STATUSES))


@dataclass(frozen=True)
class _Kind:
    """Items of a collection, or pages."""

    path: str
    # Ends the names of its operations.
    name: str
    noun: str
    # The keys that hold the content, in requests and in replies.
    written: dict[str, Shape]
    read: dict[str, Shape]

    @property
    def entry(self) -> Shape:
        return record(_STATE, **self.read)

    def write(self, **more: Shape) -> Shape:
        return record(**more, **self.written, status=_STATUS, **_SCHEDULE)


def _editing(kind: _Kind) -> dict[str, list[Operation]]:
    """By the action that they need."""
    path, name, noun, one = kind.path, kind.name, kind.noun, enveloped(kind.entry)
    listed, change = shapes.paged(kind.entry), "Merge into the draft, and publish or schedule it if asked"
    return {
        "read": [
            Operation(
                f"GET {path}", f"list{name}s", "List, with drafts", listed, None, [*LISTING, *_READING, _BY_STATUS]
            ),
            Operation(f"GET {path}/{{id}}", f"get{name}", f"Read {noun}, as its draft", one, None, _READING),
        ],
        "create": [Operation(f"POST {path}", f"create{name}", f"Create {noun}", one, kind.write(), status=201)],
        "update": [Operation(f"PATCH {path}/{{id}}", f"update{name}", change, one, kind.write(), [IF_MATCH])],
        "delete": [
            Operation(f"DELETE {path}/{{id}}", f"delete{name}", "Move to the bin", None, None, [CONFIRM, IF_MATCH])
        ],
    }


def _bulk(kind: _Kind) -> Operation:
    verbs = one_of(spelling.Bulk().fields["op"].choices)  # type: ignore[attr-defined]
    request = shapes.fields(op=verbs, items=list_of(kind.write(id=TEXT)) | {"maxItems": spelling.MAX_BULK})
    reply = shapes.counted(either(kind.entry, shapes.fields(id=TEXT)))
    created = {"description": "Created", "content": {"application/json": {"schema": reply}}}
    summary = "Change many items, all or nothing"
    return Operation(
        f"POST {kind.path}/bulk", f"bulk{kind.name}s", summary, reply, request, [CONFIRM], also={201: created}
    )


def _everything(kind: _Kind) -> list[Operation]:
    path, name, one = f"{kind.path}/{{id}}", kind.name, enveloped(kind.entry)
    history = shapes.counted(record(_REVISION, **kind.read))
    return [
        *(operation for group in _editing(kind).values() for operation in group),
        Operation(
            f"POST {path}/publish", f"publish{name}", "Publish or schedule", one, record(**_SCHEDULE), [IF_MATCH]
        ),
        Operation(f"POST {path}/unpublish", f"unpublish{name}", "Take out of delivery", one),
        Operation(f"POST {path}/restore", f"restore{name}", "Bring back from the bin", one),
        Operation(f"GET {path}/usage", f"get{name}Usage", "Where it is used", USES),
        Operation(f"GET {path}/revisions", f"list{name}Revisions", "Read the history", history, None, PAGING),
        Operation(f"POST {path}/revert/{{revision}}", f"revert{name}", "Revert the draft", one, None, [IF_MATCH]),
    ]


def _items(path: str, name: str, written: Shape, read: Shape) -> _Kind:
    return _Kind(path, name, "an item", {"data": written}, {"collection": TEXT, "data": read})


def of_any_collection(site: SiteShapes) -> list[Operation]:
    kind, names = _items("/items/{collection}", "Item", map_of(ANY), map_of(ANY)), list(site.stems)
    named = parameter("collection", one_of(names) if names else TEXT, place="path")
    return [replace(each, parameters=[named, *each.parameters]) for each in (*_everything(kind), _bulk(kind))]


def of_collection(site: SiteShapes, collection: CollectionSchema) -> list[Operation]:
    data = site.data(collection)
    # With `fields`, the data comes as delivery shapes it.
    read = either(data, site.item(collection)) if site.may(collection, "read") else data
    kind = _items(f"/items/{collection.name}", f"{site.stems[collection.name]}Item", data, read)
    groups = _editing(kind).items()
    allowed = [operation for action, group in groups if site.may(collection, action) for operation in group]
    return allowed + ([_bulk(kind)] if any(operation.method != "get" for operation in allowed) else [])


def of_pages(site: SiteShapes) -> list[Operation]:
    if site.pages is None:
        return []
    stored = site.stored_fields(site.pages)
    return _everything(_Kind("/pages", "Page", "a page", stored, stored))
