"""What the sitemap and llms.txt share: the public collections, and where their items are found."""

from caching import tags
from cms.query.reading import Reader
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES, Field


def public_collections(reader: Reader) -> list[CollectionSchema]:
    """Pages come first. No tag is taken for a private collection, since the header would give its name away."""
    reader.tags.add(tags.collections(reader.schema.site))
    found = [each for name, each in reader.schema.collections.items() if each.public and reader.can_read(name)]
    return sorted(found, key=lambda each: (each.name != PAGES, each.name))


def _link_fields(collection: CollectionSchema) -> list[Field]:
    """The fields that the collection's URL pattern uses."""
    named = (
        collection.fields.get(name) or (collection.slug_field if name == "slug" else None)
        for name in collection.url_placeholders
    )
    return [field for field in named if field]


def link_names(collection: CollectionSchema) -> list[str]:
    """The fields that an item's address needs. A page's slug is also its address in delivery."""
    return [field.name for field in _link_fields(collection)] + (["slug"] if collection.name == PAGES else [])


def link_locales(schema: Schema, collection: CollectionSchema) -> list[str]:
    """The locales in which an item may have an address of its own."""
    varies = "{locale}" in collection.url_pattern or any(field.localized for field in _link_fields(collection))
    return list(schema.locales) if varies else [schema.default_locale]
