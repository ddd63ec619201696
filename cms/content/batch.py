"""The items of one collection that a transaction changes: locked, edited in memory, then written together."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.utils import timezone

from caching import changes, shapes, sql
from caching.ids import new_id
from caching.problems import TooLarge
from cms.access.actors import Actor
from cms.content import announcing, index, rows, timetable
from cms.content.rows import Stored, same
from cms.models import AuditEntry, Item, LiveItem, Revision
from cms.schema.catalog import CollectionSchema, Schema

MAX_ITEM_BYTES = 4 << 20
_MARK_PUBLISHED = "UPDATE cms_revision SET published_at = $3 WHERE item_id = $1 AND number = $2"
_TYPING_PAUSE = timedelta(minutes=10)


class Batch:
    def __init__(
        self,
        actor: Actor,
        schema: Schema,
        collection: CollectionSchema,
        ids: Iterable[str],
        lock: str = "NO KEY UPDATE",
    ) -> None:
        self.actor = actor
        self.schema = schema
        self.collection = collection
        found = rows.load([each for each in ids if shapes.ID.fullmatch(each)], lock)
        self.stored = {key: each for key, each in found.items() if each.item.collection_id == collection.id}
        # Taken once the locks are held, so that an item's times never run backwards.
        self.now = timezone.now()
        self._already_so = False
        self.created: set[str] = set()
        self.touched: dict[str, Stored] = {}
        self._live_before: dict[str, LiveItem | None] = {}
        self._revisions: dict[tuple[str, int], Revision] = {}
        self._published: list[tuple[str, int, datetime]] = []
        self._moments: list[datetime | None] = []

    def create(self) -> Stored:
        item = rows.new(
            Item,
            id=new_id(),
            collection_id=self.collection.id,
            data={},
            created_by=self.actor.id,
            created_at=self.now,
            updated_at=self.now,
        )
        self.created.add(item.id)
        self.stored[item.id] = self.touched[item.id] = Stored(item, None)
        return self.stored[item.id]

    def set_draft(self, stored: Stored, data: dict[str, Any], kind: str = Revision.Kind.SAVED) -> bool:
        item = stored.item
        if item.revision and same(item.data, data):
            return False
        if len(orjson.dumps(data)) > MAX_ITEM_BYTES:
            raise TooLarge(f"An item may hold at most {MAX_ITEM_BYTES >> 20} MiB.")
        if kind == Revision.Kind.AUTOSAVED:
            # A stretch of typing leaves one revision.
            earlier = Revision.objects.filter(item=item.id, number=item.revision, kind=kind, author=self.actor.id)
            earlier.filter(published_at=None, created_at__gt=self.now - _TYPING_PAUSE).delete()
        item.data, item.updated_at = data, self.now
        item.revision += 1
        self._revisions[item.id, item.revision] = rows.new(
            Revision,
            item_id=item.id,
            number=item.revision,
            kind=kind,
            data=data,
            author=self.actor.id,
            author_name=self.actor.name[:200],
            created_at=self.now,
        )
        self.touched[item.id] = stored
        return True

    def set_live(self, stored: Stored, data: dict[str, Any] | None) -> bool:
        """Publishes `data`, or unpublishes. Identical data changes nothing, timestamps included."""
        item, live = stored.item, stored.live
        if same(live and live.data, data):
            self._already_so = True
            return False
        self._live_before.setdefault(item.id, live)
        self.touched[item.id] = stored
        stored.live = None
        if data is not None:
            stored.live = rows.new(
                LiveItem,
                item_id=item.id,
                collection_id=item.collection_id,
                data=data,
                created_by=item.created_by,
                created_at=item.created_at,
                updated_at=self.now,
                published_at=live.published_at if live else self.now,
            )
            self._mark_published(item, data)
        return True

    def _mark_published(self, item: Item, data: dict[str, Any]) -> None:
        number: int | None = item.revision
        if not same(data, item.data):
            history = Revision.objects.filter(item=item.id).order_by("-number").values_list("number", "data")
            number = next((each for each, held in history.iterator(20) if same(held, data)), None)
        if revision := self._revisions.get((item.id, number or 0)):
            revision.published_at = self.now
        else:
            self._published.append((item.id, number or 0, self.now))

    def set_schedule(
        self, stored: Stored, publish_at: datetime | None, data: dict[str, Any] | None, unpublish_at: datetime | None
    ) -> bool:
        item = stored.item
        if (item.publish_at, item.unpublish_at) == (publish_at, unpublish_at) and same(item.scheduled_data, data):
            return False
        item.publish_at, item.scheduled_data, item.unpublish_at = publish_at, data, unpublish_at
        self._moments += [publish_at, unpublish_at]
        self.touched[item.id] = stored
        return True

    def set_binned(self, stored: Stored, binned: bool) -> None:
        stored.item.deleted_at = self.now if binned else None
        self.touched[stored.item.id] = stored

    def write(self, gone: str = "unpublished", audit_lines: Sequence[AuditEntry] = ()) -> None:
        """`gone` is the verb for the events of items that left the live set."""
        touched = list(self.touched.values())
        for stored in touched:
            stored.settle_state()
        pairs = [(before, self.stored[key].live) for key, before in self._live_before.items()]
        indexing = index.Update(self.schema, self.collection, [each.versions for each in touched], self.created)
        indexing.write_keys()
        with sql.in_one_trip():
            rows.insert([each.item for each in touched if each.item.id in self.created])
            rows.update([each.item for each in touched if each.item.id not in self.created])
            rows.insert(list(self._revisions.values()))
            sql.run_many(_MARK_PUBLISHED, self._published)
            rows.insert([after for before, after in pairs if after and not before])
            rows.update([after for before, after in pairs if after and before])
            indexing.write_words()
            rows.insert(audit_lines)
        self._published = []
        if removed := [before.pk for before, after in pairs if before and not after]:
            sql.run(f"DELETE FROM cms_liveitem WHERE id {sql.among('$1')}", [removed])
        announcing.announce(self.schema, self.collection, pairs, gone, items_stay=True)
        if self._already_so and not pairs:
            changes.vouch(self.schema.site)
        if self._moments:
            timetable.record_change(self.schema.site, self._moments)
        self.created, self.touched, self._live_before, self._revisions, self._moments = set(), {}, {}, {}, []
