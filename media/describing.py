"""Assets as JSON."""

from typing import Any

from django.conf import settings

from media import links
from media.models import Asset


def delivered(asset: Asset) -> dict[str, Any]:
    """Nothing here expires or depends on the caller, so it can be cached until the asset changes."""
    return {
        "id": asset.pk,
        "key": asset.key,
        "url": settings.PUBLIC_URL + links.pinned(asset),
        "version": asset.content_hash or None,
        "contentType": asset.content_type,
        "size": asset.size,
        "width": asset.width,
        "height": asset.height,
        "alt": asset.alt,
        "focus": asset.focus,
        "placeholder": asset.placeholder or None,
        "private": asset.private,
    }


def managed(asset: Asset) -> dict[str, Any]:
    return delivered(asset) | {
        "contentHash": asset.content_hash or None,
        "createdBy": asset.created_by,
        "createdAt": asset.created_at,
        "updatedAt": asset.updated_at,
    }
