"""Names, lifetime and count of tombstones: cache entries that remember a confirmed absence."""

import random
import time
from collections.abc import Iterable, Iterator

from django.conf import settings
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from caching import installation, link
from caching.origin import origin

_JITTER = 0.2


def name(site: str, kind: str, identifier: str) -> str:
    return f"neg:{site}:{kind}:{identifier}"


def key(tombstone: str) -> str:
    return f"{installation.namespace()}{origin().fingerprint()}:{tombstone}"


def lifetime() -> float:
    return settings.NEGATIVE_CACHE_TTL * random.uniform(1 - _JITTER, 1 + _JITTER)


def _census() -> str:
    """A sorted set of tombstones by expiry, which counts them without a scan."""
    return f"{installation.namespace()}tombstones"


def count_commands(tombstone: str, expires: float) -> list[link.Command]:
    return [
        ("ZADD", _census(), expires, tombstone),
        ("ZREMRANGEBYSCORE", _census(), 0, time.time()),
        ("EXPIRE", _census(), 2 * settings.NEGATIVE_CACHE_TTL),
    ]


def lift_commands(tombstones: Iterable[str]) -> list[link.Command]:
    if not (names := list(tombstones)):
        return []
    return [("DEL", *map(key, names)), ("ZREM", _census(), *names)]


def metric_families() -> Iterator[Metric]:
    [count] = link.send([("ZCOUNT", _census(), time.time(), "+inf")])
    if count is not link.FAILED:
        yield GaugeMetricFamily("lumibase_cache_tombstones", "Tombstones held in Redis.", count)
