"""Runs a layer's work in rounds: one worker at a time, resting between rounds and backing off after a failure."""

import logging
import random
import time
from collections.abc import Callable
from typing import Protocol

from django.db.models import F, QuerySet

from caching import consumers
from caching.edge.calls import Failure
from caching.edge.layers import Layer
from caching.models import EdgeAttempt, EdgeHealth

logger = logging.getLogger(__name__)
_LONGEST_BACKOFF = 30
# The jobs poll every second, so a longer rest needs no thread to sit through it.
_LONGEST_SLEEP = 1.5

Renew = Callable[[], bool]


class Work(Protocol):
    @property
    def layer(self) -> Layer: ...

    def is_pending(self) -> bool: ...

    def do_round(self, health: EdgeHealth, renew: Renew) -> float:
        """Gives the seconds to rest before the next round, or raises `Failure`."""


def drain(*works: Work) -> None:
    """Looks again after letting go of a lease, so that a wake-up which found it taken is not lost."""
    while sum(_try_round(work) for work in works):
        pass


def lease_name(layer: Layer) -> str:
    return f"edge:{layer.name}"


def _try_round(work: Work) -> bool:
    if not work.is_pending() or _rest_left(health_of(work.layer)) > _LONGEST_SLEEP:
        return False
    with consumers.lease(lease_name(work.layer)) as renew:
        if renew is None:
            return False
        health = EdgeHealth.objects.get_or_create(layer=work.layer.name)[0]
        if (rest := _rest_left(health)) > (0 if health.errors_in_a_row else _LONGEST_SLEEP):
            return False
        time.sleep(rest)
        try:
            rest = work.do_round(health, renew)
        except Failure as failure:
            _back_off(work.layer, health, failure)
            return False
        if health.errors_in_a_row:
            logger.info("%s works again.", work.layer.title)
        _stored(work.layer).update(errors_in_a_row=0, error="", not_before=time.time() + rest)
        return True


def _back_off(layer: Layer, health: EdgeHealth, failure: Failure) -> None:
    if health.error != str(failure):
        logger.warning("%s: %s The work is kept, and will be tried again.", layer.title, failure)
    backoff = min(2 ** min(health.errors_in_a_row, 10), _LONGEST_BACKOFF) * random.uniform(1, 1.2)
    now = time.time()
    _stored(layer).update(
        errors=F("errors") + 1,
        errors_in_a_row=health.errors_in_a_row + 1,
        error=str(failure),
        not_before=now + (max(failure.retry_after, 1.1) if failure.retry_after else backoff),
        rate_limited_at=now if failure.rate_limited else health.rate_limited_at,
    )


def _rest_left(health: EdgeHealth) -> float:
    return max(0.0, health.not_before - time.time())


def _stored(layer: Layer) -> QuerySet[EdgeHealth]:
    return EdgeHealth.objects.filter(layer=layer.name)


def health_of(layer: Layer) -> EdgeHealth:
    return _stored(layer).first() or EdgeHealth(layer=layer.name)


def retry_now(layer: Layer) -> None:
    _stored(layer).filter(errors_in_a_row__gt=0).update(not_before=0)


def note(layer: Layer, versions: dict[str, int | None], outcome: str, detail: str) -> None:
    """Adds a round to the history of each site that it was for."""
    EdgeAttempt.objects.bulk_create(
        EdgeAttempt(layer=layer.name, site=site, version=version, outcome=outcome, detail=detail)
        for site, version in versions.items()
    )
    if outcome != EdgeAttempt.Outcome.FAILED:
        _stored(layer).update(successes=F("successes") + 1)
