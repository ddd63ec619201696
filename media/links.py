"""The addresses of assets. They are paths: put `settings.PUBLIC_URL` in front for an absolute one."""

import time
from typing import Any
from urllib.parse import quote, urlencode

from django.utils.crypto import constant_time_compare, salted_hmac

from media.models import Asset


def path_of(asset: Asset) -> str:
    return f"/api/v1/media/{quote(asset.key)}"


def pinned(asset: Asset, **parameters: Any) -> str:
    pin = {"v": asset.content_hash} if asset.content_hash else {}
    return f"{path_of(asset)}?{urlencode({'site': asset.site, **pin, **parameters}, safe=',')}"


def _signature(asset: Asset, expires: str) -> str:
    return salted_hmac(__name__, f"{asset.site}:{asset.pk}:{expires}", algorithm="sha256").hexdigest()


def signed(asset: Asset, expires: int, **parameters: Any) -> str:
    """Opens the asset, and any transform of it, until `expires` in Unix seconds."""
    return pinned(asset, **parameters, expires=expires, signature=_signature(asset, str(expires)))


def is_signed(asset: Asset, expires: str, signature: str) -> bool:
    return constant_time_compare(signature, _signature(asset, expires)) and int(expires) > time.time()
