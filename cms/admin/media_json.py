"""What the library's script and the media picker call. `static/lumibase/uploading.js` is the client for uploads."""

from itertools import count
from pathlib import PurePosixPath
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from cms import assets
from cms.access.actors import Actor
from cms.actions import assets as actions
from cms.admin.base import JsonScreen
from cms.admin.navigation import site_url
from cms.api.assets import declared_size
from cms.api.base import body_stream
from cms.schema.fields import MEDIA
from media import keys
from media.images.facts import SVG, WEB_IMAGES
from media.models import Asset

THUMBNAIL_PIXELS = 400
_ICONS = {"video/": "movie", "audio/": "music_note", "image/": "image", "application/pdf": "picture_as_pdf"}


def picture(asset: Asset, pixels: int) -> str | None:
    """The path of a still that fits a square of `pixels`."""
    if not (asset.frames or asset.content_type in (SVG, *WEB_IMAGES)):
        return None
    still = "jpeg" if asset.frames > 1 else "webp"
    return assets.address_for_editors(asset, width=pixels, height=pixels, fit="contain", format=still)


def tile(site: str, asset: Asset) -> dict[str, Any]:
    """`thumbnail` is `None` for a file that is no image."""
    return {
        "name": PurePosixPath(asset.key).name,
        "thumbnail": picture(asset, THUMBNAIL_PIXELS),
        "icon": next((icon for kind, icon in _ICONS.items() if asset.content_type.startswith(kind)), "draft"),
        "editUrl": site_url(site, "media_file", asset.pk),
    }


def card(actor: Actor, asset: Asset) -> dict[str, Any]:
    """The API's description, with what a tile needs besides."""
    return assets.described(actor, asset) | tile(actor.site, asset)


class Search(JsonScreen):
    """GET with `search`, `type` (such as `image/`), `ids` (comma-separated), `cursor` and `limit`."""

    needs = (MEDIA, "read")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        found = assets.find(self.actor, request.GET.dict())
        cards = [card(self.actor, asset) for asset in found.assets]
        return JsonResponse({"data": cards, "meta": {"total": found.total, "nextCursor": found.next_cursor}})


def _unused(site: str, key: str) -> str:
    wanted, own = PurePosixPath(key), Asset.objects.filter(site=site)
    if not own.filter(key=key).exists():
        return key
    taken = set(own.filter(key__startswith=f"{wanted.with_suffix('')}-").values_list("key", flat=True))
    return next(each for n in count(2) if (each := str(wanted.with_stem(f"{wanted.stem}-{n}"))) not in taken)


class Upload(JsonScreen):
    """POST the file's bytes with `?name=`, which gets a number if it is taken, or with `?replace={id}`."""

    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        actor, replaced = self.actor, request.GET.get("replace")
        if replaced:
            key = assets.readable(actor, replaced).key
        else:
            actor.rights.require(MEDIA, "create")
            key = _unused(actor.site, keys.checked(request.GET.get("name", "")))
        asset = actions.upload(
            actor,
            key,
            body_stream(request),
            content_type=request.content_type or "",
            size=declared_size(request),
            details={"private": True} if request.GET.get("private") == "true" else {},
            overwrite=bool(replaced),
        )
        return JsonResponse({"data": card(actor, asset), "meta": {}}, status=201)


urlpatterns = [
    path("media/search", Search.as_view(), name="media_search"),
    path("media/upload", Upload.as_view(), name="media_upload"),
]
