"""Where people land: their site's dashboard, or a choice of sites."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils import timezone

from caching.problems import NotFound
from cms.access.actors import Actor
from cms.admin.base import Page, Screen
from cms.admin.entries.base import icon_of, readable_collections
from cms.admin.entries.entry import Entry, entries_of, look_up
from cms.admin.navigation import Link, site_url, sites_of
from cms.models import Item
from cms.query.reading import Reader
from cms.query.spec import Query
from cms.releases import members
from cms.schema.catalog import CollectionSchema, Schema

_LISTED = 8
_LOOKED_AT = 200


class Upcoming(NamedTuple):
    at: datetime
    verb: str
    title: str
    kind: str
    url: str


class Sites(Page):
    title = "Your sites"
    template_name = "admin/sites.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        sites = list(sites_of(self.user)[:2])
        return redirect(site_url(sites[0].pk, "dashboard")) if len(sites) == 1 else super().get(request)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(every_site=sites_of(self.user))


class Dashboard(Screen):
    title = "Dashboard"
    template_name = "admin/dashboard.html"

    def _recent(self, reader: Reader, collections: list[CollectionSchema]) -> list[Entry]:
        latest = Query(sort=["-updatedAt"], limit=_LISTED)
        found = [(collection, row) for collection in collections for row in reader.find(collection, latest).rows]
        return entries_of(reader, sorted(found, key=lambda pair: pair[1].updated_at, reverse=True)[:_LISTED])

    def _scheduled_releases(self) -> list[Upcoming]:
        if not members.sees_drafts(self.actor):
            return []
        scheduled = members.releases_of(self.actor).filter(publish_at__gt=timezone.now()).order_by("publish_at")
        return [
            Upcoming(at, "Goes live", name, "Release", self.url("release", key))
            for at, name, key in scheduled.values_list("publish_at", "name", "pk")[:_LISTED]
            if at
        ]

    def _scheduled_entries(self, reader: Reader) -> list[Upcoming]:
        items = Item.objects.filter(collection__site=self.actor.site)
        moments: list[tuple[Any, ...]] = [
            (*found, verb)
            for column, verb in (("publish_at", "Goes live"), ("unpublish_at", "Comes down"))
            for found in items.filter(**{f"{column}__isnull": False})
            .order_by(column)
            .values_list(column, "collection__name", "pk")[:_LOOKED_AT]
        ]
        visible = {each.id: each for each in look_up(reader, {(name, key) for _, name, key, _ in moments}) if each.item}
        return [
            Upcoming(at, verb, entry.title, entry.collection.label, entry.url)
            for at, _, key, verb in moments
            if (entry := visible.get(key))
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        reader = Reader(self.schema, self.actor.rights, drafts=True)
        collections = readable_collections(self.actor, self.schema)
        return super().get_context_data(
            tiles=[(each, icon_of(each), self.actor.rights.rule(each.name, "create")) for each in collections],
            recent=self._recent(reader, collections),
            scheduled=sorted(self._scheduled_entries(reader) + self._scheduled_releases())[:_LISTED],
        )


class Missing(Page):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not request.path.endswith("/"):
            return redirect(request.get_full_path(force_append_slash=True))
        raise NotFound("There is nothing at this address.")


final_urlpatterns = [path("<path:rest>", Missing.as_view())]
global_urlpatterns = [path("", Sites.as_view(), name="index")]
urlpatterns = [path("", Dashboard.as_view(), name="dashboard")]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    yield Link("", "Dashboard", "space_dashboard", site_url(actor.site, "dashboard"))
