"""What follows from a change to a site, a collection or a block type, however it was made."""

from typing import Any

from django.dispatch import receiver

from caching import changes, sql, tags, tombstones
from caching.models import new_token
from caching.tracking import Pairs, rows_changed
from cms.content import reindexing
from cms.models import BlockType, Collection, Site
from cms.schema import catalog
from cms.schema.catalog import BlockSchema, CollectionSchema, Schema
from cms.schema.fields import NESTED_TYPES
from media.models import Asset


def _renew(site: str) -> Schema | None:
    """Gives the site a new schema token, once the writers who hold the old schema have finished."""
    if not sql.run("SELECT 1 FROM cms_site WHERE id = $1" + sql.locked("UPDATE"), [site]):
        return None
    sql.run("UPDATE cms_site SET schema_token = $2 WHERE id = $1", [site, new_token()])
    return catalog.current(site)


def _delivered(site: Site | None) -> Any:
    return site and (site.name, site.frontend_url, site.locales)


@receiver(rows_changed, sender=Site)
def site_changed(pairs: Pairs[Site], **_: Any) -> None:
    for before, after in pairs:
        site = (after or before or Site()).pk
        schema = _renew(site)
        if after is None:
            Asset.objects.filter(site=site).delete()
        if _delivered(before) != _delivered(after):
            absent = [tombstones.name(site, "site", site)]
            changes.record(site, [tags.site(site)], access=not (before and after), lift=absent)
        if schema and before and after and before.locales != after.locales:
            for collection in schema.collections.values():
                if any(field.localized or field.type in NESTED_TYPES for field in collection.fields.values()):
                    reindexing.rebuild(schema, collection)


def _definition(row: Collection | None) -> Any:
    return row and (row.name, row.label, row.public, row.singleton, row.url_pattern, row.fields)


@receiver(rows_changed, sender=Collection)
def collection_changed(pairs: Pairs[Collection], **_: Any) -> None:
    for before, after in pairs:
        if _definition(before) == _definition(after):
            continue
        for row in filter(None, (before, after)):
            site = row.site_id
            fired = [tags.collection(site, row.name), tags.collections(site)]
            public = any(each and each.public for each in (before, after))
            events = [changes.event_of("collection.changed", row.name, public=public)] if row is before else []
            changes.record(site, fired, events=events, lift=[tombstones.name(site, "collection", row.name)])
        schema = _renew(site)
        if schema and before and after:
            reindexing.follow(schema, CollectionSchema.of(before), schema.collections[after.name])


def _block_layout(row: BlockType | None) -> Any:
    return row and (row.name, reindexing.field_layout(BlockSchema.of(row).fields))


def _block_labels(row: BlockType | None) -> Any:
    """The built-in view shows them."""
    return row and [field.title for field in BlockSchema.of(row).fields.values()]


@receiver(rows_changed, sender=BlockType)
def block_type_changed(pairs: Pairs[BlockType], **_: Any) -> None:
    for before, after in pairs:
        schema = _renew((after or before or BlockType()).site_id)
        reshaped = _block_layout(before) != _block_layout(after)
        if schema is None or not (reshaped or _block_labels(before) != _block_labels(after)):
            continue
        for collection in schema.collections.values():
            if any(field.type in NESTED_TYPES for field in collection.fields.values()):
                changes.record(schema.site, [tags.collection(schema.site, collection.name)])
                if reshaped:
                    reindexing.rebuild(schema, collection)
