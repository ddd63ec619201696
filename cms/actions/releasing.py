"""Publishing, scheduling, unpublishing and rolling back a release: each one transaction, and so one version."""

import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from caching import changes, sql
from caching.problems import Conflict, Invalid, Problem, raise_together
from cms.access.actors import Actor
from cms.actions import audit, removing, saving
from cms.actions.saving import KEEP, Edit, Keep
from cms.content import history, timetable
from cms.content.rows import same
from cms.models import Release, ReleaseEntry
from cms.releases import checks
from cms.releases.members import Member, by_collection, members_of, split_path, stored_release
from cms.schema import catalog

logger = logging.getLogger(__name__)
Status = Release.Status
# What a rollback may do about entries that were published or unpublished after the release.
ON_CONFLICT = ("refuse", "keep", "overwrite")
_NO_ENTRIES = "The release has no entries."


def locked(actor: Actor, release_id: str) -> Release:
    catalog.for_writing(actor.site)
    return stored_release(actor, release_id, lock=True)


def log(actor: Actor, verb: str, release: Release) -> None:
    audit.record(actor, f"{verb} release", [(release.pk, release.name)])


def _conclude(actor: Actor, verb: str, release: Release, status: str) -> None:
    release.status, release.publish_at = status, None
    if status != Status.PUBLISHED:
        release.unpublish_at = None
    if status != Status.FAILED:
        release.failure = ""
    release.save()
    log(actor, verb, release)


def _store(members: Sequence[Member]) -> None:
    entries = [member.entry for member in members]
    # Replacing the rows is many times quicker than the ORM's bulk update.
    ReleaseEntry.objects.filter(pk__in=[entry.pk for entry in entries]).delete()
    ReleaseEntry.objects.bulk_create(entries)


def _follow_drafts(members: Sequence[Member]) -> None:
    for member in members:
        member.entry.data = member.entry.revision = member.entry.previous = None
        member.entry.failure = []


def pin(members: Sequence[Member]) -> None:
    """Fixes the drafts as what will go live."""
    _follow_drafts(members)
    checks.require_ready(members)
    for member in members:
        member.entry.data, member.entry.revision = member.stored.item.data, member.stored.item.revision
    history.keep_current([member.id for member in members])
    _store(members)


def _require_entries(members: Sequence[Member]) -> None:
    if not members:
        raise Invalid(_NO_ENTRIES)


def _save(actor: Actor, edits: Sequence[tuple[Member, Edit]]) -> None:
    by_id = {member.id: edit for member, edit in edits}
    for name, ids in by_collection((member.collection, member.id) for member, _ in edits).items():
        saving.save(actor, name, [by_id[key] for key in ids])


def _take_down(actor: Actor, members: Sequence[Member]) -> None:
    for name, ids in by_collection((m.collection, m.id) for m in members if m.live is not None).items():
        removing.unpublish(actor, name, ids, keep_schedules=True)


def _go_live(actor: Actor, release: Release, members: Sequence[Member]) -> None:
    _require_entries(members)
    checks.require_ready(members)
    edits = []
    for member in members:
        entry = member.entry
        if entry.data is None:
            # The newest draft, which takes the place of the entry's own schedule as any publishing by hand does.
            entry.revision, edit = member.stored.item.revision, Edit(member.id, publish=True, publish_at=None)
        else:
            edit = Edit(member.id, publish=True, publish_data=member.data)
        entry.data, entry.previous, edit.path = member.data, member.live, member.path
        edits.append((member, edit))
    _save(actor, edits)
    _store(members)
    release.published_at = timezone.now()
    _conclude(actor, "publish", release, Status.PUBLISHED)


def set_times(
    actor: Actor, release: Release, publish_at: datetime | None, unpublish_at: datetime | None, *, afresh: bool = False
) -> None:
    """Schedules, moves or cancels. A time that has passed publishes now.

    A release that is scheduled already keeps its revisions, unless `afresh`.
    """
    members, now = members_of(actor, release, lock=True), timezone.now()
    checks.require_authority(members)
    timetable.check_times(now, publish_at, unpublish_at)
    pinned = release.status == Status.SCHEDULED and not afresh
    release.unpublish_at = unpublish_at
    if release.status == Status.PUBLISHED:
        if publish_at and publish_at > now:
            raise Conflict("The release is live already.", "publishAt")
        changes.vouch(actor.site)
    elif publish_at is None:
        if release.status == Status.SCHEDULED:
            _follow_drafts(members)
            _store(members)
            release.status, release.publish_at = Status.DRAFT, None
    elif publish_at <= now:
        if not pinned:
            _follow_drafts(members)
        _go_live(actor, release, members)
    else:
        _require_entries(members)
        if not pinned:
            pin(members)
        release.status, release.publish_at, release.failure = Status.SCHEDULED, publish_at, ""
        log(actor, "schedule", release)
    release.save()


