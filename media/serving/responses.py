"""The response for an asset that the caller may have.

Its headers and its bytes come from the same row, whose file is never rewritten, so an overwrite cannot split them.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import cast

from django.http import HttpRequest, HttpResponse, HttpResponseNotModified, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils.http import parse_etags

from caching.edge import url_index
from caching.problems import Invalid, NotFound
from media import links, renditions, resizers
from media.images import engine, facts, transform
from media.images.transform import Plan, Transform
from media.models import Asset, Rendition
from media.serving import lanes, policy, ranges
from media.storage import spool, store

logger = logging.getLogger(__name__)
SLOW_SECONDS = 1.0


@dataclass(frozen=True)
class _Body:
    content_type: str
    size: int
    # Takes the start and the length.
    read: Callable[[int, int], lanes.Chunks]
    # A rendition that is made again, by another libvips, has the same weak ETag and may have other bytes.
    resumable: bool = False


class _Deferred(Exception):
    pass


def _no_image(content_type: str) -> Invalid:
    return Invalid(f"Only JPEG, PNG, WebP, AVIF, GIF and TIFF images can be transformed, and this is {content_type}.")


@dataclass(frozen=True)
class _Download:
    request: HttpRequest
    asset: Asset
    # Whose budget pays for a new rendition; empty for a caller who has none.
    address: str

    def respond(self, asked: Transform | None) -> HttpResponseBase:
        asset = self.asset
        if asked is None or asset.content_type in (facts.SVG, "image/apng"):
            return self._unless_current(asset.content_hash) or self._send(self._original(), asset.content_hash)
        if not asset.content_hash:
            return self._send(self._unstored_rendition(asked), "")
        if not (asset.frames and asset.width and asset.height):
            raise _no_image(asset.content_type)
        plan = asked.plan(asset.content_type, asset.width, asset.height, asset.frames)
        if elsewhere := resizers.address(asset, asked, plan):
            return HttpResponseRedirect(elsewhere)
        validator = f"{asset.content_hash}-{plan.name}"
        return self._unless_current(validator) or self._rendition(plan, validator)

    def _unless_current(self, validator: str) -> HttpResponseBase | None:
        held = {tag.removeprefix("W/") for tag in parse_etags(self.request.headers.get("If-None-Match", ""))}
        if validator and held & {f'"{validator}"', "*"}:
            return HttpResponseNotModified(headers={"ETag": f'W/"{validator}"'})
        return None

    def _original(self) -> _Body:
        asset = self.asset
        size = asset.size if asset.content_hash else store().size(asset.file)
        return _Body(asset.content_type, size, partial(store().read, asset.file), resumable=True)

    def _admit_rendering(self, plan: Plan) -> None:
        if not lanes.was_deferred(self.request):
            renditions.charge(self.address, self.asset, plan)
        if lanes.defer_rendering(self.request):
            raise _Deferred

    def _rendition(self, plan: Plan, validator: str) -> HttpResponseBase:
        def send(rendition: Rendition) -> HttpResponseBase:
            return self._send(
                _Body(plan.content_type, rendition.size or 0, partial(store().read, rendition.file)), validator
            )

        if found := renditions.stored(self.asset, plan):
            try:
                return send(found)
            except FileNotFoundError:
                found.delete()
        self._admit_rendering(plan)
        return send(renditions.make(self.asset, plan))

    def _unstored_rendition(self, asked: Transform) -> _Body:
        """Without a fingerprint, nothing tells whether a stored rendition is still of this file."""
        if not self.asset.content_type.startswith("image/"):
            raise _no_image(self.asset.content_type)
        self._admit_rendering(asked.plan(self.asset.content_type, transform.MAX_SIDE, transform.MAX_SIDE, 1))
        with store().local(self.asset.file) as path:
            found = facts.of(path, self.asset.content_type)
            if not (found.frames and found.width and found.height):
                raise _no_image(found.content_type)
            plan = asked.plan(found.content_type, found.width, found.height, found.frames)
            image = engine.render(path, plan)
        return _Body(plan.content_type, len(image), lambda start, length: spool.chunks(BytesIO(image[start:]), length))

    def _send(self, body: _Body, validator: str) -> HttpResponseBase:
        request, etag = self.request, f'W/"{validator}"' if validator else ""
        asked = ranges.asked_in(request, body.size, etag if body.resumable else None)
        part = asked or range(body.size)
        response: HttpResponseBase
        if request.method == "HEAD":
            response = HttpResponse()
        elif len(part) <= spool.CHUNK_BYTES:
            response = HttpResponse(b"".join(body.read(part.start, len(part))))
        else:
            response = lanes.streamed(request, body.read(part.start, len(part)))
        headers = policy.handling(self.asset, body.content_type) | {
            "Accept-Ranges": "bytes",
            "Content-Length": str(len(part)),
        }
        if asked:
            response.status_code = 206
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{body.size}"
        return _with(response, headers | ({"ETag": etag} if etag else {}))


def _with(response: HttpResponseBase, headers: dict[str, str]) -> HttpResponseBase:
    for name, value in headers.items():
        response[name] = value
    return response


def _is_outdated(asset: Asset) -> bool:
    return not Asset.objects.filter(pk=asset.pk, content_hash=asset.content_hash, private=asset.private).exists()


def for_asset(request: HttpRequest, asset: Asset, address: str = "") -> HttpResponseBase:
    query, started = cast(dict[str, str], request.GET.dict()), time.monotonic()
    if query.get("exact") == "true" and not policy.is_pinned(asset, query.get("v")):
        raise NotFound
    try:
        response = _Download(request, asset, address).respond(transform.asked_in(query))
    except _Deferred:
        return HttpResponse(status=202)
    except FileNotFoundError:
        logger.error("The file %s of the asset %s is missing from storage.", asset.file, asset.pk)
        raise NotFound from None
    if time.monotonic() - started > SLOW_SECONDS and _is_outdated(asset):
        # It could reach the CDN after the last purge, and stay there for a year.
        return _with(response, {"Cache-Control": "no-store"})
    headers = policy.caching(asset, query.get("v"), bool(query.get("site")))
    if headers["Cache-Control"] == f"public, {policy.IMMUTABLE}":
        url = f"{links.path_of(asset)}?{request.META['QUERY_STRING']}"
        url_index.remember(asset.site, url, policy.cache_tags(asset), policy.YEAR)
    return _with(response, headers)
