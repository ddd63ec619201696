"""A release's entries. A caller sees those whose drafts they may see, and learns nothing of the others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from caching import shapes
from caching.problems import Forbidden, NotFound
from cms.access.actors import Actor
from cms.actions.guards import GuardedBatch
from cms.content.rows import Stored, same
from cms.models import Release, ReleaseEntry
from cms.query.reading import Reader
from cms.schema import catalog, refit

# A collection's name, and the id of an item or page in it.
Target = tuple[str, str]


def sees_drafts(actor: Actor) -> bool:
    return any({"update", "publish"} & actions.keys() for actions in actor.rights.permissions.values())


def require_sees_releases(actor: Actor) -> None:
    if not sees_drafts(actor):
        raise Forbidden("Releases are for roles that may update or publish content.")


def releases_of(actor: Actor) -> QuerySet[Release]:
    require_sees_releases(actor)
    return Release.objects.filter(site=actor.site).order_by("-created_at", "-pk")


def stored_release(actor: Actor, release_id: str, *, lock: bool = False) -> Release:
    releases = releases_of(actor).select_for_update() if lock else releases_of(actor)
    if not shapes.ID.fullmatch(release_id) or (release := releases.filter(pk=release_id).first()) is None:
        raise NotFound(f"There is no release {release_id}.")
    return release


def by_collection(targets: Iterable[Target]) -> dict[str, list[str]]:
    """In the order of their names, which is the order in which every writer locks them."""
    grouped = defaultdict(list)
    for name, item_id in targets:
        grouped[name].append(item_id)
    return dict(sorted(grouped.items()))


def _seen(reader: Reader, name: str, ids: list[str]) -> set[str]:
    if not reader.can_read(name):
        return set()
    read, update, publish = (
        reader.permitted(reader.schema.collections[name], action, ids) for action in ("read", "update", "publish")
    )
    return read & (update | publish)


def visible(actor: Actor, targets: Iterable[Target]) -> set[Target]:
    reader = Reader(catalog.current(actor.site), actor.rights, drafts=True)
    return {(name, key) for name, ids in by_collection(set(targets)).items() for key in _seen(reader, name, ids)}


def targets_of(actor: Actor, releases: Sequence[Release]) -> dict[str, list[Target]]:
    """The visible entries of each release, by its id, without loading their content."""
    entries = ReleaseEntry.objects.filter(release__in=releases).order_by("pk")
    found = list(entries.values_list("release", "item__collection__name", "item"))
    seen = visible(actor, ((name, key) for _, name, key in found))
    listed: dict[str, list[Target]] = {release.pk: [] for release in releases}
    for release_id, name, key in found:
        if (name, key) in seen:
            listed[release_id].append((name, key))
    return listed


def split_path(path: str) -> tuple[str, str]:
    """The item's id and the path inside it, from the path of an error that starts with `Member.path`."""
    _, item_id, inside, *_ = [*path.split(".", 2), "", ""]
    return item_id, inside


@dataclass(slots=True)
class Member:
    """An entry, with its item as it is now."""

    entry: ReleaseEntry
    batch: GuardedBatch
    stored: Stored
    visible: bool
    publishable: bool

    @property
    def id(self) -> str:
        return self.entry.item_id

    @property
    def collection(self) -> str:
        return self.batch.collection.name

    @property
    def path(self) -> str:
        return f"{self.collection}.{self.id}"

    @property
    def title(self) -> str:
        batch = self.batch
        return batch.schema.title(batch.collection, batch.reader.readable_data(batch.collection, self.stored.item.data))

    @property
    def live(self) -> dict[str, Any] | None:
        return self.stored.live.data if self.stored.live else None

    @property
    def binned(self) -> bool:
        return self.stored.item.deleted_at is not None

    def fitted(self, held: dict[str, Any]) -> dict[str, Any]:
        """Data that the entry holds, as today's schema takes it."""
        current = (data for data in (self.stored.item.data, self.live) if data is not None and same(data, held))
        found = next(current, None)
        return refit.fitted(self.batch.schema, self.collection, held) if found is None else found

    @property
    def data(self) -> dict[str, Any]:
        """What publishing the release makes live."""
        return self.stored.item.data if self.entry.data is None else self.fitted(self.entry.data)

    @property
    def before(self) -> dict[str, Any] | None:
        """What a rollback makes live."""
        return None if self.entry.previous is None else self.fitted(self.entry.previous)

    def left_by(self, release: Release) -> dict[str, Any] | None:
        """What the release last made live."""
        return self.data if release.status == Release.Status.PUBLISHED else None

    def moved_on(self, release: Release) -> bool:
        """Whether a rollback would undo something that happened to the entry after the release."""
        if self.entry.data is None or self.binned:
            return False
        left, before = self.left_by(release), self.before
        return not (same(self.live, left) or same(self.live, before) or same(left, before))


def members_of(actor: Actor, release: Release, *, lock: bool = False) -> list[Member]:
    """Every entry, the hidden ones too, in the order in which they were added."""
    entries = list(release.entries.order_by("pk"))
    by_item = {entry.item_id: entry for entry in entries}
    found = {}
    for name, ids in by_collection(release.entries.values_list("item__collection__name", "item")).items():
        batch = GuardedBatch(actor, name, ids, lock="NO KEY UPDATE" if lock else "", named_by_actor=False)
        seen, publishable = _seen(batch.reader, name, ids), batch.reader.permitted(batch.collection, "publish", ids)
        for key in batch.stored.keys() & by_item.keys():
            found[key] = Member(by_item[key], batch, batch.stored[key], key in seen, key in publishable)
    return [found[entry.item_id] for entry in entries if entry.item_id in found]
