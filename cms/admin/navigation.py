"""The sidebar and the site switcher."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from cms.access.actors import Actor
from cms.admin import registry
from cms.models import Site, User
from cms.schema.catalog import Schema

GROUPS = ("", "Content", "Library", "Model", "Settings")
_SITES_IN_SWITCHER = 20


@dataclass(frozen=True)
class Link:
    group: str
    label: str
    icon: str
    url: str


def site_url(site: str, name: str, *args: Any) -> str:
    return reverse(f"admin:{name}", args=[site, *args])


def sites_of(user: User) -> QuerySet[Site]:
    sites = Site.objects.only("name").order_by("name", "pk")
    return sites if user.is_superuser else sites.filter(memberships__user=user)


def switcher(user: User) -> dict[str, Any]:
    sites = list(sites_of(user)[: _SITES_IN_SWITCHER + 1])
    return {"sites": sites[:_SITES_IN_SWITCHER], "more_sites": len(sites) > _SITES_IN_SWITCHER}


def sidebar(actor: Actor, schema: Schema, path: str) -> dict[str, Any]:
    """Groups that `GROUPS` does not name come last."""
    links = [link for offer in registry.offered("links") for link in offer(actor, schema)]
    names = dict.fromkeys([*GROUPS, *(link.group for link in links)])
    groups = {name: [link for link in links if link.group == name] for name in names}
    return {
        "groups": [(name, members) for name, members in groups.items() if members],
        "current": max((link.url for link in links if path.startswith(link.url)), key=len, default=""),
    }
