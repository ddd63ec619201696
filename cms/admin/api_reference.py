"""The site's API, browsable, as far as the member's role may see it."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from cms.access.actors import Actor
from cms.admin.base import JsonScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.api import discovery
from cms.schema.catalog import Schema


class Reference(Screen):
    title = "API reference"
    template_name = "admin/api_reference.html"


class OpenApi(JsonScreen):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Trial requests go to the origin that the admin is open at, whichever of the server's names that is.
        return JsonResponse(discovery.openapi_of(self.actor, request.build_absolute_uri("/").rstrip("/")))


class Types(Screen):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return discovery.types_of(self.actor)


urlpatterns = [
    path("api/", Reference.as_view(), name="api_reference"),
    path("api/openapi.json", OpenApi.as_view(), name="openapi"),
    path("api/types.ts", Types.as_view(), name="types"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    yield Link("Model", "API reference", "api", site_url(actor.site, "api_reference"))
