"""Brings the index of a whole collection in line with a changed schema."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from caching import sql
from caching.problems import Conflict
from cms.content import bulk, index, keys, sweeping
from cms.content.rows import BATCH, Versions
from cms.models import IndexKey, SearchText
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import Field, Fields
from cms.schema.walking import HOLDS_REFERENCES


def _layout(field: Field) -> tuple[Any, ...]:
    return field.name, field.type, field.many, field.localized, field.collection


def field_layout(fields: Fields) -> list[tuple[Any, ...]]:
    return [_layout(field) for field in fields.values()]


def _key_layouts(collection: CollectionSchema) -> dict[str, Any]:
    """All that decides the keys of each field that has any."""
    fields = [field for field in collection.fields.values() if field.keyed or field.type in HOLDS_REFERENCES]
    own = {keys.NO_FIELD: True} if collection.singleton else {}
    return {field.name: (_layout(field), field.unique) for field in fields} | own


def follow(schema: Schema, before: CollectionSchema, after: CollectionSchema) -> None:
    """Redoes only the part of the index that the new definition changes."""
    old, new = _key_layouts(before), _key_layouts(after)
    stale = {name for name in old | new if old.get(name) != new.get(name)}
    _drop_keys(before, stale & old.keys())
    # A new field is empty, unless it may be an old one renamed. So it has no words or references, though it has keys.
    empty = after.fields.keys() - before.fields.keys() if before.fields.keys() <= after.fields.keys() else set()
    searched, to_search = ({_layout(f) for f in each.search_fields if f.name not in empty} for each in (before, after))
    wanted = {name for name in stale & new.keys() if name not in empty or after.fields[name].keyed}
    _fill(schema, after, wanted, with_words=searched != to_search)


def rebuild(schema: Schema, collection: CollectionSchema) -> None:
    """For when values, locales or block types have changed under the same definition."""
    names = _key_layouts(collection).keys()
    _drop_keys(collection, names)
    _fill(schema, collection, names, with_words=True)


def _drop_keys(collection: CollectionSchema, names: Collection[str]) -> None:
    for name in names:
        if name == keys.NO_FIELD or collection.fields[name].keyed:
            sql.run("DELETE FROM cms_indexkey WHERE key >= $1 AND key < $2", keys.of_field(collection, name))
        else:
            sql.run(
                "DELETE FROM cms_indexkey WHERE item_id IN (SELECT id FROM cms_item WHERE collection_id = $1)"
                " AND key LIKE '>%' AND substr(key, length(key) - length($2) + 1) = $2",
                [collection.id, keys.reference_ending(collection, name)],
                replan=True,
            )


def _fill(schema: Schema, collection: CollectionSchema, names: Collection[str], *, with_words: bool) -> None:
    """The named fields have no keys yet."""
    if not (names or with_words):
        return
    fields = {name: field for name, field in collection.fields.items() if name in names}
    keyed, count = replace(collection, fields=fields, singleton=keys.NO_FIELD in names), 0
    for batch in sweeping.items(collection.id):
        try:
            index.Update(schema, keyed, batch, new={each.id for each in batch}).write_keys()
        except index.Duplicate as duplicate:
            raise _refusal(schema, collection, batch, duplicate) from None
        if with_words:
            index.Update(schema, collection, batch).write_words()
        count += len(batch)
    if count > BATCH:
        bulk.refresh_statistics([IndexKey, SearchText] if with_words else [IndexKey])


def _refusal(
    schema: Schema, collection: CollectionSchema, batch: list[Versions], duplicate: index.Duplicate
) -> Conflict:
    [draft] = [each.draft for each in batch if each.id == duplicate.item_id]
    title, cause = schema.title(collection, draft), duplicate.errors[0]["message"]
    return Conflict(f"The existing content does not allow this. “{title}”: {cause}")
