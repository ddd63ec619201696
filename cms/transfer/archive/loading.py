"""Creates a site from an archive, in one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

from django.db import IntegrityError

from caching import changes, shapes
from caching.problems import Conflict, Invalid, Problem
from cms.access.actors import Actor
from cms.actions import audit, sites
from cms.content import bulk, index, rows, timetable
from cms.content.rows import Stored
from cms.models import Item, LiveItem, Role, Site
from cms.schema import catalog, values
from cms.schema.catalog import CollectionSchema, Schema
from cms.transfer import schema_file
from cms.transfer.archive import layout
from cms.transfer.archive.identities import Identities
from cms.transfer.archive.layout import Part
from cms.transfer.archive.unpacking import Archive, Line, located
from cms.transfer.spool import DiskMap, Spool
from media import intake, keys
from media.models import Asset

_VERSIONS = ("data", "scheduledData", "liveData")
_POINTERS = {"entry": layout.ENTRIES, "release": layout.RELEASES}


@dataclass(frozen=True)
class Loaded:
    counts: dict[str, int]
    has_new_ids: bool


def _columns(part: Part, line: dict[str, Any], ids: Identities) -> dict[str, Any]:
    """The values for the columns of the part's own model."""
    own = {path: line[key] for key, path in part.keys.items() if "__" not in path}
    own.update((part.keys[key], ids.of(line[key])) for key in ("id", *_POINTERS) if key in line)
    own.update((part.keys[key], ids.principal(line[key])) for key in layout.PRINCIPALS if key in line)
    return own


def _batches(archive: Archive, part: Part, ids: Identities) -> Iterator[list[Line]]:
    """With new ids inside their data. What a line points at must be in the archive, and so cannot be another site's."""
    for batch in archive.batches(part):
        for key in part.keys.keys() & {*_VERSIONS, "previous"}:
            for (_, line), value in zip(batch, ids.inside([line[key] for _, line in batch]), strict=True):
                line[key] = value
        for key in part.keys.keys() & _POINTERS.keys():
            known = ids.known(_POINTERS[key], (line[key] for _, line in batch))
            for number, line in batch:
                if line[key] not in known or line.get("number", 0) > known[line[key]][1]:
                    raise Invalid(
                        f"The archive has no {key} {line[key]} that this fits.", f"{part.file}, line {number}"
                    )
                if key == "entry":
                    line["collection"] = known[line[key]][0]
        yield batch


def _receive_files(site: str, archive: Archive, ids: Identities, received: Spool[dict[str, Any]]) -> None:
    """Each file is checked as an upload would be. If the load fails later, it is deleted in time."""
    for batch in archive.batches(layout.ASSETS):
        for _, line in batch:
            with located(f"The asset {line['key']!r}"), archive.open(layout.file_of(line["id"])) as file:
                key = keys.checked(line["key"])
                facts = intake.receive(site, key, file, line["contentType"]).columns()
            received.add(_columns(layout.ASSETS, line, ids) | facts | {"site": site, "key": key})


def _create_site(actor: Actor, manifest: dict[str, Any], ids: Identities) -> Schema:
    sites.create_site(actor)
    with located(layout.MANIFEST):
        sites.update_site(actor, manifest["settings"])
        schema_file.apply(actor, manifest["schema"])
    # Not through the action, which would refuse a rule that has outlived the collection it was written for.
    Role.objects.filter(site=actor.site).exclude(name="admin").delete()
    Role.objects.bulk_create(
        Role(site_id=actor.site, **role) for role in ids.inside(manifest["roles"]) if role["name"] != "admin"
    )
    return catalog.current(actor.site)


def _without_defaults(schema: Schema) -> Schema:
    """A block's field that was emptied must stay empty."""
    blocks = {
        name: replace(block, fields={key: replace(field, default=None) for key, field in block.fields.items()})
        for name, block in schema.blocks.items()
    }
    return replace(schema, blocks=blocks)