def publish(
    actor: Actor, release_id: str, publish_at: datetime | None = None, unpublish_at: datetime | Keep | None = KEEP
) -> Release:
    """Makes the entries' drafts live now, or at `publish_at`. A release that is live already stays as it is."""
    with changes.transaction():
        release, now = locked(actor, release_id), timezone.now()
        if unpublish_at is KEEP:
            unpublish_at = release.unpublish_at if release.unpublish_at and release.unpublish_at > now else None
        set_times(actor, release, publish_at or now, unpublish_at, afresh=True)
        return release


def unpublish(actor: Actor, release_id: str) -> Release:
    """Takes the entries of a live release out of delivery, or cancels the schedule of one that is not live yet."""
    with changes.transaction():
        release = locked(actor, release_id)
        if release.status != Status.PUBLISHED:
            set_times(actor, release, None, None)
            log(actor, "unschedule", release)
            return release
        members = members_of(actor, release, lock=True)
        checks.require_authority(members)
        _take_down(actor, members)
        _conclude(actor, "unpublish", release, Status.UNPUBLISHED)
        return release


def roll_back(actor: Actor, release_id: str, on_conflict: str = "refuse") -> Release:
    """Puts back what was live before the release. Drafts, schedules and the bin stay as they are."""
    with changes.transaction():
        release = locked(actor, release_id)
        members = members_of(actor, release, lock=True)
        checks.require_authority(members)
        if release.status not in (Status.PUBLISHED, Status.UNPUBLISHED):
            raise Conflict("The release has not gone live, or is rolled back already.")
        later = [member for member in members if member.moved_on(release)]
        if on_conflict == "refuse":
            message = "It was published or unpublished after the release. Choose whether to keep or overwrite that."
            raise_together([Conflict(message, member.path if member.visible else "") for member in later])
        kept = {member.id for member in later if on_conflict == "keep"}
        _restore(actor, release, [m for m in members if m.entry.data is not None and not m.binned and m.id not in kept])
        _follow_drafts(members)
        _store(members)
        _conclude(actor, "roll back", release, Status.ROLLED_BACK)
        return release


def _restore(actor: Actor, release: Release, members: Sequence[Member]) -> None:
    changed = [(member, member.before) for member in members if not same(member.left_by(release), member.before)]
    _take_down(actor, [member for member, before in changed if before is None])
    _save(
        actor,
        [
            (member, Edit(member.id, publish=True, publish_data=before, path=member.path if member.visible else ""))
            for member, before in changed
            if before is not None
        ],
    )


def carry_out(site: str, release_id: str, moment: datetime) -> None:
    """Does what the release has scheduled for `moment`, if it still has. What cannot be done marks it as failed."""
    actor = Actor.system(site, "schedule")
    with changes.transaction():
        catalog.for_writing(site)
        release = Release.objects.select_for_update().filter(pk=release_id).first()
        if release is None or release.due_at != moment:
            return
        try:
            with changes.transaction():
                if release.status == Status.SCHEDULED:
                    _go_live(actor, release, members_of(actor, release, lock=True))
                else:
                    unpublish(actor, release_id)
        except sql.UNREACHABLE:
            raise
        except Problem as problem:
            _fail(actor, release, problem.errors)
        except Exception:
            logger.exception("The release %s of %s could not be carried out.", release_id, site)
            _fail(actor, release, None)


def _fail(actor: Actor, release: Release, errors: list[dict[str, Any]] | None) -> None:
    release.refresh_from_db()
    entries = {entry.item_id: entry for entry in release.entries.all()}
    release.entries.update(data=None, revision=None, previous=None)
    for error in errors or ():
        item_id, path = split_path(error.get("path", ""))
        if entry := entries.get(item_id):
            entry.failure.append(
                {"code": error["code"], "message": error["message"]} | ({"path": path} if path else {})
            )
            entry.save(update_fields=["failure"])
    reason = "Some entries could not be published." if entries else _NO_ENTRIES
    release.failure = "Something went wrong on the server. Its log has the details." if errors is None else reason
    logger.warning("The release %s of %s failed, and nothing was changed.", release.pk, actor.site)
    _conclude(actor, "fail", release, Status.FAILED)
