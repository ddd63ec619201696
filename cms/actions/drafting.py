"""Saving a form that was opened a while ago. What others have saved since is merged in, and never overwritten."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from caching import changes
from caching.problems import Conflict, Invalid, NotFound
from cms.access.actors import Actor
from cms.actions import saving
from cms.actions.guards import GuardedBatch
from cms.content.merging import Clash, Merge, Sides
from cms.content.rows import Stored
from cms.models import Revision
from cms.schema import values
from cms.schema.mapping import Mapper


@dataclass(frozen=True)
class Seen:
    """What the form started from. It brings the values along, as autosaves replace their revisions."""

    revision: int
    # The former value of each field that the edit changes.
    data: dict[str, Any]
    choices: Mapping[str, str] = field(default_factory=dict)


class Clashes(Conflict):
    def __init__(self, clashes: list[Clash]) -> None:
        super().__init__("Someone else has changed the same thing.")
        self.clashes = clashes


def save(actor: Actor, collection: str, edit: saving.Edit, seen: Seen) -> tuple[Stored, bool]:
    """Gives the entry, and whether it had changed since the form saw it."""
    with changes.transaction():
        moved = False
        if edit.id is not None:
            batch = GuardedBatch(actor, collection, [edit.id])
            if batch.reader.by_id(batch.collection, edit.id) is None:
                raise NotFound("This entry has been deleted. Restore it from the bin, then save again.")
            moved = batch.stored[edit.id].item.revision != seen.revision
            if moved and edit.data:
                [current] = batch.require("update", [edit.id])
                edit = replace(edit, data=_merged(batch, seen, edit.data, current.item.data))
        [stored] = saving.save(actor, collection, [edit])
        if not edit.autosave:
            # Otherwise the next autosave would replace what its author has just chosen to keep.
            latest = Revision.objects.filter(item=stored.item.pk, number=stored.item.revision)
            latest.filter(kind=Revision.Kind.AUTOSAVED).update(kind=Revision.Kind.SAVED)
        return stored, moved


def _merged(batch: GuardedBatch, seen: Seen, mine: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    readable = batch.reader.readable_fields(batch.collection)
    if unknown := mine.keys() - readable.keys():
        raise Invalid(f"There is no field {min(unknown)}.", min(unknown))
    fields = {name: readable[name] for name in mine}
    base, cleaned = (values.merge(batch.schema, fields, {}, side) for side in (seen.data, mine))
    merge = Merge(batch.schema, seen.choices)
    merged = merge.data(fields, Sides(base, cleaned, theirs))
    if merge.clashes:
        raise Clashes(merge.clashes)
    return Mapper(batch.schema).data(fields, merged)
