"""Turns changes of live data into the tags that they fire, their events, and redirects from former slugs."""

from typing import Any

from caching import changes, shapes, sql, tags, tombstones
from caching.tracking import Pairs
from cms.content.rows import same
from cms.models import LiveItem
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES, SYSTEM_COLUMNS

# A locale, empty unless the slug is localized, and a slug.
Address = tuple[str, str]


def tombstone_name(site: str, collection: str, slug: str, locale: str = "") -> str:
    kind, identifier = ("page", slug) if collection == PAGES else ("item", f"{collection}/{slug}")
    return tombstones.name(site, kind, f"{identifier}@{locale}" if locale and collection != PAGES else identifier)


def event(schema: Schema, collection: CollectionSchema, verb: str, row: Any) -> changes.Event:
    noun = "page" if collection.name == PAGES else "item"
    slug = schema.slug(collection, row.data)
    return changes.event_of(f"{noun}.{verb}", collection.name, public=collection.public, id=row.pk, slug=slug)


def _addresses(schema: Schema, collection: CollectionSchema, row: LiveItem | None) -> set[Address]:
    if row is None or (field := collection.slug_field) is None:
        return set()
    slugs = ((code, schema.value(field, row.data, code)) for code in schema.locales_of(field))
    # A `string` field may hold what no URL can name.
    return {(code, slug) for code, slug in slugs if slug and (field.type == "slug" or shapes.is_slug(slug))}


def _changed_fields(before: LiveItem, after: LiveItem) -> list[str]:
    names = [name for name in before.data | after.data if not same(before.data.get(name), after.data.get(name))]
    columns = {name: column for name, column in SYSTEM_COLUMNS.items() if name != "id"}
    return names + [name for name, column in columns.items() if getattr(before, column) != getattr(after, column)]


def announce(
    schema: Schema,
    collection: CollectionSchema,
    pairs: Pairs[LiveItem],
    gone: str = "unpublished",
    *,
    items_stay: bool = False,
) -> None:
    """With `items_stay`, those that leave the live set keep their slugs as former ones, should they return renamed."""
    site, name = schema.site, collection.name
    fired: set[str] = set()
    events, lifted = [], []
    vacated: list[tuple[int, str, str, str]] = []
    taken: set[Address] = set()
    for before, after in pairs:
        row = after or before
        changed = _changed_fields(before, after) if before and after else None
        if row is None or changed == []:
            continue
        fired.add(tags.item(site, name, row.pk))
        fired.update(
            [tags.members(site, name)] if changed is None else [tags.field(site, name, each) for each in changed]
        )
        old, new = _addresses(schema, collection, before), _addresses(schema, collection, after)
        for locale, slug in old ^ new:
            fired.add(tags.value(site, name, slug))
            lifted.append(tombstone_name(site, name, slug, locale))
        vacated += [(collection.id, locale, slug, row.pk) for locale, slug in old - new if after or items_stay]
        taken |= new - old
        events.append(event(schema, collection, "published" if after else gone, row))
        if before and after and (former := schema.slug(collection, before.data)) != events[-1]["slug"]:
            events[-1]["formerSlug"] = former
    _move_redirects(collection, vacated, taken)
    changes.record(site, fired, events=events, lift=lifted)


def _move_redirects(
    collection: CollectionSchema, vacated: list[tuple[int, str, str, str]], taken: set[Address]
) -> None:
    sql.run_many(
        "INSERT INTO cms_formerslug (collection_id, locale, slug, item_id) VALUES ($1, $2, $3, $4)"
        " ON CONFLICT (collection_id, slug, locale) DO UPDATE SET item_id = excluded.item_id",
        vacated,
    )
    for locale in {locale for locale, _ in taken}:
        sql.run(
            f"DELETE FROM cms_formerslug WHERE collection_id = $1 AND locale = $2 AND slug {sql.among('$3')}",
            [collection.id, locale, [slug for code, slug in taken if code == locale]],
        )
