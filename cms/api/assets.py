"""Managing assets: by key under /media, and by id, as content holds them, under /assets."""

import time
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.clickjacking import xframe_options_exempt
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cms import assets
from cms.actions import assets as actions
from cms.api import downloads
from cms.api.base import ManagementView, body_stream, reply
from cms.api.items import uses
from cms.content import usage
from cms.schema import catalog
from cms.validation import Strict, validated
from media import keys, links
from media.models import Asset


def declared_size(request: HttpRequest) -> int | None:
    length = request.META.get("CONTENT_LENGTH", "")
    return int(length) if length.isdecimal() else None


class Library(ManagementView):
    def get(self, request: Request) -> Response:
        found = assets.find(self.actor, request.query_params.dict())
        listed = [assets.described(self.actor, asset) for asset in found.assets]
        return reply(listed, total=found.total, nextCursor=found.next_cursor)


class Upload(ManagementView):
    def put(self, request: Request, key: str) -> Response:
        details: dict[str, Any] = {"private": self.flag("private")} if "private" in request.query_params else {}
        if "alt" in request.query_params:
            details["alt"] = request.query_params["alt"]
        asset = actions.upload(
            self.actor,
            key,
            body_stream(request),
            content_type=request.headers.get("Content-Type", ""),
            size=declared_size(request),
            details=details,
            overwrite=request.headers.get("If-None-Match") != "*",
        )
        return reply(assets.described(self.actor, asset), 201)


class OneAsset(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        return reply(assets.described(self.actor, assets.readable(self.actor, id)))

    def patch(self, request: Request, id: str) -> Response:
        return reply(assets.described(self.actor, actions.update(self.actor, id, self.body)))

    def delete(self, request: Request, id: str) -> Response:
        actions.delete(self.actor, id, confirm=self.flag("confirm"))
        return Response(status=204)


class File(Upload, OneAsset):
    post = Upload.put

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Reading needs no key and is open to every origin, unlike the rest."""
        if request.method in ("GET", "HEAD"):
            return xframe_options_exempt(downloads.download)(request, kwargs["key"])
        if request.method == "OPTIONS" and request.headers.get("Access-Control-Request-Method") in ("GET", "HEAD"):
            return downloads.preflight()
        return super().dispatch(request, *args, **kwargs)

    def _id(self, key: str) -> str:
        found = Asset.objects.filter(site=self.actor.site, key=keys.checked(key))
        return found.values_list("pk", flat=True).first() or ""

    def patch(self, request: Request, key: str) -> Response:
        return super().patch(request, self._id(key))

    def delete(self, request: Request, key: str) -> Response:
        return super().delete(request, self._id(key))


class Usage(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        return uses(usage.of(self.actor, catalog.current(self.actor.site), assets.readable(self.actor, id).pk))


class Signing(Strict):
    expiresIn = serializers.IntegerField(min_value=1, max_value=7 * 24 * 3600, default=3600)


class SignedUrl(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        asset = assets.readable(self.actor, id)
        expires = int(time.time()) + validated(Signing, self.body)["expiresIn"]
        url = settings.PUBLIC_URL + links.signed(asset, expires)
        return reply({"url": url, "expiresAt": datetime.fromtimestamp(expires, UTC)})
