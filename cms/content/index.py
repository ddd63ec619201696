"""Keeps the index tables in step with items: ordered and unique keys, references, and search words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from django.db import IntegrityError, transaction

from caching import sql
from caching.problems import Conflict
from cms.content import keys, rows, words
from cms.content.rows import Stored
from cms.models.index import DRAFT, LIVE, SCHEDULED
from cms.schema import richtext, walking
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import NESTED_TYPES, TEXT_TYPES, Field, Fields

# PostgreSQL takes 1 MB of distinct words for a row.
_MAX_WORD_BYTES = 700_000
_HELD = (
    f"SELECT item_id, stages, key, tie, NULL, NULL FROM cms_indexkey WHERE item_id {sql.among('$1')} UNION ALL"
    f" SELECT item_id, stages, NULL, NULL, digest, id FROM cms_searchtext WHERE item_id {sql.among('$1')}"
)
_KEY_COLUMNS = ("key", "tie", "item_id", "stages")
# A key, its tie and its item.
Key = tuple[str, str, str]


class Duplicate(Conflict):
    def __init__(self, key: str, item_id: str) -> None:
        name = keys.field_name(key)
        message = (
            f"Another item already has this {name}." if name else "This collection holds a single item, and has one."
        )
        super().__init__(message, name)
        self.item_id = item_id


def field_layout(fields: Fields) -> list[tuple[Any, ...]]:
    return [(f.name, f.type, f.many, f.localized, f.collection) for f in fields.values()]


def layout(collection: CollectionSchema) -> Any:
    """Everything about a collection that decides its index rows."""
    indexed = {f.name: f for f in collection.fields.values() if f.keyed or f.type in walking.HOLDS_REFERENCES}
    searched = {field.name: field for field in collection.search_fields}
    unique = [field.name for field in indexed.values() if field.unique]
    return sorted(field_layout(indexed)), sorted(field_layout(searched)), sorted(unique), collection.singleton


def _versions(stored: Stored) -> list[tuple[int, dict[str, Any]]]:
    """Each distinct version of an item's data, with its stages. An item in the bin has no draft to index."""
    item, live = stored.item, stored.live
    draft = item.data if item.deleted_at is None else None
    if live and live.data == draft:
        versions = [(DRAFT | LIVE, live.data), (SCHEDULED, item.scheduled_data)]
    else:
        versions = [(DRAFT, draft), (LIVE, live and live.data), (SCHEDULED, item.scheduled_data)]
    return [(stages, data) for stages, data in versions if data is not None]


def _keys(schema: Schema, collection: CollectionSchema, item_id: str, data: dict[str, Any]) -> Iterator[Key]:
    if collection.singleton:
        yield keys.singleton(collection), "", item_id
    for field in collection.fields.values():
        if field.keyed:
            for locale in schema.locales_of(field):
                prefix, value = keys.empty(collection, field, locale), schema.value(field, data, locale)
                for one in (value or ()) if field.many else (value,):
                    yield keys.value(prefix, field, one), "" if field.unique and one is not None else item_id, item_id
        elif field.type in walking.HOLDS_REFERENCES:
            for _, target in walking.references(schema, field, data):
                yield keys.reference(collection, field, target), item_id, item_id


def search_locales(schema: Schema, field: Field) -> list[str]:
    """Blocks may hold localized fields of their own."""
    return list(schema.locales) if field.type in NESTED_TYPES else schema.locales_of(field)


def _words(schema: Schema, collection: CollectionSchema, data: dict[str, Any]) -> str:
    parts = []
    for field in collection.search_fields:
        for locale in search_locales(schema, field) if field.name in data else ():
            text = " ".join(
                richtext.plain_text(value) if holder.type == "richtext" else value
                for holder, value in walking.leaves(schema, field, data, locale)
                if holder.type in TEXT_TYPES or holder is field
            )
            if terms := words.terms(text, to_index=True):
                scope = words.scope(collection.id, field.name, locale)
                parts.append(scope + f" {scope}".join(terms))
    joined = " ".join(sorted(parts, key=len))
    return joined if len(joined) * 4 < _MAX_WORD_BYTES else joined.encode()[:_MAX_WORD_BYTES].decode(errors="ignore")


