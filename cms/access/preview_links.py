"""A preview token, with the address at which a person opens it."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode, urlsplit, urlunsplit

from django.conf import settings

from caching.problems import Forbidden, NotFound
from cms.access.actors import Actor
from cms.access.preview import DEFAULT_SECONDS, make_token, scheduled_data
from cms.query import reading
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.releases import members
from cms.schema import addresses
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGES


@dataclass(frozen=True)
class Link:
    token: str
    # The frontend's preview address if the site has one, or else the built-in view. `None` if there is nothing to open.
    url: str | None
    expires_at: datetime


def make_link(
    actor: Actor,
    target: members.Target | None = None,
    *,
    release_id: str = "",
    locale: str = "",
    seconds: int = DEFAULT_SECONDS,
) -> Link:
    """Opens at `target`, and shows its draft alone unless a release is named. With neither, it shows every draft."""
    if not members.sees_drafts(actor):
        raise Forbidden("Only roles that may update or publish content see drafts.")
    expires_at = datetime.fromtimestamp(int(time.time()) + seconds, UTC)
    item_id = target[1] if target and not release_id else ""
    token = make_token(actor, item_id=item_id, release_id=release_id, seconds=seconds)
    entries: list[members.Target] = []
    view: dict[str, Any] = {"drafts": True}
    if release_id:
        entries = members.targets_of(actor, [members.stored_release(actor, release_id)])[release_id]
        only = [key for _, key in ([*entries, target] if target else entries)]
        view |= {"only": only, "earlier": scheduled_data(actor.site, release_id)}

    def address(reader: Reader) -> str | None:
        if target:
            return _address(reader, token, *target)
        # A page shows more of a release than an item does.
        for entry in sorted(entries, key=lambda entry: entry[0] != PAGES):
            if reader.by_id(reader.collection(entry[0]), entry[1]):
                return _address(reader, token, *entry)
        return _home_address(reader, token)

    return Link(token, reading.read(actor.site, actor.rights, address, locale=locale, **view), expires_at)


def _frontend_address(reader: Reader, token: str, link: str | None, **about: str) -> str:
    parts, base = urlsplit(reader.schema.preview_url), reader.schema.frontend_url
    added = urlencode({"preview": token, "path": (link or "").removeprefix(base) or "/", **about})
    return urlunsplit(parts._replace(query=f"{parts.query}&{added}".lstrip("&")))


def _view_address(reader: Reader, token: str, collection: CollectionSchema, row: Row) -> str | None:
    path = addresses.view_path(reader.schema, collection, row.id, reader.readable_data(collection, row.data))
    query = {"preview": token} | ({} if reader.locale == reader.schema.default_locale else {"locale": reader.locale})
    return path and f"{settings.PUBLIC_URL}{path}?{urlencode(query)}"


def _address(reader: Reader, token: str, name: str, item_id: str) -> str | None:
    schema, collection = reader.schema, reader.collection(name)
    if (row := reader.by_id(collection, item_id)) is None:
        raise NotFound(f"There is no entry {item_id}.")
    if not row.is_draft:
        raise Forbidden("Only those who may update or publish an entry see its draft.")
    if schema.preview_url:
        link = schema.frontend_link(collection, item_id, reader.readable_data(collection, row.data), reader.locale)
        return _frontend_address(reader, token, link, collection=name, id=item_id, locale=reader.locale)
    return _view_address(reader, token, collection, row)


def _home_address(reader: Reader, token: str) -> str | None:
    if reader.schema.preview_url:
        return _frontend_address(reader, token, None, locale=reader.locale)
    pages = reader.schema.collections[PAGES]
    home = reader.by_slug(pages, "home") if reader.can_read(PAGES) else None
    return _view_address(reader, token, pages, home) if home else None
