"""Creating, changing and deleting collections and block types."""

from dataclasses import replace
from typing import Any

from caching import changes
from caching.problems import Conflict, Forbidden, Invalid, NotFound
from cms.access.actors import Actor
from cms.access.rights import Rule
from cms.actions import audit, roles
from cms.actions.removing import erase_rows
from cms.actions.reshaping import Effect, NeedsConfirmation, renames_in, require_nothing_breaks, reshape
from cms.content import timetable
from cms.models import BlockType, Collection, Item
from cms.schema import catalog, definitions
from cms.schema.catalog import BlockSchema, CollectionSchema, Schema
from cms.schema.fields import PAGES, Field
from cms.validation import validated


def definition_of(row: Collection | BlockType) -> dict[str, Any]:
    """The stored definition, in the shape that the save actions take."""
    common = {"name": row.name, "label": row.label, "fields": row.fields}
    if isinstance(row, BlockType):
        return common
    return common | {"public": row.public, "singleton": row.singleton, "urlPattern": row.url_pattern}


def _begin(actor: Actor) -> Schema:
    actor.rights.require_manage("schema")
    return catalog.for_changing(actor.site)


def stored_collection(site: str, name: str) -> Collection:
    if (row := Collection.objects.filter(site=site, name=name).exclude(name=PAGES).first()) is None:
        raise NotFound(f"There is no collection {name}.")
    return row


def stored_block_type(site: str, name: str) -> BlockType:
    if (row := BlockType.objects.filter(site=site, name=name).first()) is None:
        raise NotFound(f"There is no block type {name}.")
    return row


def _merged(row: Collection | BlockType, given: Any, taken: Any, shape: Any) -> dict[str, Any]:
    definition = validated(shape, definition_of(row) | given if row.pk and isinstance(given, dict) else given)
    if row.pk and definition["name"] != row.name:
        raise Invalid("The name is part of URLs and stored content, and cannot change. Change the label.", "name")
    if not row.pk and definition["name"] in taken:
        raise Conflict(f"{definition['name']} exists already.", "name")
    row.name, row.label = definition["name"], definition.get("label", "")
    return definition


def save_collection(
    actor: Actor, given: Any, name: str = "", *, confirm: bool = False, dry_run: bool = False
) -> tuple[Collection, list[Effect]]:
    """Creates a collection, or changes the one named. A change that touches existing values needs `confirm`."""
    with changes.transaction():
        before = _begin(actor)
        row = stored_collection(actor.site, name) if name else Collection(site_id=actor.site)
        definition = _merged(row, given, before.collections, definitions.CollectionDefinition)
        old = before.collections[name].fields if name else {}
        renames = renames_in(definition["fields"], old)
        row.fields = definitions.stored_fields(before, definition["fields"], collection=row.name)
        if name and definition.get("public") and not row.public and actor.rights.rule(name, "read") != Rule():
            raise Forbidden("Only those who may read all of a collection can make it public.", "public")
        row.public, row.singleton = definition.get("public", False), definition.get("singleton", False)
        row.url_pattern = definition.get("urlPattern", "")
        collection = CollectionSchema.of(row)
        definitions.check_url_pattern(row.url_pattern, set(collection.fields), "urlPattern")

        def commit() -> None:
            row.save()
            roles.follow_fields(
                actor.site, row.name, {n: renames.get(n, n if n in collection.fields else None) for n in old}
            )
            audit.record(
                actor, "update collection" if name else "create collection", [(row.name, collection.label)], row.name
            )

        after = replace(before, collections=before.collections | {row.name: collection})
        return row, reshape(before, after, {row.name: renames}, commit, confirm=confirm, dry_run=dry_run)


def _fields_elsewhere(schema: Schema, but: object) -> list[tuple[str, Field]]:
    owners: list[CollectionSchema | BlockSchema] = [*schema.collections.values(), *schema.blocks.values()]
    return [
        (f"{owner.name}.{name}", field) for owner in owners if owner is not but for name, field in owner.fields.items()
    ]


def delete_collection(actor: Actor, name: str, *, confirm: bool = False) -> None:
    """With `confirm`, its items go too, history and all."""
    with changes.transaction():
        before = _begin(actor)
        row = stored_collection(actor.site, name)
        if users := [
            path for path, field in _fields_elsewhere(before, before.collections[name]) if field.collection == name
        ]:
            raise Conflict(f"These fields point at {name}: {', '.join(users)}. Remove them first.")
        remaining = {key: each for key, each in before.collections.items() if key != name}
        require_nothing_breaks(before, replace(before, collections=remaining))
        if not confirm and (count := Item.objects.filter(collection=row).count()):
            raise NeedsConfirmation([Effect(name, "erased", count)])
        erase_rows("collection_id = $1", row.pk)
        row.delete()
        roles.forget_collection(actor.site, name)
        timetable.record_change(actor.site)
        audit.record(actor, "delete collection", [(name, str(row))], name)


def save_block_type(
    actor: Actor, given: Any, name: str = "", *, confirm: bool = False, dry_run: bool = False
) -> tuple[BlockType, list[Effect]]:
    with changes.transaction():
        before = _begin(actor)
        row = stored_block_type(actor.site, name) if name else BlockType(site_id=actor.site)
        definition = _merged(row, given, before.blocks, definitions.BlockTypeDefinition)
        renames = {f"block:{row.name}": renames_in(definition["fields"], before.blocks[name].fields if name else {})}
        row.fields = definitions.stored_fields(before, definition["fields"], block=row.name)

        def commit() -> None:
            row.save()
            audit.record(actor, "update block type" if name else "create block type", [(row.name, str(row))])

        after = replace(before, blocks=before.blocks | {row.name: BlockSchema.of(row)})
        return row, reshape(before, after, renames, commit, confirm=confirm, dry_run=dry_run)


def delete_block_type(actor: Actor, name: str, *, confirm: bool = False) -> None:
    """With `confirm`, its blocks and sections are removed from content."""
    with changes.transaction():
        before = _begin(actor)
        row = stored_block_type(actor.site, name)
        if users := [
            path for path, field in _fields_elsewhere(before, before.blocks[name]) if name in field.components
        ]:
            raise Conflict(f"These fields offer {name}: {', '.join(users)}. Change them first.")

        def commit() -> None:
            row.delete()
            audit.record(actor, "delete block type", [(name, str(row))])

        after = replace(before, blocks={key: each for key, each in before.blocks.items() if key != name})
        reshape(before, after, {}, commit, confirm=confirm, dry_run=False)
