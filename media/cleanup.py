"""Deletes the files that no asset needs any more."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from caching import consumers
from media.models import Asset, Leftover, Rendition
from media.storage import OWN, spool, store

_BATCH = 500


def leave_behind(files: Iterable[str]) -> None:
    """They stay for a while, for downloads under way and for a database that is restored from a backup."""
    Leftover.objects.bulk_create(
        [Leftover(file=file) for file in set(files) if file.startswith(OWN)],
        update_conflicts=True,
        update_fields=["since"],
        unique_fields=["file"],
    )


def discard(rows: Iterable[Leftover | Rendition]) -> None:
    for row in rows:
        if not Asset.objects.filter(file=row.file).exists():
            store().delete(row.file)
        row.delete()


@shared_task
def clean_up_media() -> None:
    kept = timedelta(hours=settings.MEDIA_KEEP_HOURS)
    spool.discard_abandoned(kept.total_seconds())
    current = Asset.objects.filter(pk=OuterRef("asset_id"), content_hash=OuterRef("content_hash"))
    # A rendition that is still being written would otherwise lose its row, and never be deleted.
    outdated = Rendition.objects.filter(~Exists(current), created_at__lt=timezone.now() - timedelta(minutes=10))
    queues: list[QuerySet[Any]] = [Leftover.objects.filter(since__lt=timezone.now() - kept), outdated]
    with consumers.lease("media clean-up", 300) as renew:
        for unneeded in queues:
            while renew and renew() and (batch := list(unneeded[:_BATCH])):
                discard(batch)
