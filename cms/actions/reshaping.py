"""What every schema change goes through: a report of its effect on content, then the move of that content."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from caching import changes, tags
from caching.problems import Conflict, Invalid, Problem, Unconfirmed
from cms.access.rights import EVERYTHING
from cms.actions.guards import check_source
from cms.actions.roles import check_permission
from cms.content import moving, reindexing, sweeping
from cms.content.moving import Renames
from cms.models import Role
from cms.query.reading import Reader
from cms.schema.catalog import Schema
from cms.schema.fields import PAGE_FIELDS, PAGES, Fields
from cms.schema.walking import blocks_in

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


def _reuses_a_name(before: Schema, after: Schema, renames: Renames) -> bool:
    """Whether a renamed field takes the name of another, or another takes its former one."""
    return any(
        name in before.fields_by_owner[owner] or former in after.fields_by_owner[owner]
        for owner, moves in renames.items()
        for former, name in moves.items()
    )


def reshape(
    before: Schema, after: Schema, renames: Renames, commit: Callable[[], None], *, confirm: bool, dry_run: bool
) -> list[Effect]:
    """Moves content from one schema to the next, and then calls `commit` to store the definitions."""
    if moves := list(moving.needed(before, after, renames)):
        require_nothing_breaks(before, after)
    counts: Counter[tuple[str, str]] = Counter()
    for move in moves:
        moving.carry_over(move, counts, confirm=confirm, dry_run=dry_run)
    effects = [Effect(field, change, entries) for (field, change), entries in sorted(counts.items())]
    if dry_run:
        return effects
    if effects and not confirm:
        raise NeedsConfirmation(effects)
    commit()
    if _reuses_a_name(before, after, renames):
        # Values have moved, though the stored definitions, whose changes are announced, may look just as before.
        for collection in (move.collection for move in moves):
            event = changes.event_of("collection.changed", collection.name, public=collection.public)
            changes.record(after.site, [tags.collection(after.site, collection.name)], events=[event])
            reindexing.rebuild(after, collection)
    return effects
