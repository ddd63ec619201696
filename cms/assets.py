"""Assets as a caller may read them."""

import time
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework import serializers

from caching import shapes
from caching.problems import NotFound
from cms.access import asset_rules
from cms.access.actors import Actor
from cms.access.rights import Rights
from cms.schema.fields import MEDIA
from cms.validation import named, validated
from media import describing, links
from media.models import Asset

_OPTIONAL_FIELDS = ("alt", "focus")


def _trimmed(description: dict[str, Any], rights: Rights) -> dict[str, Any]:
    rule = rights.rule(MEDIA, "read")
    return {
        name: value
        for name, value in description.items()
        if name not in _OPTIONAL_FIELDS or (rule and rule.allows(name))
    }


def visible(site: str, rights: Rights, ids: Collection[str]) -> QuerySet[Asset]:
    return Asset.objects.filter(Q(private=False) | asset_rules.permitted(rights, "read"), site=site, pk__in=ids)


def deliverable(site: str, rights: Rights, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """What a `media` field delivers for each of the assets that exist and that the caller may see."""
    found = visible(site, rights, ids)
    return {
        asset.pk: _trimmed(describing.delivered(asset), rights) if asset.private else describing.delivered(asset)
        for asset in found
    }


def described(actor: Actor, asset: Asset) -> dict[str, Any]:
    return _trimmed(describing.managed(asset), actor.rights)


def permitted(actor: Actor, action: str = "read") -> QuerySet[Asset]:
    return Asset.objects.filter(asset_rules.permitted(actor.rights, action), site=actor.site)


def may(actor: Actor, action: str, asset: Asset) -> bool:
    return permitted(actor, action).filter(pk=asset.pk).exists()


def readable(actor: Actor, asset_id: str) -> Asset:
    actor.rights.require(MEDIA, "read")
    if not shapes.ID.fullmatch(asset_id) or (asset := permitted(actor).filter(pk=asset_id).first()) is None:
        raise NotFound("There is no such file.")
    return asset


def address_for_editors(asset: Asset, **parameters: Any) -> str:
    """A path that opens in a browser with no key. For a private asset it is signed, and lasts for some hours."""
    if not asset.private:
        return links.pinned(asset, **parameters)
    return links.signed(asset, int(time.time()) + 4 * 3600, **parameters)


class Search(serializers.Serializer):
    search = serializers.CharField(max_length=200, default="", allow_blank=True)
    prefix = serializers.CharField(max_length=500, default="", allow_blank=True)
    type = serializers.CharField(max_length=127, default="", allow_blank=True)
    ids = serializers.CharField(max_length=21 * 200, default="", allow_blank=True)
    cursor = named(shapes.ID, "the nextCursor of an earlier reply", default="", allow_blank=True)
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50)


@dataclass(frozen=True)
class Found:
    assets: list[Asset]
    total: int
    next_cursor: str | None


def find(actor: Actor, parameters: dict[str, Any]) -> Found:
    """Newest first. Every word of `search` must be in the key or the alt text."""
    rule, asked = actor.rights.require(MEDIA, "read"), validated(Search, parameters)
    found = permitted(actor).filter(
        asset_rules.starting_with("key", asked["prefix"]), content_type__startswith=asked["type"]
    )
    for word in unicodedata.normalize("NFC", asked["search"]).split():
        found = found.filter(Q(key__icontains=word) | (Q(alt__icontains=word) if rule.allows("alt") else Q()))
    if asked["ids"]:
        found = found.filter(pk__in=asked["ids"].split(","))
    rest, limit = found.filter(pk__lt=asked["cursor"]) if asked["cursor"] else found, asked["limit"]
    page = list(rest.order_by("-pk")[: limit + 1])
    return Found(page[:limit], found.count(), page[limit - 1].pk if len(page) > limit else None)
