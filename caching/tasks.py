"""The edge's background jobs. Each finds its own work in the database, so a lost message only delays."""

import time
from functools import partial
from typing import Any

from celery import shared_task
from django.db.models import Max

from caching.edge import layers, rounds
from caching.edge.cloudflare import Cloudflare
from caching.edge.mirror import Mirror
from caching.edge.purging import Purging
from caching.edge.varnish import Varnish
from caching.models import EdgeAttempt, EdgeUrl, SecondPurge

_HISTORY_ROWS = 5000
_ABANDONED_SECONDS = 7 * 86400


@shared_task
def mirror_pages() -> None:
    rounds.drain(Mirror())


@shared_task
def purge_cloudflare() -> None:
    rounds.drain(Purging(layers.CLOUDFLARE, Cloudflare, layers.KV if layers.KV in layers.configured() else None))


@shared_task
def purge_varnish() -> None:
    rounds.drain(*(Purging(layer, partial(Varnish, layer.url)) for layer in layers.varnishes()))


@shared_task
def tidy_edge() -> None:
    now = time.time()
    newest = EdgeAttempt.objects.aggregate(newest=Max("pk"))["newest"] or 0
    EdgeAttempt.objects.filter(pk__lte=newest - _HISTORY_ROWS).delete()
    EdgeUrl.objects.filter(expires__lt=now).delete()
    in_use = [layer.name for layer in layers.configured()]
    SecondPurge.objects.filter(due__lt=now - _ABANDONED_SECONDS).exclude(layer__in=in_use).delete()


def followers() -> list[Any]:
    """The tasks that follow the change log for the configured layers."""
    tasks = {"kv": mirror_pages, "cloudflare": purge_cloudflare, "varnish": purge_varnish}
    return [task for kind, task in tasks.items() if any(layer.kind == kind for layer in layers.configured())]