def _entry(schema: Schema, line: dict[str, Any], ids: Identities) -> tuple[CollectionSchema, Stored]:
    collection = schema.collection(line["collection"])
    if len({line[key] is None for key in ("liveData", "liveUpdatedAt", "publishedAt")}) > 1:
        raise Invalid("A live version needs its data and both of its times.")
    if (line["publishAt"] is None) != (line["scheduledData"] is None):
        raise Invalid("A schedule needs both its time and its data.")
    is_published = rows.same(line["liveData"], line["data"])
    line |= values.each(
        ((key, line[key]) for key in _VERSIONS[: 2 if is_published else 3] if line[key] is not None),
        lambda _, data: values.merge(schema, collection.fields, {}, data),
    )
    stored = Stored(item := rows.new(Item, collection_id=collection.id, **_columns(layout.ENTRIES, line, ids)), None)
    if line["liveData"] is not None:
        stored.live = rows.new(
            LiveItem,
            item_id=item.pk,
            collection_id=collection.id,
            data=item.data if is_published else line["liveData"],
            created_by=item.created_by,
            created_at=item.created_at,
            updated_at=line["liveUpdatedAt"],
            published_at=line["publishedAt"],
        )
    stored.settle_state()
    return collection, stored


def _insert_entries(schema: Schema, batch: list[Line], ids: Identities) -> None:
    grouped: dict[CollectionSchema, list[Stored]] = {}
    for number, line in batch:
        try:
            collection, stored = _entry(schema, line, ids)
        except Problem:
            with located(f"{layout.ENTRIES.file}, line {number}"):
                raise
        grouped.setdefault(collection, []).append(stored)
    for collection, entries in grouped.items():
        rows.insert([stored.item for stored in entries])
        rows.insert([stored.live for stored in entries if stored.live])
        with located(f"{layout.ENTRIES.file}, collection {collection.name}"):
            index.sync(schema, collection, [each.versions for each in entries], {each.item.id for each in entries})


def _row(schema: Schema, part: Part, line: dict[str, Any], ids: Identities) -> Any:
    own = _columns(part, line, ids)
    if part is layout.REDIRECTS:
        own["collection_id"] = schema.collections[line["collection"]].id
    elif part is layout.RELEASES:
        own["site_id"] = schema.site
    return rows.new(part.model, **own)


def _fill(schema: Schema, archive: Archive, ids: Identities, received: Spool[dict[str, Any]]) -> None:
    """Creating the site and its collections has fired every tag that these rows could."""
    for assets in received.batches():
        Asset.objects.bulk_create(Asset(**columns) for columns in assets)
    for batch in _batches(archive, layout.ENTRIES, ids):
        _insert_entries(schema, batch, ids)
    for part in (layout.REVISIONS, layout.REDIRECTS, layout.RELEASES, layout.RELEASE_ENTRIES):
        for batch in _batches(archive, part, ids):
            rows.insert([_row(schema, part, line, ids) for _, line in batch])


def load(actor: Actor, file: IO[bytes]) -> Loaded:
    """Creates `actor.site`. As with any new site, the entry point decides who may."""
    if not shapes.SITE_ID.fullmatch(actor.site):
        raise Invalid("A site id is up to 64 lower-case letters, digits, dashes and underscores.")
    if Site.objects.filter(pk=actor.site).exists():
        raise Conflict(f"The site {actor.site} exists already. Load the archive under another id.")
    archive = Archive(file)
    with DiskMap() as held, Spool[dict[str, Any]]() as received:
        ids = Identities(archive, held)
        _receive_files(actor.site, archive, ids, received)
        with changes.transaction():
            try:
                _fill(_without_defaults(_create_site(actor, archive.manifest, ids)), archive, ids, received)
            except IntegrityError as error:
                raise Invalid(f"The archive holds something twice, or another load is under way: {error}") from None
            timetable.record_change(actor.site)
            audit.record(actor, "load site", [(actor.site, layout.described(archive.manifest["counts"]))])
            if archive.manifest["counts"][layout.ENTRIES.name] > rows.BATCH:
                bulk.refresh_statistics()
    return Loaded(archive.manifest["counts"], ids.are_new)
