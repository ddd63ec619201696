"""What the body of a request to a publish hook asks for, carried out through the shared actions."""

import unicodedata
from typing import Any

from rest_framework import serializers

from caching import shapes
from caching.problems import Invalid, NotFound
from cms.access.actors import Actor
from cms.actions import releasing, removing, saving
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES
from cms.validation import Strict, named


class Order(Strict):
    action = serializers.ChoiceField(["publish", "unpublish"])
    collection = named(shapes.COLLECTION_NAME, "the name of a collection", required=False)
    id = serializers.CharField(max_length=64, required=False)
    slug = serializers.CharField(max_length=shapes.MAX_SLUG_LENGTH, required=False)
    page = serializers.CharField(max_length=shapes.MAX_SLUG_LENGTH, required=False)
    release = serializers.CharField(max_length=64, required=False)
    data_ = serializers.DictField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"collection", "page", "release"}) != 1:
            raise serializers.ValidationError("Give exactly one of collection, page and release.")
        if len(attrs.keys() & {"id", "slug"}) > ("collection" in attrs):
            raise serializers.ValidationError("Name an item by its collection, and either its id or its slug.")
        if "release" in attrs and "data" in attrs:
            raise serializers.ValidationError({"data": "A release takes no data."})
        return attrs


def summary(order: dict[str, Any]) -> str:
    target = [f"{key} {order[key]}" for key in ("page", "release") if key in order]
    return " ".join([order["action"], *target, *(order[key] for key in ("collection", "id", "slug") if key in order)])


def carry_out(actor: Actor, schema: Schema, order: dict[str, Any]) -> dict[str, Any]:
    """Gives what it acted on. The caller provides the transaction."""
    publishing = order["action"] == "publish"
    if "release" in order:
        (releasing.publish if publishing else releasing.unpublish)(actor, order["release"])
        return {"release": order["release"]}
    name = order.get("collection", PAGES)
    actor.rights.require(name, "publish")
    item_id, data = order.get("id"), order.get("data")
    if item_id is None:
        item_id, data = _located(actor, schema, schema.collection(name), order)
    edit = saving.Edit(item_id, data, path="data")
    if publishing:
        edit.publish, edit.publish_at = True, None
    if publishing or data:
        item_id = saving.save(actor, name, [edit])[0].item.pk
    if item_id and not publishing:
        removing.unpublish(actor, name, [item_id])
    return {"collection": name, "id": item_id, "created": edit.id is None}


def _located(
    actor: Actor, schema: Schema, collection: CollectionSchema, order: dict[str, Any]
) -> tuple[str | None, dict[str, Any] | None]:
    """The id of the item, or `None` for one to create; and the data to save."""
    actor.rights.require(collection.name, "read")
    drafts, live = Reader(schema, actor.rights, drafts=True), Reader(schema, actor.rights)
    key, data, publishing = "page" if "page" in order else "slug", order.get("data"), order["action"] == "publish"
    if key in order:
        slug = unicodedata.normalize("NFC", order[key])
        # While a draft renames an item, its slug may be another's too: each action looks first at what it acts on.
        first, second = (drafts, live) if publishing else (live, drafts)
        row = _by_slug(first, collection, slug, key) or _by_slug(second, collection, slug, key)
        data = data if data is None else _under(schema, collection, slug, row, data)
    elif collection.singleton:
        row = next(iter(drafts.find(collection, Query()).rows), None)
    else:
        raise Invalid("Give the item's id or its slug.", "id")
    if row is None and (data is None or not publishing):
        raise NotFound(f"There is no such entry in {collection.name.lstrip('_')}.", key if key in order else "")
    return row.id if row else None, data


def _by_slug(reader: Reader, collection: CollectionSchema, slug: str, path: str) -> Row | None:
    field = collection.slug_field
    if field is None or field.name not in reader.readable_fields(collection):
        raise Invalid(f"{collection.name} has no slug field. Give the item's id.", path)
    if field.type == "slug" and not shapes.is_slug(slug):
        raise Invalid("Must be a slug: letters and digits, with -, _ or / between them.", path)
    found = reader.find(collection, Query({field.name: {"_eq": slug}}, limit=2)).rows
    if len(found) > 1:
        raise Invalid("Several items have this slug. Give the item's id.", path)
    return next(iter(found), None)


def _under(
    schema: Schema, collection: CollectionSchema, slug: str, row: Row | None, data: dict[str, Any]
) -> dict[str, Any]:
    """The data, made to keep the item under the slug."""
    field, locale = collection.slug_field, schema.default_locale
    assert field is not None
    given = data.get(field.name, slug)
    by_locale = {locale: slug} | given if field.localized and isinstance(given, dict) else None
    own = by_locale[locale] if by_locale else given
    if not isinstance(own, str) or unicodedata.normalize("NFC", own) != slug:
        raise Invalid("Must be the slug that names the entry. To rename an item, name it by id.", f"data.{field.name}")
    # A role that may not update the slug can still update the rest.
    if row and row.is_draft and field.name not in data:
        return data
    return data | {field.name: by_locale or slug}
