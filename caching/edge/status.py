"""How far each layer has come, for editors, operators and outgoing webhooks."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from caching import consumers, proxies
from caching.edge import layers, rounds
from caching.edge.layers import Layer
from caching.models import Change, Cursor, EdgeAttempt, EdgeHealth, Installation


@dataclass(frozen=True)
class Step:
    name: str
    state: Literal["done", "waiting", "failing"]
    detail: str


@dataclass(frozen=True)
class Backlog:
    changes: int
    seconds: float


def _reached(site: str) -> dict[Layer, int]:
    if not (configured := layers.configured()):
        return {}
    cursors = dict(Cursor.objects.filter(site=site).values_list("consumer", "version"))
    return {layer: cursors.get(layer.name, 0) for layer in configured}


def purged_through(site: str) -> int | None:
    """The newest version that has reached every layer, or `None` when none is configured."""
    return min(_reached(site).values(), default=None)


def of(site: str, version: int) -> list[Step]:
    """One step for each configured layer."""
    return [
        _done(layer, site, version) if reached >= version else _unfinished(layer)
        for layer, reached in _reached(site).items()
    ]


def _done(layer: Layer, site: str, version: int) -> Step:
    if layer == layers.KV:
        return Step(layer.title, "done", "Written. It reaches every location in about a minute.")
    attempts = EdgeAttempt.objects.filter(layer=layer.name, site=site, version__gte=version)
    first = attempts.exclude(outcome=EdgeAttempt.Outcome.FAILED).order_by("pk").first()
    if first and first.outcome == EdgeAttempt.Outcome.BEST_EFFORT:
        return Step(layer.title, "done", "Purged by URL. A few old copies may remain until they expire.")
    return Step(layer.title, "done", "Old copies are purged.")


def _unfinished(layer: Layer) -> Step:
    if (health := rounds.health_of(layer)).errors_in_a_row:
        return Step(layer.title, "failing", trouble(health))
    return Step(layer.title, "waiting", "Being written." if layer == layers.KV else "The purge is on its way.")


def trouble(health: EdgeHealth) -> str:
    seconds = math.ceil(health.not_before - time.time())
    return f"{health.error} Trying again {f'in {seconds} s' if seconds > 0 else 'now'}."


def backlog(layer: Layer, site: str | None = None) -> Backlog:
    """The changes of one site, or of all, that have not reached the layer, and the age of the oldest."""
    changes, seconds = 0, 0.0
    for each, (read, newest) in consumers.behind(layer.name).items():
        if site in (None, each):
            changes += newest - read
            unread = Change.objects.filter(site=each, version__gt=read).order_by("version")
            if oldest := unread.values_list("created_at", flat=True).first():
                seconds = max(seconds, (timezone.now() - oldest).total_seconds())
    return Backlog(changes, seconds)


def proxy_advice() -> str:
    """What to do about an untrusted proxy, if a server has seen one in the last hour."""
    recent = Installation.objects.filter(untrusted_proxy_seen_at__gt=timezone.now() - timedelta(hours=1))
    address = recent.values_list("untrusted_proxy", flat=True).first()
    return proxies.UNTRUSTED_PROXY_ADVICE % address if address and not proxies.is_trusted(address) else ""


def metric_families() -> Iterator[Metric]:
    operations = CounterMetricFamily(
        "lumibase_cache_operations", "Cache operations by layer.", labels=["op", "backend", "result"]
    )
    labels = ["backend", "layer"]
    waiting = GaugeMetricFamily("lumibase_edge_backlog", "Changes that have not reached the layer.", labels=labels)
    age = GaugeMetricFamily("lumibase_edge_backlog_age_seconds", "The age of the oldest of them.", labels=labels)
    counts: Counter[tuple[str, str, str]] = Counter()
    for layer in layers.configured():
        health, behind = rounds.health_of(layer), backlog(layer)
        op = "mirror" if layer == layers.KV else "purgeEdge"
        counts.update({(op, layer.kind, "ok"): health.successes, (op, layer.kind, "error"): health.errors})
        waiting.add_metric([layer.kind, layer.title], behind.changes)
        age.add_metric([layer.kind, layer.title], behind.seconds)
    for names, count in counts.items():
        operations.add_metric(names, count)
    if counts:
        yield from (operations, waiting, age)
