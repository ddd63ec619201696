"""Exports the entries of a collection that a caller may read, in a form that an import takes back."""

from collections.abc import Iterator
from typing import IO, Any

from caching import sql
from cms import assets
from cms.access.actors import Actor
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA
from cms.transfer import writers
from cms.transfer.entries import places
from cms.transfer.lookups import by_id, slug_field
from cms.transfer.naming import ID, STATUS


def _names(reader: Reader, target: str, ids: set[str]) -> dict[str, str]:
    """Slugs and keys, where they name one thing and the caller may see them."""
    if target == MEDIA:
        return {key: asset["key"] for key, asset in assets.deliverable(reader.schema.site, reader.rights, ids).items()}
    if (field := slug_field(reader, target)) is None or not field.unique:
        return {}
    found = by_id(reader, reader.schema.collections[target], ids)
    return {key: slug for key, row in found.items() if (slug := reader.schema.value(field, row.data))}


def _statuses(rows: list[Row]) -> dict[str, str]:
    ids = [row.id for row in rows if row.is_draft]
    return dict(sql.run(f"SELECT id, state FROM cms_item WHERE id {sql.among('$1')}", [ids])) if ids else {}


def _records(reader: Reader, collection: CollectionSchema) -> Iterator[dict[str, Any]]:
    fields = reader.readable_fields(collection)
    for rows in reader.every(collection):
        for field in fields.values():
            if field.target and (held := [place for row in rows for place in places(field, row.data)]):
                names = _names(reader, field.target, {holder[at] for holder, at in held})
                for holder, at in held:
                    holder[at] = names.get(holder[at], holder[at])
        statuses = _statuses(rows)
        for row in rows:
            yield {
                ID: row.id,
                **{name: row.data.get(name) for name in fields},
                STATUS: statuses.get(row.id, "published"),
            }


def export(actor: Actor, name: str, file: IO[bytes], kind: str, *, drafts: bool = True) -> int:
    """Gives the number of rows. With `drafts`, those that the caller may edit stand in for their live versions."""
    with sql.snapshot():
        reader = Reader(catalog.current(actor.site), actor.rights, drafts=drafts)
        collection = reader.collection(name)
        layout = writers.Layout(name, reader.readable_fields(collection), list(reader.schema.locales))
        return writers.WRITERS[kind](file, layout, _records(reader, collection))
