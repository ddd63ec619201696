"""A site's schema as plain objects, kept in the process for as long as the site's schema token stays the same."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

import re2
from cachetools import LRUCache

from caching import sql
from caching.problems import NotFound
from cms.models import BlockType, Collection, Site
from cms.schema.fields import NESTED_TYPES, PAGE_FIELDS, PAGES, TEXT_TYPES, Field, Fields, label_for

URL_PLACEHOLDER = re2.compile(r"\{(\w+)\}")


class NoSuchSite(NotFound):
    def __init__(self, site: str) -> None:
        super().__init__(f"There is no site {site}.")


def fields_of(definitions: list[dict[str, Any]]) -> Fields:
    return {definition["name"]: Field.of(definition) for definition in definitions}


@dataclass(frozen=True, eq=False)
class CollectionSchema:
    id: int
    name: str
    label: str
    public: bool
    singleton: bool
    url_pattern: str
    fields: Fields

    @classmethod
    def of(cls, row: Collection) -> "CollectionSchema":
        fields = PAGE_FIELDS if row.name == PAGES else fields_of(row.fields)
        return cls(
            row.pk, row.name, row.label or label_for(row.name), row.public, row.singleton, row.url_pattern, fields
        )

    @cached_property
    def url_placeholders(self) -> list[str]:
        return URL_PLACEHOLDER.findall(self.url_pattern)

    @cached_property
    def slug_field(self) -> Field | None:
        """The field by which items are looked up: the one named `slug`, or else the first of that type."""
        slugs = [field for field in self.fields.values() if field.type == "slug" and not field.many]
        named = self.fields.get("slug")
        if named and named.type in ("slug", "string") and not named.many:
            return named
        return slugs[0] if slugs else None

    @cached_property
    def title_field(self) -> Field | None:
        """The field that names an item for people."""
        texts = [field for field in self.fields.values() if field.type in ("string", "slug", "text") and not field.many]
        return min(texts, key=lambda field: (field.name not in ("title", "name"), field.type != "string"), default=None)

    @cached_property
    def search_fields(self) -> list[Field]:
        texts = [field for field in self.fields.values() if field.type in TEXT_TYPES | NESTED_TYPES]
        return [field for field in self.fields.values() if field.searchable] or texts


@dataclass(frozen=True, eq=False)
class BlockSchema:
    name: str
    label: str
    fields: Fields

    @classmethod
    def of(cls, row: BlockType) -> "BlockSchema":
        return cls(row.name, row.label or label_for(row.name), fields_of(row.fields))


def fallback_chains(locales: list[dict[str, str]]) -> dict[str, tuple[str, ...]]:
    """For each locale, those to try in order. The default locale is in every chain."""
    fallbacks = {locale["code"]: locale.get("fallback") for locale in locales}
    default, chains = locales[0]["code"], {}
    for code in fallbacks:
        chain = [code]
        while (following := fallbacks[chain[-1]] or default) not in chain:
            chain.append(following)
        chains[code] = tuple(dict.fromkeys([*chain, default]))
    return chains


@dataclass(frozen=True, eq=False)
class Schema:
    site: str
    token: str
    name: str
    frontend_url: str
    preview_url: str
    cors_origins: list[str]
    # The default locale comes first.
    locales: dict[str, tuple[str, ...]]
    collections: dict[str, CollectionSchema]
    blocks: dict[str, BlockSchema]

    @cached_property
    def default_locale(self) -> str:
        return next(iter(self.locales))

    @cached_property
    def fields_by_owner(self) -> dict[str, Fields]:
        """Of each collection by its name, and of each block type as `block:{name}`."""
        of_blocks = {f"block:{name}": block.fields for name, block in self.blocks.items()}
        return {name: collection.fields for name, collection in self.collections.items()} | of_blocks

    def collection(self, name: str) -> CollectionSchema:
        if name not in self.collections:
            raise NotFound(f"There is no collection {name}.")
        return self.collections[name]

    def value(self, field: Field, data: dict[str, Any], locale: str = "") -> Any:
        """A field's value in a locale, after fallbacks."""
        stored = data.get(field.name)
        if not field.localized or stored is None:
            return stored
        return next((stored[code] for code in self.locales[locale or self.default_locale] if code in stored), None)

    def locales_of(self, field: Field) -> list[str]:
        """The locales in which a field may differ; one empty name if it is not localized."""
        return list(self.locales) if field.localized else [""]

    def slug(self, collection: CollectionSchema, data: dict[str, Any], locale: str = "") -> str | None:
        return self.value(collection.slug_field, data, locale) if collection.slug_field else None

    def title(self, collection: CollectionSchema, data: dict[str, Any]) -> str:
        title = self.value(collection.title_field, data) if collection.title_field else None
        return str(title or (collection.label if collection.singleton else "Untitled"))[:200]

    def frontend_link(
        self, collection: CollectionSchema, item_id: str, data: dict[str, Any], locale: str = ""
    ) -> str | None:
        """Where the frontend shows an item; `None` without a URL pattern, or without a value that it needs."""
        values = {"id": item_id, "locale": locale or self.default_locale, "slug": self.slug(collection, data, locale)}
        link = collection.url_pattern
        for name in collection.url_placeholders:
            field = collection.fields.get(name)
            value = self.value(field, data, locale) if field else values.get(name)
            if value is None:
                return None
            link = link.replace(f"{{{name}}}", quote(str(value)))
        return self.frontend_url + link if link else None


_held: LRUCache[str, Schema] = LRUCache(2000)
_lock = threading.Lock()


def _stored_token(site: str, lock: str = "") -> str:
    rows = sql.run("SELECT schema_token FROM cms_site WHERE id = $1" + (lock and sql.locked(lock)), [site])
    if not rows:
        raise NoSuchSite(site)
    return rows[0][0]


def _load(site: str) -> Schema | None:
    row = Site.objects.filter(pk=site).first()
    if row is None:
        return None
    collections = {each.name: CollectionSchema.of(each) for each in row.collections.order_by("name")}
    blocks = {each.name: BlockSchema.of(each) for each in row.block_types.order_by("name")}
    settings = (row.name, row.frontend_url, row.preview_url, row.cors_origins, fallback_chains(row.locales))
    return Schema(site, row.schema_token, *settings, collections, blocks)


def last_seen(site: str) -> Schema | None:
    """Costs no query, and may be out of date: the caller must compare its token with the database's."""
    with _lock:
        return _held.get(site)


def current(site: str, lock: str = "") -> Schema:
    schema = last_seen(site)
    # Asking again after a load shows that nothing changed between its queries.
    while _stored_token(site, lock) != (schema and schema.token):
        schema = _load(site)
    assert schema is not None
    with _lock:
        _held[site] = schema
    return schema


def for_writing(site: str) -> Schema:
    """The schema, held still until the transaction ends. Content writers do not wait for each other."""
    return current(site, "KEY SHARE")


def for_changing(site: str) -> Schema:
    """The same, keeping every other writer out."""
    return current(site, "UPDATE")
