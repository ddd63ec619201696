"""Putting releases together. What makes them go live, and undoes that, is in `releasing`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from rest_framework import serializers

from caching import changes, shapes
from caching.problems import Conflict, Forbidden, Invalid, raise_together
from cms.access.actors import Actor
from cms.actions import releasing
from cms.models import Item, Release, ReleaseEntry
from cms.releases import checks, members
from cms.releases.members import Target
from cms.schema.fields import PAGES
from cms.validation import Strict, named, validated

MAX_ENTRIES = 2000


class ItemAddress(Strict):
    collection = named(shapes.COLLECTION_NAME, "the name of a collection")
    id = serializers.CharField(max_length=64)


class ReleaseDefinition(Strict):
    name = serializers.CharField(max_length=200)
    items = ItemAddress(many=True, required=False, max_length=MAX_ENTRIES)  # type: ignore[call-arg]
    pages = serializers.ListField(child=serializers.CharField(max_length=64), required=False, max_length=MAX_ENTRIES)
    publishAt = serializers.DateTimeField(required=False, allow_null=True)
    unpublishAt = serializers.DateTimeField(required=False, allow_null=True)
    ignored = ("id", "status", "failure", "createdAt", "publishedAt", "entries", "problems")


def save_release(actor: Actor, given: Any, release_id: str = "") -> Release:
    """Creates a release, or changes the one named. `items` and `pages` replace the entries that the actor sees."""
    with changes.transaction():
        members.require_sees_releases(actor)
        release = releasing.locked(actor, release_id) if release_id else Release(site_id=actor.site)
        known = {"name": release.name} if release_id and isinstance(given, dict) else None
        asked = validated(ReleaseDefinition, known | given if known else given)
        if asked["name"] != release.name:
            _require_whole(actor, release)
            release.name = asked["name"]
            release.save()
        held = members.targets_of(actor, [release])[release.pk]
        wanted = _wanted(asked, held)
        _change_entries(actor, release, wanted, set(held) - wanted.keys())
        _change_times(
            actor, release, asked.get("publishAt", release.publish_at), asked.get("unpublishAt", release.unpublish_at)
        )
        releasing.log(actor, "update" if release_id else "create", release)
        return release


def change_entries(
    actor: Actor, release_id: str, *, add: Sequence[Target] = (), remove: Sequence[Target] = ()
) -> Release:
    with changes.transaction():
        release = releasing.locked(actor, release_id)
        _change_entries(actor, release, dict.fromkeys(add, ""), members.visible(actor, remove))
        releasing.log(actor, "update", release)
        return release


def delete_release(actor: Actor, release_id: str) -> None:
    """Its entries stay as they are, and its schedule is cancelled."""
    with changes.transaction():
        release = releasing.locked(actor, release_id)
        _require_whole(actor, release)
        releasing.log(actor, "delete", release)
        release.delete()


def _require_whole(actor: Actor, release: Release) -> None:
    found = members.members_of(actor, release)
    if release.status in (Release.Status.SCHEDULED, Release.Status.PUBLISHED):
        checks.require_authority(found)
    elif not all(member.visible for member in found):
        raise Forbidden("Your role may not change this release as a whole.")


def _wanted(asked: dict[str, Any], held: list[Target]) -> dict[Target, str]:
    """Each entry that the release should have, with its place in the caller's input."""
    kept = {target: "" for target in held if ("pages" if target[0] == PAGES else "items") not in asked}
    items = {(item["collection"], item["id"]): f"items.{n}" for n, item in enumerate(asked.get("items", ()))}
    return kept | items | {(PAGES, key): f"pages.{n}" for n, key in enumerate(asked.get("pages", ()))}


def _require_drafts(actor: Actor, targets: dict[Target, str]) -> None:
    items = Item.objects.filter(collection__site=actor.site, deleted_at=None)
    ids = [key for _, key in targets if shapes.ID.fullmatch(key)]
    seen = members.visible(actor, items.filter(pk__in=ids).values_list("collection__name", "pk"))
    raise_together(
        [
            Invalid(f"There is no entry {key} in {name.lstrip('_')} that your role may update or publish.", path)
            for (name, key), path in targets.items()
            if (name, key) not in seen
        ]
    )


def _change_entries(actor: Actor, release: Release, wanted: dict[Target, str], unwanted: Iterable[Target]) -> None:
    held = set(members.targets_of(actor, [release])[release.pk])
    added = {target: path for target, path in wanted.items() if target not in held}
    removed = [key for _, key in held.intersection(unwanted)]
    if not added and not removed:
        return
    if release.status == Release.Status.PUBLISHED:
        raise Conflict("The release is live, so its entries cannot change. Roll it back, or start another.")
    _require_drafts(actor, added)
    if release.status == Release.Status.SCHEDULED:
        checks.require_authority([member for member in members.members_of(actor, release) if member.id in removed])
    release.entries.filter(item__in=removed).delete()
    ReleaseEntry.objects.bulk_create(ReleaseEntry(release=release, item_id=key) for _, key in added)
    if release.entries.count() > MAX_ENTRIES:
        raise Invalid(f"A release may have at most {MAX_ENTRIES:,} entries.")
    if release.status == Release.Status.SCHEDULED:
        releasing.pin([member for member in members.members_of(actor, release, lock=True) if member.entry.data is None])


def _change_times(actor: Actor, release: Release, publish_at: datetime | None, unpublish_at: datetime | None) -> None:
    if (publish_at, unpublish_at) != (release.publish_at, release.unpublish_at):
        releasing.set_times(actor, release, publish_at, unpublish_at)
