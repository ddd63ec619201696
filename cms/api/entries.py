"""How the management API spells items and pages, in requests and in replies."""

import re
from typing import Any

from rest_framework import serializers

from caching import sql
from caching.problems import Invalid, PreconditionFailed
from cms.actions.saving import KEEP, Edit
from cms.content import rows
from cms.models import Item
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGE_FIELDS, PAGES
from cms.validation import Strict

MAX_BULK = 500
_ETAG = re.compile(r'(?:W/)?"?([0-9]{1,9})"?')


class AnyValue(serializers.Field):
    """Passed on as it is, for the action to check against the schema."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class Schedule(Strict):
    publishAt = serializers.DateTimeField(required=False, allow_null=True)
    unpublishAt = serializers.DateTimeField(required=False, allow_null=True)


class EntryWrite(Schedule):
    status = serializers.ChoiceField(["draft", "published", "scheduled"], required=False)
    ignored = ("id", "collection", "hasDraft", "revision", "createdAt", "updatedAt", "publishedAt")


class ItemWrite(EntryWrite):
    data_ = AnyValue(required=False)


class PageWrite(EntryWrite):
    slug = AnyValue(required=False, allow_null=True)
    title = AnyValue(required=False, allow_null=True)
    layoutConfig = AnyValue(required=False, allow_null=True)


class BulkEntry(ItemWrite):
    id = serializers.CharField(max_length=64, required=False)


class Bulk(Strict):
    op = serializers.ChoiceField(["create", "update", "delete", "publish", "unpublish"])
    items = BulkEntry(many=True, max_length=MAX_BULK)  # type: ignore[call-arg]


def edit_of(collection: str, item_id: str | None, given: dict[str, Any], prefix: str = "") -> Edit:
    status, publish_at = given.get("status"), given.get("publishAt", KEEP)
    if status == "scheduled" and not given.get("publishAt"):
        raise Invalid("Scheduling needs a time.", f"{prefix}publishAt")
    is_page = collection == PAGES
    return Edit(
        item_id,
        {name: given[name] for name in PAGE_FIELDS if name in given} if is_page else given.get("data"),
        publish=status in ("published", "scheduled") or (status is None and bool(given.get("publishAt"))),
        publish_at=publish_at,
        unpublish_at=given.get("unpublishAt", KEEP),
        path="" if is_page else f"{prefix}data",
    )


def revision_in(if_match: str | None) -> int | None:
    if if_match in (None, "*"):
        return None
    if not (match := _ETAG.fullmatch(if_match or "")):
        raise PreconditionFailed("If-Match must be the entry's ETag.")
    return int(match[1])


def spelled(reader: Reader, collection: CollectionSchema, data: dict[str, Any]) -> dict[str, Any]:
    """The readable fields with all their locales: under `data` for an item, and at the top for a page."""
    readable: dict[str, Any] = {name: data.get(name) for name in reader.readable_fields(collection)}
    if collection.name != PAGES:
        return {"data": readable}
    if list(readable.get("title") or ()) == [reader.schema.default_locale]:
        readable["title"] = readable["title"][reader.schema.default_locale]
    if "layoutConfig" in readable:
        readable["layoutConfig"] = readable["layoutConfig"] or {"sections": []}
    return readable


def _entry(
    reader: Reader, collection: CollectionSchema, version: Item | Row, item: Item | None, data: dict[str, Any]
) -> dict[str, Any]:
    """Without `item`, the caller sees only the live version, and nothing about its draft."""
    return {
        "id": version.id,
        **({} if collection.name == PAGES else {"collection": collection.name}),
        **spelled(reader, collection, data),
        "status": "published" if version.published_at else "scheduled" if item and item.publish_at else "draft",
        "hasDraft": item is not None and item.state != Item.State.PUBLISHED,
        "revision": item and item.revision,
        "publishAt": item and item.publish_at,
        "unpublishAt": item and item.unpublish_at,
        "createdAt": version.created_at,
        "updatedAt": version.updated_at,
        "publishedAt": version.published_at,
    }


def of_rows(reader: Reader, collection: CollectionSchema, found: list[Row]) -> list[dict[str, Any]]:
    ids = [row.id for row in found if row.is_draft]
    items = {item.pk: item for item in rows.select(Item, f"id {sql.among('$1')}", [ids])} if ids else {}
    # A draft's data is taken from the same row as its revision number, or If-Match could vouch for other data.
    return [
        _entry(reader, collection, items.get(row.id, row), items.get(row.id), items.get(row.id, row).data)
        for row in found
    ]


def of_written(
    reader: Reader, collection: CollectionSchema, items: list[Item], by_editor: bool = True
) -> list[dict[str, Any]]:
    """Without `by_editor`, the write does not show that the caller may see the drafts."""
    ids = [item.pk for item in items]
    readable = reader.permitted(collection, "read", ids)
    if not by_editor:
        readable &= reader.permitted(collection, "update", ids) | reader.permitted(collection, "publish", ids)
    return [_entry(reader, collection, item, item, item.data if item.pk in readable else {}) for item in items]
