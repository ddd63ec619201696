"""Addresses at which an outside service makes a rendition in our place."""

import hmac
from base64 import urlsafe_b64encode

from django.conf import settings

from media import links
from media.images.transform import Plan, Transform
from media.models import Asset


def _base64(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def imgproxy_signature(path: str) -> str:
    return _base64(hmac.digest(settings.IMGPROXY_KEY, settings.IMGPROXY_SALT + path.encode(), "sha256"))


def _imgproxy(source: str, asked: Transform, plan: Plan) -> str:
    mode = "force" if asked.fit == "fill" else "fill"
    options = f"rs:{mode}:{plan.width}:{plan.height}:0/g:fp:{asked.focus[0]:.3f}:{asked.focus[1]:.3f}/q:{plan.quality}"
    path = f"/{options}/{_base64(source.encode())}.{plan.format.replace('jpeg', 'jpg')}"
    return f"{settings.IMGPROXY_URL}/{imgproxy_signature(path)}{path}"


def _cloudflare(source: str, asked: Transform, plan: Plan) -> str:
    options = (
        f"width={plan.width},height={plan.height},fit=cover,gravity={asked.focus[0]:.3f}x{asked.focus[1]:.3f},"
        f"format={plan.format},quality={plan.quality},metadata=none"
    )
    return f"{settings.PUBLIC_URL}/cdn-cgi/image/{options}/{source}"


def address(asset: Asset, asked: Transform, plan: Plan) -> str:
    """Empty if there is no service, or if it may not see the file or cannot make this rendition."""
    if not settings.IMAGE_RESIZER or asset.private or asset.frames > 1:
        return ""
    # A service keeps what it makes for as long as it likes, so it must get these very bytes or none.
    source = settings.PUBLIC_URL + links.pinned(asset, exact="true")
    if settings.IMAGE_RESIZER == "imgproxy":
        return _imgproxy(source, asked, plan)
    readable = asset.content_type not in ("image/tiff", "image/avif")
    writable = plan.format in ("jpeg", "webp", "avif") and asked.fit != "fill"
    return _cloudflare(source, asked, plan) if readable and writable else ""
