"""A release as one caller sees it: each entry, what would stop it, and what has happened to it since."""

from dataclasses import dataclass
from typing import Any

from cms.access.actors import Actor
from cms.content.rows import same
from cms.models import Release
from cms.releases import checks
from cms.releases.members import Member, members_of
from cms.schema.catalog import CollectionSchema


@dataclass(frozen=True, slots=True)
class Line:
    collection: CollectionSchema
    id: str
    title: str
    # The revision that goes live, or went live.
    revision: int
    is_live: bool
    unchanged: bool
    binned: bool
    publishable: bool
    # Before going live: the draft was edited after it was scheduled. After: a rollback would undo a later change.
    moved_on: bool
    errors: list[dict[str, Any]]

    def worded(self, message: str, path: str) -> str:
        field = self.collection.fields.get(path.partition(".")[0])
        return f"{field.title}: {message}" if field else message

    @property
    def problems(self) -> list[str]:
        return [self.worded(error["message"], error.get("path", "")) for error in self.errors]


def _line(release: Release, member: Member, errors: list[dict[str, Any]]) -> Line:
    item, scheduled = member.stored.item, release.status == Release.Status.SCHEDULED
    return Line(
        member.batch.collection,
        member.id,
        member.title,
        member.entry.revision or item.revision,
        is_live=member.live is not None,
        unchanged=same(member.live, member.data),
        binned=member.binned,
        publishable=member.publishable,
        moved_on=not same(member.data, item.data) if scheduled else member.moved_on(release),
        errors=errors,
    )


def of(actor: Actor, release: Release) -> list[Line]:
    members = [member for member in members_of(actor, release) if member.visible]
    if release.status in (Release.Status.PUBLISHED, Release.Status.UNPUBLISHED):
        return [_line(release, member, []) for member in members]
    errors = checks.errors_of(members)
    return [_line(release, m, errors[m.id] or checks.shown(m, m.entry.failure)) for m in members]
