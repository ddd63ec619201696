"""Preview tokens: signed, expiring, and never worth more than their maker's rights at the moment of use."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from django.core import signing
from django.db.models import F

from caching.problems import Forbidden, Unauthenticated
from cms.access import bundles
from cms.access.actors import Actor
from cms.access.rights import Rights, Rule
from cms.models import Item, Release, ReleaseEntry
from cms.query.operators import MAX_LISTED_VALUES
from cms.releases import members
from cms.schema import catalog, refit
from cms.schema.fields import MEDIA

DEFAULT_SECONDS = 3600
MAX_SECONDS = 7 * 86400
_SALT = "lumibase.preview"


@dataclass(frozen=True)
class Preview:
    rights: Rights
    # The options of a reader that shows it.
    view: dict[str, Any]


def make_token(actor: Actor, *, item_id: str = "", release_id: str = "", seconds: int = DEFAULT_SECONDS) -> str:
    """For one item or page, for one release, or for the whole site."""
    claims = {"site": actor.site, "by": actor.id, "item": item_id, "release": release_id}
    return signing.dumps(claims | {"until": int(time.time()) + seconds}, salt=_SALT)


def open_token(site: str, token: str, caller: Rights | None = None) -> Preview:
    """`caller` holds the rights of the API key that came with the token, if one did."""
    try:
        claims = signing.loads(token, salt=_SALT)
        if claims["site"] == site and claims["until"] > time.time():
            maker = bundles.rights_in(bundles.compile_bundle(site, claims["by"]))
            if not claims["item"] and not claims["release"]:
                return Preview(maker, {"drafts": True})
            entries = members.by_collection(_entries(site, claims))
            only, earlier = [key for ids in entries.values() for key in ids], scheduled_data(site, claims["release"])
            return Preview(_narrowed(site, maker, caller, entries), {"drafts": True, "only": only, "earlier": earlier})
    except (signing.BadSignature, Unauthenticated, Forbidden, Release.DoesNotExist):
        pass
    raise Unauthenticated("The preview link is invalid or has expired.")


def _entries(site: str, claims: dict[str, Any]) -> list[members.Target]:
    if claims["release"]:
        entries = Release.objects.get(site=site, pk=claims["release"]).entries
        return list(entries.values_list("item__collection__name", "item"))
    return list(Item.objects.filter(collection__site=site, pk=claims["item"]).values_list("collection__name", "pk"))


def scheduled_data(site: str, release_id: str) -> dict[str, dict[str, Any]]:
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
