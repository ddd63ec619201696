"""A manual purge. It is a change like any other, so it reaches every layer the same way."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from rest_framework import serializers

from caching import changes, shapes, tags
from caching.origin import origin
from caching.problems import Forbidden, Invalid, Problem
from cms.access.actors import Actor
from cms.actions import audit
from cms.schema.fields import PAGES
from cms.schema.values import each
from cms.validation import Strict, validated


class Purge(Strict):
    tags = serializers.ListField(child=serializers.CharField(max_length=300), default=list, max_length=1000)
    urls = serializers.ListField(child=serializers.CharField(max_length=4000), default=list, max_length=1000)
    everything = serializers.BooleanField(default=False)


def _own_tag(site: str, tag: str) -> str:
    if not tags.site_of(tag):
        raise Invalid("Must be a tag, such as items:{site}:{collection}.")
    if tags.site_of(tag) != site:
        raise Forbidden("This tag belongs to another site.")
    if tag.startswith("page:"):
        # The name by which webhooks tell frontends about a page.
        return tags.value(site, PAGES, tag.split(":", 2)[-1])
    if not shapes.TAG.fullmatch(tag):
        raise Invalid("Must be a tag, such as items:{site}:{collection}.")
    return tag


def _own_url(site: str, url: str) -> tuple[str, str]:
    """The tag that reaches the origin's copies, and the address that the CDN knows."""
    try:
        parts = urlsplit(url)
        route = origin().route(unquote(parts.path), parts.query)
    except (ValueError, Problem):
        raise Invalid("Must be a delivery URL. Purge media by its tag.") from None
    if route.site != site:
        raise Forbidden("This URL belongs to another site.")
    return tags.url(site, route.key), f"{settings.PUBLIC_URL}{parts.path}{'?' if parts.query else ''}{parts.query}"


def purge(actor: Actor, given: Any) -> dict[str, Any]:
    actor.rights.require_manage("site")
    site, asked = actor.site, validated(Purge, given)
    if not any(asked.values()):
        raise Invalid("Give tags, urls or everything.")
    fired = set(
        each(((f"tags.{n}", tag) for n, tag in enumerate(asked["tags"])), lambda _, tag: _own_tag(site, tag)).values()
    )
    urls = each(
        ((f"urls.{n}", url) for n, url in enumerate(asked["urls"])), lambda _, url: _own_url(site, url)
    ).values()
    fired |= {tag for tag, _ in urls} | ({tags.site(site)} if asked["everything"] else set())
    with changes.transaction():
        changes.record(site, fired, urls=[url for _, url in urls])
        summary = "everything" if asked["everything"] else ", ".join(asked["tags"] + asked["urls"])
        audit.record(actor, "purge cache", [("", summary)])
    return asked
