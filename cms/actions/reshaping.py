"""What every schema change goes through: a report of its effect on content, then the move of that content."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import orjson

from caching import changes, sql, tags
from caching.problems import Conflict, Invalid, Problem, Unconfirmed
from cms.access.rights import EVERYTHING
from cms.actions.guards import check_source
from cms.actions.roles import check_permission
from cms.content import index, rows
from cms.content.rows import Stored, same
from cms.models import ReleaseEntry, Revision, Role
from cms.query.reading import Reader
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import NESTED_TYPES, PAGE_FIELDS, PAGES, Fields
from cms.schema.refit import Refit, storage_of
from cms.schema.walking import blocks_in

Renames = dict[str, dict[str, str]]
_WORDING = {
    "lost": "loses its value",
    "converted": "is converted",
    "renamed": "is renamed",
    "erased": "is erased for good",
}


@dataclass(frozen=True)
class Effect:
    field: str
    # A key of _WORDING. A lost value stays in the entry's revisions.
    change: str
    entries: int

    def __str__(self) -> str:
        return (
            f"{self.field} {_WORDING[self.change]} in {self.entries:,} {'entry' if self.entries == 1 else 'entries'}."
        )


class NeedsConfirmation(Unconfirmed):
    def __init__(self, effects: list[Effect]) -> None:
        super().__init__("This changes existing content, so it must be confirmed.")
        self.errors += [{"code": self.code, "message": str(effect), "path": effect.field} for effect in effects]
        self.effects = effects


def renames_in(definitions: list[dict[str, Any]], old: Fields) -> dict[str, str]:
    renames: dict[str, str] = {}
    for n, definition in enumerate(definitions):
        if (former := definition.get("renamedFrom")) and former != definition["name"]:
            if former not in old or former in renames:
                raise Invalid("Must name a field that exists now, and only once.", f"fields.{n}.renamedFrom")
            renames[former] = definition["name"]
    return renames


def _keeps(old: Fields, new: Fields) -> bool:
    return all(name in new and storage_of(field) == storage_of(new[name]) for name, field in old.items())


def _affected(before: Schema, after: Schema, renames: Renames) -> Iterator[CollectionSchema]:
    same_locales = before.locales.keys() <= after.locales.keys()
    same_blocks = before.blocks.keys() == after.blocks.keys() and all(
        _keeps(block.fields, after.blocks[name].fields) and not renames.get(f"block:{name}")
        for name, block in before.blocks.items()
    )
    for name in before.collections.keys() & after.collections.keys():
        fields = before.collections[name].fields
        nested = any(field.type in NESTED_TYPES for field in fields.values())
        localized = nested or any(field.localized for field in fields.values())
        moved = renames.get(name) or not _keeps(fields, after.collections[name].fields)
        if moved or (nested and not same_blocks) or (localized and not same_locales):
            yield after.collections[name]


def _refit(refit: Refit, collection: CollectionSchema, stored: Stored) -> bool:
    item, changed = stored.item, False
    for holder, attribute in ((item, "data"), (item, "scheduled_data"), (stored.live, "data")):
        if holder and (data := getattr(holder, attribute)) is not None:
            setattr(holder, attribute, fitted := refit.item(collection.name, data))
            changed |= not same(data, fitted)
    stored.settle_state()
    return changed


def _carry_over(
    refit: Refit, collection: CollectionSchema, counts: Counter[tuple[str, str]], *, confirm: bool, dry_run: bool
) -> None:
    for batch in rows.in_batches(collection.id):
        changed = []
        for stored in batch:
            refit.effects.clear()
            if _refit(refit, collection, stored):
                changed.append(stored)
                counts.update(refit.effects.keys())
        # After an effect that was not confirmed, everything will be rolled back, so only the counting goes on.
        if not dry_run and (confirm or not counts):
            rows.update([stored.item for stored in changed])
            rows.update([stored.live for stored in changed if stored.live])
            if any(refit.renames.values()):
                _rename_in_history(replace(refit, renames_only=True), collection, [stored.item.pk for stored in batch])


def _rename_in_history(refit: Refit, collection: CollectionSchema, ids: list[str]) -> None:
    history = rows.select(Revision, f"item_id {sql.among('$1')}", [ids])
    renamed = ((each, refit.item(collection.name, each.data)) for each in history)
    sql.run_many(
        "UPDATE cms_revision SET data = $3 WHERE item_id = $1 AND number = $2",
        [(each.item_id, each.number, orjson.dumps(data).decode()) for each, data in renamed if data != each.data],
    )
    for entry in ReleaseEntry.objects.filter(item__in=ids, data__isnull=False):
        entry.data, entry.previous = (
            held and refit.item(collection.name, held) for held in (entry.data, entry.previous)
        )
        entry.save(update_fields=["data", "previous"])


def _broken(schema: Schema) -> set[str]:
    """The row rules and page sections that would not work under a schema."""
    reader, broken = Reader(schema, EVERYTHING), set()

    def note(where: str, check: Callable[[Reader, dict[str, Any]], None], subject: dict[str, Any]) -> None:
        try:
            check(reader, subject)
        except Problem:
            broken.add(where)

    for role in Role.objects.filter(site=schema.site):
        for permission in role.permissions:
            if permission.get("filter") and permission["collection"] in schema.collections:
                note(f"a row rule of the role {role.name}", check_permission, permission | {"fields": None})
    pages = schema.collections[PAGES]
    for batch in rows.in_batches(pages.id):
        for stored in batch:
            versions = [stored.item.data, stored.item.scheduled_data, stored.live.data if stored.live else None]
            for data in filter(None, versions if stored.item.deleted_at is None else []):
                for section in blocks_in(PAGE_FIELDS["layoutConfig"], data.get("layoutConfig")):
                    if "source" in section:
                        note(
                            f"a section of the page “{schema.title(pages, stored.item.data)}”",
                            check_source,
                            section["source"],
                        )
    return broken


def require_nothing_breaks(before: Schema, after: Schema) -> None:
    if (broken := _broken(after)) and (newly := sorted(broken - _broken(before))):
        raise Conflict(f"This would break {' and '.join(newly[:5])}. Change that first.")


def _reuses_a_name(before: Schema, renames: Renames) -> bool:
    owners = {name: each.fields for name, each in before.collections.items()}
    owners |= {f"block:{name}": each.fields for name, each in before.blocks.items()}
    return any(name in owners[owner] for owner, moves in renames.items() for name in moves.values())


def reshape(
    before: Schema, after: Schema, renames: Renames, commit: Callable[[], None], *, confirm: bool, dry_run: bool
) -> list[Effect]:
    """Moves content from one schema to the next, and then calls `commit` to store the definitions."""
    affected = list(_affected(before, after, renames))
    if affected:
        require_nothing_breaks(before, after)
    counts: Counter[tuple[str, str]] = Counter()
    for collection in affected:
        _carry_over(Refit(after, before, renames), collection, counts, confirm=confirm, dry_run=dry_run)
    effects = [Effect(field, change, entries) for (field, change), entries in sorted(counts.items())]
    if dry_run:
        return effects
    if effects and not confirm:
        raise NeedsConfirmation(effects)
    commit()
    if _reuses_a_name(before, renames):
        # Values have moved, though the stored definitions, whose changes are announced, may look just as before.
        for collection in affected:
            event = changes.event_of("collection.changed", collection.name, public=collection.public)
            changes.record(after.site, [tags.collection(after.site, collection.name)], events=[event])
            index.rebuild(after, collection)
    return effects
