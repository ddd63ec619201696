"""Where this server shows content: as JSON, and in the built-in view."""

from typing import Any
from urllib.parse import quote

from django.conf import settings

from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES

DELIVERY_PREFIX = "/api/v1/deliver/"
VIEW_PREFIX = "/view/"


def delivery_url(kind: str, site: str, *steps: str) -> str:
    return settings.PUBLIC_URL + DELIVERY_PREFIX + quote("/".join([kind, site, *steps]))


def list_url(site: str, collection: str) -> str:
    return delivery_url("pages", site) if collection == PAGES else delivery_url("items", site, collection)


def entry_url(schema: Schema, collection: CollectionSchema, item_id: str, data: dict[str, Any]) -> str | None:
    """`None` for a page without a slug."""
    if collection.name != PAGES:
        return delivery_url("items", schema.site, collection.name, item_id)
    slug = schema.slug(collection, data)
    return slug and delivery_url("page", schema.site, slug)


def view_path(schema: Schema, collection: CollectionSchema, item_id: str, data: dict[str, Any]) -> str | None:
    """`None` for a page without a slug."""
    path = schema.slug(collection, data) if collection.name == PAGES else f"~{collection.name}/{item_id}"
    return path and f"{VIEW_PREFIX}{schema.site}/{quote(path)}"
