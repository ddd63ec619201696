"""Where people land: their site's dashboard, or a choice of sites."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from cms.access.actors import Actor
from cms.admin.base import Page, Screen
from cms.admin.entries.base import icon_of, readable_collections
from cms.admin.entries.entry import Entry, entries_of, look_up
from cms.admin.navigation import Link, site_url, sites_of
from cms.models import Item
from cms.query.reading import Reader
from cms.query.spec import Query
from cms.schema.catalog import CollectionSchema, Schema

_LISTED = 8
_LOOKED_AT = 200


class Sites(Page):
    title = "Your sites"
    template_name = "admin/sites.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        sites = list(sites_of(self.user)[:2])
        return redirect(site_url(sites[0].pk, "dashboard")) if len(sites) == 1 else super().get(request)


class Dashboard(Screen):
    title = "Dashboard"
    template_name = "admin/dashboard.html"

    def _recent(self, reader: Reader, collections: list[CollectionSchema]) -> list[Entry]:
        latest = Query(sort=["-updatedAt"], limit=_LISTED)
        found = [(collection, row) for collection in collections for row in reader.find(collection, latest).rows]
        return entries_of(reader, sorted(found, key=lambda pair: pair[1].updated_at, reverse=True)[:_LISTED])

    def _scheduled(self, reader: Reader) -> list[tuple[datetime, str, Entry]]:
        items = Item.objects.filter(collection__site=self.actor.site)
        moments = [
            (*found, verb)
            for column, verb in (("publish_at", "Goes live"), ("unpublish_at", "Comes down"))
            for found in items.filter(**{f"{column}__isnull": False})
            .order_by(column)
            .values_list(column, "collection__name", "pk")[:_LOOKED_AT]
        ]
        visible = {each.id: each for each in look_up(reader, {(name, key) for _, name, key, _ in moments}) if each.item}
        return [(at, verb, visible[key]) for at, _, key, verb in sorted(moments) if key in visible][:_LISTED]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        reader = Reader(self.schema, self.actor.rights, drafts=True)
        collections = readable_collections(self.actor, self.schema)
        return super().get_context_data(
            tiles=[(each, icon_of(each), self.actor.rights.rule(each.name, "create")) for each in collections],
            recent=self._recent(reader, collections),
            scheduled=self._scheduled(reader),
        )


global_urlpatterns = [path("", Sites.as_view(), name="index")]
urlpatterns = [path("", Dashboard.as_view(), name="dashboard")]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    yield Link("", "Dashboard", "space_dashboard", site_url(actor.site, "dashboard"))
