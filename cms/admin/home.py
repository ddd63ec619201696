"""Where people land: their site's dashboard, or a choice of sites."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from cms.access.actors import Actor
from cms.admin.base import Page, Screen
from cms.admin.navigation import Link, site_url, sites_of
from cms.schema.catalog import Schema


class Sites(Page):
    title = "Your sites"
    template_name = "admin/sites.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        sites = list(sites_of(self.user)[:2])
        return redirect(site_url(sites[0].pk, "dashboard")) if len(sites) == 1 else super().get(request)


class Dashboard(Screen):
    title = "Dashboard"
    template_name = "admin/screen.html"


global_urlpatterns = [path("", Sites.as_view(), name="index")]
urlpatterns = [path("", Dashboard.as_view(), name="dashboard")]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    yield Link("", "Dashboard", "space_dashboard", site_url(actor.site, "dashboard"))