def sync(
    schema: Schema, collection: CollectionSchema, batch: Sequence[Stored], new: frozenset[str] = frozenset()
) -> None:
    """Writes only the rows that differ. `new` names items known to have none yet."""
    wanted_keys: dict[Key, int] = defaultdict(int)
    wanted_words: dict[tuple[str, str], int] = defaultdict(int)
    for stored in batch:
        item_id = stored.item.id
        for stages, data in _versions(stored):
            for key in _keys(schema, collection, item_id, data):
                wanted_keys[key] |= stages
            if stages != SCHEDULED and (text := _words(schema, collection, data)):
                wanted_words[item_id, text] |= stages
    known = [stored.item.id for stored in batch if stored.item.id not in new]
    _replace(known, wanted_keys, wanted_words)


def _replace(known: list[str], wanted_keys: dict[Key, int], wanted_words: dict[tuple[str, str], int]) -> None:
    held = sql.run(_HELD, [known]) if known else []
    _sync_keys({(key, tie, item_id): stages for item_id, stages, key, tie, _, _ in held if key}, wanted_keys)
    _sync_words({(item_id, digest): (row, stages) for item_id, stages, _, _, digest, row in held if row}, wanted_words)


def _sync_keys(held: dict[Key, int], wanted: dict[Key, int]) -> None:
    sql.run_many("DELETE FROM cms_indexkey WHERE key = $1 AND tie = $2", [key[:2] for key in held if key not in wanted])
    sql.run_many(
        "UPDATE cms_indexkey SET stages = $3 WHERE key = $1 AND tie = $2",
        [(*key[:2], stages) for key, stages in wanted.items() if held.get(key, stages) != stages],
    )
    if not (missing := [(*key, stages) for key, stages in wanted.items() if key not in held]):
        return
    try:
        with transaction.atomic():
            sql.insert("cms_indexkey", _KEY_COLUMNS, missing)
    except IntegrityError:
        unique = [(key, item_id) for key, tie, item_id, _ in missing if not tie]
        statement = f"SELECT key FROM cms_indexkey WHERE tie = '' AND key {sql.among('$1')}"
        taken = {key for (key,) in sql.run(statement, [[key for key, _ in unique]])}
        for key, item_id in unique:
            if key in taken:
                raise Duplicate(key, item_id) from None
            taken.add(key)
        raise Duplicate(*unique[0]) from None


def _sync_words(held: dict[tuple[str, int], tuple[int, int]], wanted: dict[tuple[str, str], int]) -> None:
    missing, restaged = [], []
    for (item_id, text), stages in wanted.items():
        digest = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
        if (row := held.pop((item_id, digest), None)) is None:
            missing.append((item_id, stages, digest, text))
        elif row[1] != stages:
            restaged.append((row[0], stages))
    outdated = [[row[0] for row in held.values()]]
    with sql.in_one_trip():
        sql.run_many(f"DELETE FROM cms_searchtext WHERE id {sql.among('$1')}", [outdated] if held else [])
        sql.run_many("UPDATE cms_searchtext SET stages = $2 WHERE id = $1", restaged)
        sql.insert("cms_searchtext", ("item_id", "stages", "digest", "words"), missing)


def clashes(
    schema: Schema, collection: CollectionSchema, versions: Sequence[tuple[str, dict[str, Any]]]
) -> list[Duplicate]:
    """The unique values in `versions`, each an item's id and data, that another item holds or also asks for."""
    wanted = [
        (key, item) for item, data in versions for key, tie, _ in _keys(schema, collection, item, data) if not tie
    ]
    statement = f"SELECT key, item_id FROM cms_indexkey WHERE tie = '' AND key {sql.among('$1')}"
    holders = {row[0]: row[1] for row in sql.run(statement, [[key for key, _ in wanted]])}
    return [Duplicate(key, item) for key, item in wanted if holders.setdefault(key, item) != item]


def forget(ids: list[str]) -> None:
    _replace(ids, {}, {})


def rebuild(schema: Schema, collection: CollectionSchema) -> None:
    count = 0
    for batch in rows.in_batches(collection.id):
        try:
            sync(schema, collection, batch)
        except Duplicate as duplicate:
            [stored] = [each for each in batch if each.item.id == duplicate.item_id]
            title = schema.title(collection, stored.item.data)
            raise Conflict(
                f"The existing content does not allow this. “{title}”: {duplicate.errors[0]['message']}"
            ) from None
        count += len(batch)
    if count > rows.BATCH:
        rows.refresh_statistics()
