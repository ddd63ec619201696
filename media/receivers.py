"""What follows from a change to an asset, however it was made."""

from typing import Any

from django.dispatch import receiver

from caching import changes, tags
from caching.tracking import Pairs, rows_changed
from media import cleanup, describing
from media.models import Asset


def _visible(asset: Asset | None) -> Any:
    return asset and (describing.delivered(asset), asset.created_by)


@receiver(rows_changed, sender=Asset)
def asset_changed(pairs: Pairs[Asset], **_: Any) -> None:
    cleanup.leave_behind(
        [before.file for before, after in pairs if before and not (after and after.file == before.file)]
    )
    for before, after in pairs:
        if _visible(before) == _visible(after):
            continue
        for site, asset in {row.site: row for row in (before, after) if row}.items():
            kind = "media.updated" if asset is after else "media.deleted"
            public = any(row and not row.private for row in (before, after))
            event = changes.event_of(kind, tags.MEDIA, public=public, id=asset.pk, slug=asset.key)
            changes.record(site, [tags.item(site, tags.MEDIA, asset.pk)], events=[event])
