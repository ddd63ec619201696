"""The API's description of itself. Its modules are imported on first use, as most processes never need them."""

from django.conf import settings
from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from cms.access.actors import Actor
from cms.api.base import ManagementView
from cms.schema import catalog


def openapi_of(actor: Actor, server: str) -> dict[str, object]:
    from cms.discovery import document

    return document.build(catalog.current(actor.site), actor.rights, server)


def types_of(actor: Actor) -> HttpResponse:
    from cms.discovery import typescript

    source = typescript.build(catalog.current(actor.site), actor.rights)
    return HttpResponse(source, content_type="text/plain; charset=utf-8")


class OpenApi(ManagementView):
    def get(self, request: Request) -> Response:
        return Response(openapi_of(self.actor, settings.PUBLIC_URL))


class Types(ManagementView):
    def get(self, request: Request) -> HttpResponse:
        return types_of(self.actor)
