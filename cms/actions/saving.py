"""Creating, editing, publishing and scheduling items and pages: one action, so that any mix is all or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from typing import Any

from caching import changes
from caching.problems import Invalid, NotFound, Problem, raise_together
from cms.access.actors import Actor
from cms.actions import audit
from cms.actions.guards import GuardedBatch, require_revision
from cms.content import history, rows, timetable
from cms.content.index import Duplicate
from cms.content.rows import Stored
from cms.models import AuditEntry, Revision
from cms.schema import refit, values


class Keep(Enum):
    KEEP = "keep"


KEEP = Keep.KEEP


@dataclass(slots=True)
class Edit:
    # Without an id, the item is created.
    id: str | None = None
    # Merged into the draft.
    data: Any = None
    # Goes live now, or at `publish_at` if that lies ahead.
    publish: bool = False
    publish_at: datetime | Keep | None = KEEP
    unpublish_at: datetime | Keep | None = KEEP
    if_revision: int | None = None
    # Lets a draft lack required fields or break constraints. Publishing always checks them.
    incomplete: bool = False
    autosave: bool = False
    # Makes an earlier revision the draft.
    revert_to: int | None = None
    # With `publish`: stored data from an earlier time goes live now. The draft and the schedule stay as they are.
    publish_data: dict[str, Any] | None = None
    # Where `data` is in the caller's input, for the paths of errors.
    path: str = ""

    @property
    def changes_draft(self) -> bool:
        return self.id is None or bool(self.data) or self.revert_to is not None

    @property
    def changes_live(self) -> bool:
        return self.publish or self.publish_at is not KEEP or self.unpublish_at is not KEEP


def save(actor: Actor, collection: str, edits: Sequence[Edit]) -> list[Stored]:
    with changes.transaction():
        batch = GuardedBatch(actor, collection, [edit.id for edit in edits if edit.id is not None])
        edits = [_without_repeated_schedule(edit, batch.stored.get(edit.id or "")) for edit in edits]
        batch.require("update", [e.id for e in edits if e.id is not None and (e.changes_draft or not e.changes_live)])
        batch.require("publish", [edit.id for edit in edits if edit.id is not None and edit.changes_live])
        done: dict[str, list[Stored]] = defaultdict(list)
        results, problems = [], []
        for edit in edits:
            results.append(stored := batch.create() if edit.id is None else batch.stored[edit.id])
            try:
                for verb in _apply(batch, stored, edit):
                    done[verb].append(stored)
            except Problem as problem:
                problems.append(problem)
        raise_together(problems)
        batch.require_references()
        lines = [line for verb, items in done.items() for line in _audit_lines(batch, verb, items)]
        try:
            batch.write(audit_lines=lines)
        except Duplicate as duplicate:
            paths = {stored.item.id: edit.path for stored, edit in zip(results, edits, strict=True)}
            raise duplicate.under(paths[duplicate.item_id]) from None
        pairs = list(zip(edits, (stored.item.id for stored in results), strict=True))
        batch.require_still("create", [key for edit, key in pairs if edit.id is None])
        batch.require_still("update", [key for edit, key in pairs if edit.id is not None and edit.changes_draft])
        batch.require_still("publish", [key for edit, key in pairs if edit.changes_live])
        if scheduled := done.get("schedule"):
            history.keep_current([stored.item.id for stored in scheduled])
        return results


def _without_repeated_schedule(edit: Edit, stored: Stored | None) -> Edit:
    """A draft that is sent back with the schedule that it came with needs no right to publish."""
    if edit.publish or not (edit.changes_draft and edit.changes_live):
        return edit
    publish_at, unpublish_at = (stored.item.publish_at, stored.item.unpublish_at) if stored else (None, None)
    repeated = edit.publish_at in (KEEP, publish_at) and edit.unpublish_at in (KEEP, unpublish_at)
    return replace(edit, publish_at=KEEP, unpublish_at=KEEP) if repeated else edit


def log(batch: GuardedBatch, verb: str, items: Sequence[Stored]) -> None:
    rows.insert(_audit_lines(batch, verb, items))


def _audit_lines(batch: GuardedBatch, verb: str, items: Sequence[Stored]) -> list[AuditEntry]:
    named = [(stored.item.id, batch.schema.title(batch.collection, stored.item.data)) for stored in items]
    return audit.lines_for(batch.actor, verb, named, batch.collection.name)


def _apply(batch: GuardedBatch, stored: Stored, edit: Edit) -> list[str]:
    """Gives the verbs that had an effect."""
    item = stored.item
    require_revision(stored, edit.if_revision)
    verbs = []
    try:
        if edit.revert_to is not None and batch.set_draft(
            stored, _reverted(batch, stored, edit.revert_to), Revision.Kind.REVERTED
        ):
            verbs.append("revert")
        if edit.id is None or edit.data is not None:
            kind = Revision.Kind.AUTOSAVED if edit.autosave else Revision.Kind.SAVED
            if batch.set_draft(stored, _edited(batch, stored, edit), kind) and not (edit.autosave and edit.id):
                verbs.append("create" if edit.id is None else "update")
        data = item.data if edit.publish_data is None else edit.publish_data
        if edit.publish:
            batch.require_publishable(stored, data)
    except Problem as problem:
        raise problem.under(edit.path) from None
    if edit.publish_data is not None:
        return [*verbs, "publish"] if batch.set_live(stored, data) else verbs
    return verbs + _release(batch, stored, edit, data) if edit.changes_live else verbs


def _edited(batch: GuardedBatch, stored: Stored, edit: Edit) -> dict[str, Any]:
    fields, given, creating = batch.collection.fields, {} if edit.data is None else edit.data, edit.id is None
    if creating or given:
        batch.require_fields("create" if creating else "update", given if isinstance(given, dict) else ())
    data = values.merge(
        batch.schema, fields, stored.item.data, values.with_defaults(fields, given) if creating else given
    )
    if not (edit.incomplete or edit.publish):
        batch.require_complete(data, None if creating else given)
    batch.note_references(stored.item.data, data, edit.path)
    return data


def _revision(batch: GuardedBatch, stored: Stored, number: int) -> dict[str, Any]:
    revision = Revision.objects.filter(item=stored.item.id, number=number).first()
    if revision is None:
        raise NotFound(f"There is no revision {number}.")
    return refit.fitted(batch.schema, batch.collection.name, revision.data)


def _reverted(batch: GuardedBatch, stored: Stored, number: int) -> dict[str, Any]:
    """Fields that the actor may not update stay as they are."""
    rule = batch.actor.rights.require(batch.collection.name, "update")
    kept = {name: value for name, value in stored.item.data.items() if not rule.allows(name)}
    return kept | {name: value for name, value in _revision(batch, stored, number).items() if rule.allows(name)}


def _release(batch: GuardedBatch, stored: Stored, edit: Edit, data: dict[str, Any]) -> list[str]:
    item = stored.item
    batch.actor.rights.require(batch.collection.name, "publish")
    publish_at = item.publish_at if edit.publish_at is KEEP else edit.publish_at
    unpublish_at = item.unpublish_at if edit.unpublish_at is KEEP else edit.unpublish_at
    if edit.publish and publish_at and publish_at <= batch.now:
        publish_at = None
    if edit.publish and edit.unpublish_at is KEEP and unpublish_at and unpublish_at <= batch.now:
        unpublish_at = None
    beside_data = edit.path.removesuffix("data")
    timetable.check_times(batch.now, publish_at, unpublish_at, beside_data)
    if not edit.publish and publish_at not in (None, item.publish_at):
        raise Invalid("A draft cannot be scheduled without publishing it.", f"{beside_data}publishAt")
    scheduled = None if publish_at is None else data if edit.publish else item.scheduled_data
    rescheduled = batch.set_schedule(stored, publish_at, scheduled, unpublish_at)
    # Publishing now clears a schedule in passing, which is no event of its own.
    verbs = ["schedule"] if rescheduled and (publish_at or unpublish_at or not edit.publish) else []
    return [*verbs, "publish"] if edit.publish and publish_at is None and batch.set_live(stored, data) else verbs


def publish(actor: Actor, collection: str, ids: Sequence[str]) -> list[Stored]:
    """Makes the drafts live now, in place of any schedule to publish them."""
    return save(actor, collection, [Edit(key, publish=True, publish_at=None) for key in ids])


def revert(actor: Actor, collection: str, item_id: str, revision: int) -> Stored:
    return save(actor, collection, [Edit(item_id, revert_to=revision)])[0]
