"""What every schema change goes through: a report of its effect on content, then the move of that content."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from caching import changes, tags
from caching.problems import Conflict, Invalid, Problem, Unconfirmed
from cms.access.rights import EVERYTHING
from cms.actions.guards import check_source
from cms.actions.roles import check_permission
from cms.content import bulk, reindexing, sweeping
from cms.content.rows import Data, Versions, same
from cms.models import ReleaseEntry, Role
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


def _steady_fields(before: Schema, after: Schema, renames: Renames, name: str) -> set[str]:
    """The fields of a collection whose stored values stay as they are."""
    same_locales = before.locales.keys() <= after.locales.keys()
    same_blocks = before.blocks.keys() == after.blocks.keys() and all(
        _keeps(block.fields, after.blocks[key].fields) and not renames.get(f"block:{key}")
        for key, block in before.blocks.items()
    )
    moves, new = renames.get(name, {}), after.collections[name].fields
    return {
        key
        for key, field in before.collections[name].fields.items()
        if _keeps({key: field}, new)
        and key not in (*moves, *moves.values())
        and (same_blocks or field.type not in NESTED_TYPES)
        and (same_locales or not (field.localized or field.type in NESTED_TYPES))
    }


@dataclass(frozen=True)
class _Move:
    """Carries the data of one collection over."""

    refit: Refit
    collection: CollectionSchema
    steady: set[str]

    def data(self, data: Data) -> Data:
        """Gives `data` itself if nothing in it changes."""
        moving = {name: value for name, value in data.items() if name not in self.steady}
        if same(moving, moved := self.refit.item(self.collection.name, moving)):
            return data
        return {name: value for name, value in data.items() if name in self.steady} | moved

    def versions(self, held: Versions) -> Versions | None:
        """`None` if nothing changes."""
        draft = self.data(held.draft)
        live = draft if held.live is held.draft else held.live and self.data(held.live)
        scheduled = held.scheduled and self.data(held.scheduled)
        if draft is held.draft and live is held.live and scheduled is held.scheduled:
            return None
        return Versions(held.id, draft, live, scheduled, held.is_binned)


def _moves(before: Schema, after: Schema, renames: Renames) -> Iterator[_Move]:
    for name in before.collections.keys() & after.collections.keys():
        if (steady := _steady_fields(before, after, renames, name)) != before.collections[name].fields.keys():
            yield _Move(Refit(after, before, renames), after.collections[name], steady)


def _carry_over(move: _Move, counts: Counter[tuple[str, str]], *, confirm: bool, dry_run: bool) -> None:
    def writing() -> bool:
        # After an effect that was not confirmed, everything will be rolled back, so only the counting goes on.
        return not dry_run and (confirm or not counts)

    effects = move.refit.effects
    history = replace(move, refit=replace(move.refit, renames_only=True))
    for batch in sweeping.items(move.collection.id):
        changed = []
        for held in batch:
            effects.clear()
            if moved := move.versions(held):
                changed.append(moved)
                counts.update(effects.keys())
        if writing():
            sweeping.rewrite(changed)
            if move.refit.touches_history:
                sweeping.rewrite_revisions([held.id for held in batch], history.data)
    if move.refit.touches_history and writing():
        _carry_over_releases(history)


def _carry_over_releases(history: _Move) -> None:
    entries = ReleaseEntry.objects.filter(item__collection=history.collection.id, data__isnull=False)
    for key in entries.values_list("pk", flat=True):
        entry = entries.get(pk=key)
        entry.data, entry.previous = (held and history.data(held) for held in (entry.data, entry.previous))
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
    for page in chain.from_iterable(sweeping.items(pages.id)):
        for data in filter(None, () if page.is_binned else (page.draft, page.scheduled, page.live)):
            for section in blocks_in(PAGE_FIELDS["layoutConfig"], data.get("layoutConfig")):
                if "source" in section:
                    note(f"a section of the page “{schema.title(pages, page.draft)}”", check_source, section["source"])
    return broken


def require_nothing_breaks(before: Schema, after: Schema) -> None:
    if (broken := _broken(after)) and (newly := sorted(broken - _broken(before))):
        raise Conflict(f"This would break {' and '.join(newly[:5])}. Change that first.")


def _reuses_a_name(before: Schema, renames: Renames) -> bool:
    return any(name in before.fields_by_owner[owner] for owner, moves in renames.items() for name in moves.values())


def reshape(
    before: Schema, after: Schema, renames: Renames, commit: Callable[[], None], *, confirm: bool, dry_run: bool
) -> list[Effect]:
    """Moves content from one schema to the next, and then calls `commit` to store the definitions."""
    if moves := list(_moves(before, after, renames)):
        require_nothing_breaks(before, after)
        bulk.compress_quickly()
    counts: Counter[tuple[str, str]] = Counter()
    for move in moves:
        _carry_over(move, counts, confirm=confirm, dry_run=dry_run)
    effects = [Effect(field, change, entries) for (field, change), entries in sorted(counts.items())]
    if dry_run:
        return effects
    if effects and not confirm:
        raise NeedsConfirmation(effects)
    commit()
    if _reuses_a_name(before, renames):
        # Values have moved, though the stored definitions, whose changes are announced, may look just as before.
        for collection in (move.collection for move in moves):
            event = changes.event_of("collection.changed", collection.name, public=collection.public)
            changes.record(after.site, [tags.collection(after.site, collection.name)], events=[event])
            reindexing.rebuild(after, collection)
    return effects
