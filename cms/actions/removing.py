"""Unpublishing, the bin, and emptying it."""

from collections.abc import Sequence

from caching import changes, sql
from cms.access.actors import Actor
from cms.actions.guards import GuardedBatch, require_revision
from cms.actions.saving import log
from cms.content import usage
from cms.content.rows import Stored


def _take_down(batch: GuardedBatch, stored: Stored) -> bool:
    unscheduled = batch.set_schedule(stored, None, None, None)
    return batch.set_live(stored, None) or unscheduled


def unpublish(actor: Actor, collection: str, ids: Sequence[str], *, keep_schedules: bool = False) -> list[Stored]:
    """Takes items out of delivery, and by default cancels their schedules. Their drafts stay."""
    with changes.transaction():
        batch = GuardedBatch(actor, collection, ids)
        items = batch.require("publish", list(ids))
        changed = [
            each for each in items if (batch.set_live(each, None) if keep_schedules else _take_down(batch, each))
        ]
        batch.write()
        log(batch, "unpublish", changed)
        return items


def delete(
    actor: Actor, collection: str, ids: Sequence[str], *, confirm: bool = False, if_revision: int | None = None
) -> list[Stored]:
    """Moves items to the bin. Those that others point at need `confirm`; the pointers stay, and deliver as null."""
    with changes.transaction():
        batch = GuardedBatch(actor, collection, ids, lock="UPDATE")
        items = batch.require("delete", list(ids))
        batch.require("publish", [stored.item.pk for stored in items if stored.live or stored.item.publish_at])
        if not confirm:
            usage.require_unused(actor, batch.schema, ids)
        for stored in items:
            require_revision(stored, if_revision)
            _take_down(batch, stored)
            batch.set_binned(stored, True)
        batch.write(gone="deleted")
        log(batch, "delete", items)
        return items


def restore(actor: Actor, collection: str, ids: Sequence[str]) -> list[Stored]:
    """Brings items back from the bin, as drafts."""
    with changes.transaction():
        batch = GuardedBatch(actor, collection, ids)
        items = batch.require("delete", list(ids), binned=True)
        for stored in items:
            batch.set_binned(stored, False)
        batch.write()
        log(batch, "restore", items)
        return items


def erase(actor: Actor, collection: str, ids: Sequence[str]) -> None:
    """Removes items from the bin for good, with their history."""
    with changes.transaction():
        batch = GuardedBatch(actor, collection, ids, lock="UPDATE")
        log(batch, "erase", batch.require("delete", list(ids), binned=True))
        erase_rows(f"id {sql.among('$1')}", list(ids))


def erase_rows(condition: str, parameter: object) -> None:
    """Deletes the items that match, and all that belongs to them. The caller announces it."""
    for table in ("cms_indexkey", "cms_searchtext", "cms_revision", "cms_formerslug", "cms_releaseentry"):
        sql.run(f"DELETE FROM {table} WHERE item_id IN (SELECT id FROM cms_item WHERE {condition})", [parameter])
    for table in ("cms_liveitem", "cms_item"):
        sql.run(f"DELETE FROM {table} WHERE {condition}", [parameter])
