"""Keeps the index tables in step with items: ordered and unique keys, references, and search words."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from hashlib import blake2b

from django.db import IntegrityError, transaction

from caching import sql
from caching.problems import Conflict
from cms.content import bulk, keys, rows, words
from cms.content.rows import Data, Versions
from cms.models.index import DRAFT, LIVE, SCHEDULED
from cms.schema import richtext, walking
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import NESTED_TYPES, TEXT_TYPES, Field

# PostgreSQL takes 1 MB of distinct words for a row.
_MAX_WORD_BYTES = 700_000
_HELD = (
    "SELECT item_id, stages, key, tie, NULL, NULL FROM cms_indexkey WHERE item_id {0} UNION ALL"
    " SELECT item_id, stages, NULL, NULL, digest, id FROM cms_searchtext WHERE item_id {0}"
)
_WORD_COLUMNS = ("item_id", "stages", "digest", "words")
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


def _staged(versions: Versions) -> list[tuple[int, Data]]:
    """Each distinct version of an item's data, with its stages. An item in the bin has no draft to index."""
    draft, live = None if versions.is_binned else versions.draft, versions.live
    staged = [(DRAFT | LIVE, live)] if live == draft else [(DRAFT, draft), (LIVE, live)]
    return [(stages, data) for stages, data in (*staged, (SCHEDULED, versions.scheduled)) if data is not None]


def _keys(schema: Schema, collection: CollectionSchema, item_id: str, data: Data) -> Iterator[Key]:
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


def _text(schema: Schema, field: Field, data: Data, locale: str) -> str:
    return " ".join(
        [
            richtext.plain_text(value) if holder.type == "richtext" else value
            for holder, value in walking.leaves(schema, field, data, locale)
            if holder.type in TEXT_TYPES or holder is field
        ]
    )


def _words(schema: Schema, collection: CollectionSchema, data: Data) -> str:
    parts = []
    for field in collection.search_fields:
        for locale in search_locales(schema, field) if field.name in data else ():
            if terms := words.terms(_text(schema, field, data, locale), to_index=True):
                scope = words.scope(collection.id, field.name, locale)
                parts.append(scope + f" {scope}".join(terms))
    joined = " ".join(sorted(parts, key=len))
    if len(joined) * 4 < _MAX_WORD_BYTES:
        return joined
    return f"{joined} ".encode()[:_MAX_WORD_BYTES].rpartition(b" ")[0].decode()


class Update:
    """Writes only the index rows that differ. `new` names items known to have none yet."""

    def __init__(
        self, schema: Schema, collection: CollectionSchema, batch: Sequence[Versions], new: Container[str] = ()
    ) -> None:
        self._schema, self._collection = schema, collection
        self._staged = {versions.id: _staged(versions) for versions in batch}
        known = [item_id for item_id in self._staged if item_id not in new]
        picked, parameter = rows.one_of(known)
        self._held = sql.run(_HELD.format(picked), [parameter]) if known else []

    def write_keys(self) -> None:
        """Not for use inside `sql.in_one_trip`: a unique key may pass from one item to another."""
        held = {(key, tie, item_id): stages for item_id, stages, key, tie, _, _ in self._held if key}
        wanted: dict[Key, int] = defaultdict(int)
        for item_id, staged in self._staged.items():
            for stages, data in staged:
                for key in _keys(self._schema, self._collection, item_id, data):
                    wanted[key] |= stages
        outdated = [key[:2] for key in held if key not in wanted]
        sql.run_many("DELETE FROM cms_indexkey WHERE key = $1 AND tie = $2", outdated)
        restaged = [(*key[:2], stages) for key, stages in wanted.items() if held.get(key, stages) != stages]
        sql.run_many("UPDATE cms_indexkey SET stages = $3 WHERE key = $1 AND tie = $2", restaged)
        if missing := [(*key, stages) for key, stages in wanted.items() if key not in held]:
            _insert_keys(missing)

    def write_words(self) -> None:
        held = {(item_id, digest): (row, stages) for item_id, stages, _, _, digest, row in self._held if row}
        restaged = []

        def missing() -> Iterator[sql.Row]:
            for item_id, text, stages in self._wanted_words():
                digest = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
                if (row := held.pop((item_id, digest), None)) is None:
                    yield item_id, stages, digest, text
                elif row[1] != stages:
                    restaged.append((row[0], stages))

        _insert_words(missing(), len(self._staged))
        sql.run_many("UPDATE cms_searchtext SET stages = $2 WHERE id = $1", restaged)
        if held:
            picked, outdated = rows.one_of([row for row, _ in held.values()])
            sql.run_many(f"DELETE FROM cms_searchtext WHERE id {picked}", [[outdated]])

    def _wanted_words(self) -> Iterator[tuple[str, str, int]]:
        for item_id, staged in self._staged.items():
            texts: dict[str, int] = {}
            for stages, data in staged:
                if stages != SCHEDULED and (text := _words(self._schema, self._collection, data)):
                    texts[text] = texts.get(text, 0) | stages
            for text, stages in texts.items():
                yield item_id, text, stages


def sync(schema: Schema, collection: CollectionSchema, batch: Sequence[Versions], new: Container[str] = ()) -> None:
    update = Update(schema, collection, batch, new)
    update.write_keys()
    update.write_words()


def _insert_words(missing: Iterator[sql.Row], items: int) -> None:
    if sql.POSTGRES and items >= sql.COPY_FROM_ROWS:
        binary = ((item_id, stages, digest, bulk.tsvector(text)) for item_id, stages, digest, text in missing)
        bulk.stream("cms_searchtext", _WORD_COLUMNS, ("text", "smallint", "bigint", "bytea"), binary)
    else:
        sql.insert("cms_searchtext", _WORD_COLUMNS, list(missing))


def _insert_keys(missing: list[tuple[str, str, str, int]]) -> None:
    unique = [(key, item_id) for key, tie, item_id, _ in missing if not tie]
    try:
        # Only a unique key can fail, and the savepoint lets us ask which.
        with transaction.atomic(savepoint=bool(unique)):
            sql.insert("cms_indexkey", _KEY_COLUMNS, missing)
    except IntegrityError:
        if not unique:
            raise
        # The holder may have let go of it meanwhile.
        raise next(iter(_duplicates(unique)), Duplicate(*unique[0])) from None


def _duplicates(wanted: list[tuple[str, str]]) -> list[Duplicate]:
    """`wanted` has unique keys, each with the item that asks for it."""
    statement = f"SELECT key, item_id FROM cms_indexkey WHERE tie = '' AND key {sql.among('$1')}"
    holders = {row[0]: row[1] for row in sql.run(statement, [[key for key, _ in wanted]])}
    return [Duplicate(key, item) for key, item in wanted if holders.setdefault(key, item) != item]


def clashes(schema: Schema, collection: CollectionSchema, versions: Sequence[tuple[str, Data]]) -> list[Duplicate]:
    """The unique values in `versions`, each an item's id and data, that another item holds or also asks for."""
    return _duplicates(
        [(key, item) for item, data in versions for key, tie, _ in _keys(schema, collection, item, data) if not tie]
    )


def forget(ids: list[str]) -> None:
    for table in ("cms_indexkey", "cms_searchtext") if ids else ():
        sql.run(f"DELETE FROM {table} WHERE item_id {sql.among('$1')}", [ids])
