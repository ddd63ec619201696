"""The headers that say who may keep a response, for how long, and what a browser may do with it."""

from pathlib import PurePosixPath

from django.utils.http import content_disposition_header

from caching import tags
from media.models import Asset

YEAR = 365 * 86400
IMMUTABLE = f"max-age={YEAR}, immutable"
REVALIDATE = "max-age=0, must-revalidate"
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
# Browsers' own viewers for these fail in a sandbox. None of them runs script on our origin.
_PLAYED = ("application/pdf", "video/", "audio/")
_SHOWN = (*_PLAYED, "image/", "text/plain")


def cache_tags(asset: Asset) -> list[str]:
    site = asset.site
    return [tags.site(site), tags.collection(site, tags.MEDIA), tags.item(site, tags.MEDIA, asset.pk)]


def is_pinned(asset: Asset, pin: str | None) -> bool:
    return bool(asset.content_hash) and pin == asset.content_hash


def caching(asset: Asset, pin: str | None, site_in_url: bool) -> dict[str, str]:
    headers = {"X-Lumi-Media-Version": asset.content_hash} if asset.content_hash else {}
    lifetime = IMMUTABLE if is_pinned(asset, pin) else REVALIDATE
    if asset.private:
        return headers | {"Cache-Control": "private, no-store"}
    if not site_in_url:
        return headers | {"Cache-Control": f"private, {lifetime}", "Vary": "X-Lumi-Site"}
    return headers | {"Cache-Control": f"public, {lifetime}", "Cache-Tag": ",".join(cache_tags(asset))}


def handling(asset: Asset, content_type: str) -> dict[str, str]:
    headers = {"Content-Type": content_type, "X-Content-Type-Options": "nosniff"}
    # Browsers take any type that ends in +xml for a document.
    if not content_type.startswith(_PLAYED) or content_type.endswith("+xml"):
        headers["Content-Security-Policy"] = _SANDBOX
    if not content_type.startswith(_SHOWN):
        headers["Content-Disposition"] = content_disposition_header(True, PurePosixPath(asset.key).name) or ""
    return headers
