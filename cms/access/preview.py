"""Preview links: signed, expiring, and never worth more than their maker's rights at the moment of use."""

import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode, urlsplit, urlunsplit

from django.conf import settings
from django.core import signing
from django.db.models import F

from caching.problems import Forbidden, NotFound, Unauthenticated
from cms.access import bundles
from cms.access.actors import Actor
from cms.access.rights import Rights, Rule
from cms.models import Item, Release, ReleaseEntry
from cms.query import reading
from cms.query.operators import MAX_LISTED_VALUES
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.releases import members
from cms.schema import addresses, catalog, refit
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA, PAGES

DEFAULT_SECONDS = 3600
MAX_SECONDS = 7 * 86400
_SALT = "lumibase.preview"


@dataclass(frozen=True)
class Preview:
    rights: Rights
    # The options of a reader that shows it.
    view: dict[str, Any]


@dataclass(frozen=True)
class Link:
    token: str
    # The frontend's preview address if the site has one, or else the built-in view. `None` if there is nothing to open.
    url: str | None
    expires_at: datetime


def make_token(actor: Actor, *, item_id: str = "", release_id: str = "", seconds: int = DEFAULT_SECONDS) -> str:
    """For one item or page, for one release, or for the whole site."""
    claims = {"site": actor.site, "by": actor.id, "item": item_id, "release": release_id}
    return signing.dumps(claims | {"until": int(time.time()) + seconds}, salt=_SALT)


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
        view |= {"only": only, "earlier": _scheduled(actor.site, release_id)}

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


def open_token(site: str, token: str, caller: Rights | None = None) -> Preview:
    """`caller` holds the rights of the API key that came with the token, if one did."""
    try:
        claims = signing.loads(token, salt=_SALT)
        if claims["site"] == site and claims["until"] > time.time():
            maker = bundles.rights_in(bundles.compile_bundle(site, claims["by"]))
            if not claims["item"] and not claims["release"]:
                return Preview(maker, {"drafts": True})
            entries = members.by_collection(_entries(site, claims))
            only, earlier = [key for ids in entries.values() for key in ids], _scheduled(site, claims["release"])
            return Preview(_narrowed(site, maker, caller, entries), {"drafts": True, "only": only, "earlier": earlier})
    except (signing.BadSignature, Unauthenticated, Forbidden, Release.DoesNotExist):
        pass
    raise Unauthenticated("The preview link is invalid or has expired.")


def _entries(site: str, claims: dict[str, Any]) -> list[members.Target]:
    if claims["release"]:
        entries = Release.objects.get(site=site, pk=claims["release"]).entries
        return list(entries.values_list("item__collection__name", "item"))
    return list(Item.objects.filter(collection__site=site, pk=claims["item"]).values_list("collection__name", "pk"))


def _scheduled(site: str, release_id: str) -> dict[str, dict[str, Any]]:
    """What a scheduled release will publish for the entries that were edited since, by collection and id."""
    earlier: dict[str, dict[str, Any]] = {}
    if release_id:
        schema = catalog.current(site)
        entries = ReleaseEntry.objects.filter(release=release_id, release__status=Release.Status.SCHEDULED)
        edited = entries.filter(revision__lt=F("item__revision"))
        for name, key, data in edited.values_list("item__collection__name", "item", "data"):
            earlier.setdefault(name, {})[key] = refit.fitted(schema, name, data or {})
    return earlier


def _narrowed(site: str, maker: Rights, caller: Rights | None, entries: dict[str, list[str]]) -> Rights:
    """A link to some entries adds those to what its holder could read anyway, and no other private content."""
    schema = catalog.current(site)
    usual, permissions = caller or Rights.public(schema), {}
    for name in (*schema.collections, MEDIA):
        # Assets cannot be listed, so a link reaches only those that the content it shows refers to.
        own = Rule() if name == MEDIA else usual.rule(name, "read")
        if (read := maker.rule(name, "read")) and (own or name in entries):
            rules = {action: maker.rule(name, action) for action in ("update", "publish")}
            rules["read"] = _within(read, own, entries.get(name, []))
            permissions[name] = {action: asdict(rule) for action, rule in rules.items() if rule}
    return Rights(permissions, [])


def _within(maker: Rule, own: Rule | None, ids: list[str]) -> Rule:
    fields = maker.fields
    if own and own.fields is not None:
        fields = [name for name in own.fields if maker.allows(name)]
    if own and own.filter is None:
        return Rule(fields, maker.filter)
    named = [{"id": {"_in": ids[n : n + MAX_LISTED_VALUES]}} for n in range(0, len(ids), MAX_LISTED_VALUES)]
    reach = {"_or": [*named, own.filter] if own else named}
    return Rule(fields, {"_and": [maker.filter, reach]} if maker.filter else reach)
