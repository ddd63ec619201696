"""Moves the stored data of collections from one schema to the next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cms.content import sweeping
from cms.content.rows import Data, Versions, same
from cms.models import ReleaseEntry
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import NESTED_TYPES, Fields
from cms.schema.refit import Refit, storage_of

Renames = dict[str, dict[str, str]]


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
class Move:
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


def needed(before: Schema, after: Schema, renames: Renames) -> Iterator[Move]:
    for name in before.collections.keys() & after.collections.keys():
        if (steady := _steady_fields(before, after, renames, name)) != before.collections[name].fields.keys():
            yield Move(Refit(after, before, renames), after.collections[name], steady)


def carry_over(move: Move, counts: Counter[tuple[str, str]], *, confirm: bool, dry_run: bool) -> None:
    """Adds to `counts`, for each field and what happens to it, the entries where it does."""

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


def _carry_over_releases(history: Move) -> None:
    entries = ReleaseEntry.objects.filter(item__collection=history.collection.id, data__isnull=False)
    for key in entries.values_list("pk", flat=True):
        entry = entries.get(pk=key)
        entry.data, entry.previous = (held and history.data(held) for held in (entry.data, entry.previous))
        entry.save(update_fields=["data", "previous"])
