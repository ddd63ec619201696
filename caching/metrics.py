"""Prometheus counters, and the exposition that sums them over worker processes."""

import logging
import os
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from prometheus_client import REGISTRY, Counter, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

logger = logging.getLogger(__name__)

# How long an event loop may add up its counts before it writes them.
COUNTING_SECONDS = 0.02

_OPERATIONS = Counter("lumibase_cache_operations", "Cache operations by layer.", ["op", "backend", "result"])
_ERRORS = Counter("lumibase_delivery_errors", "Delivery responses with a status of 400 or more.", ["status"])
NEGATIVE_HITS = Counter("lumibase_cache_negative_hits", "Requests answered by a tombstone.")
NEGATIVE_WRITES = Counter("lumibase_cache_negative_writes", "Tombstones written.")


@cache
def operation(op: str, backend: str, result: str) -> Counter:
    return _OPERATIONS.labels(op, backend, result)


@cache
def error(status: int) -> Counter:
    return _ERRORS.labels(status)


def families() -> Iterator[Metric]:
    """Every metric of this server. A source may add samples to a family that the processes count too."""
    counted = MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else REGISTRY
    by_name = {family.name: family for family in counted.collect()}
    for source in settings.METRIC_SOURCES:
        try:
            for family in import_string(source)():
                if by_name.setdefault(family.name, family) is not family:
                    by_name[family.name].samples.extend(family.samples)
        except Exception:
            # The rest is wanted most when a dependency is down.
            logger.exception("Metrics from %s are missing.", source)
    return iter(by_name.values())


class _Everything:
    def collect(self) -> Iterator[Metric]:
        return families()


def exposition() -> bytes:
    # So that it covers all that any worker has answered by now.
    time.sleep(2 * COUNTING_SECONDS)
    everything: Any = _Everything()
    return generate_latest(everything)
