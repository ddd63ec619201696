"""Assets as content sees them."""

from collections.abc import Collection
from typing import Any

from cms.access.rights import Rights
from cms.schema.fields import MEDIA
from media.models import Asset


def deliverable(site: str, rights: Rights, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """What a `media` field delivers for each of the assets that exist and that the caller may see."""
    assets = Asset.objects.filter(site=site, pk__in=ids)
    if rights.rule(MEDIA, "read") is None:
        assets = assets.filter(private=False)
    return {
        asset.pk: {"id": asset.pk, "key": asset.key, "url": f"/api/v1/media/{asset.key}?site={site}"}
        for asset in assets
    }
