"""Gives plain ORM writes the same consequences as the actions: index rows, tags, events and schedules."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.dispatch import receiver

from caching import changes, sql, tags
from caching.tracking import Pairs, rows_changed
from cms.content import announcing, index, rows, timetable
from cms.models import Collection, FormerSlug, Item, LiveItem, Release
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema, Schema


def _by_collection(pairs: Pairs[Any]) -> Iterator[tuple[Schema, CollectionSchema, Pairs[Any]]]:
    grouped = defaultdict(list)
    for before, after in pairs:
        if before and after and before.collection_id != after.collection_id:
            raise ValueError("An item cannot move to another collection.")
        row: Any = after or before
        grouped[row.collection_id].append((before, after))
    for key, site, name in Collection.objects.filter(pk__in=grouped).values_list("pk", "site", "name"):
        schema = catalog.for_writing(site)
        yield schema, schema.collections[name], grouped[key]


def _reindex(schema: Schema, collection: CollectionSchema, pairs: Pairs[Any]) -> None:
    ids = [row.pk for before, after in pairs if (row := after or before)]
    found = rows.load(ids, lock="NO KEY UPDATE")
    index.forget([each for each in ids if each not in found])
    index.sync(schema, collection, [stored.versions for stored in found.values()])
    for stored in found.values():
        stored.settle_state()
    states = [(each.item.pk, each.item.state, each.item.published_at) for each in found.values()]
    sql.run_many("UPDATE cms_item SET state = $2, published_at = $3 WHERE id = $1", states)


def _schedule(item: Item | None) -> tuple[Any, Any]:
    return (item.publish_at, item.unpublish_at) if item else (None, None)


@receiver(rows_changed, sender=Item)
def draft_changed(pairs: Pairs[Item], **_: Any) -> None:
    for schema, collection, own in _by_collection(pairs):
        _reindex(schema, collection, own)
        if moved := [_schedule(after) for before, after in own if _schedule(before) != _schedule(after)]:
            timetable.record_change(schema.site, [moment for schedule in moved for moment in schedule])


@receiver(rows_changed, sender=LiveItem)
def live_changed(pairs: Pairs[LiveItem], **_: Any) -> None:
    for schema, collection, own in _by_collection(pairs):
        _reindex(schema, collection, own)
        announcing.announce(schema, collection, own)


@receiver(rows_changed, sender=FormerSlug)
def redirect_changed(pairs: Pairs[FormerSlug], **_: Any) -> None:
    for schema, collection, own in _by_collection(pairs):
        slugs = {row.slug for pair in own for row in pair if row}
        changes.record(schema.site, [tags.value(schema.site, collection.name, slug) for slug in slugs])


@receiver(rows_changed, sender=Release)
def release_changed(pairs: Pairs[Release], **_: Any) -> None:
    for before, after in pairs:
        if (release := after or before) and (before and before.due_at) != (after and after.due_at):
            timetable.record_change(release.site_id, [after.due_at] if after else [])
