"""Follows the change log for one CDN. A round merges all that is pending, and moves on only once it is purged."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from caching import consumers, sql
from caching.edge import backlog, rounds
from caching.edge.backlog import Targets
from caching.edge.calls import Failure, Purger
from caching.edge.layers import Layer
from caching.models import Change, EdgeAttempt, EdgeHealth, SecondPurge

# So many fit one call, even when each is purged whole.
_SITES_PER_ROUND = 30
_FRUGAL_SECONDS = 120


def purge_later(layer: Layer, targets: Targets, seconds: float) -> None:
    if targets:
        SecondPurge.objects.create(
            layer=layer.name,
            site=targets.site,
            tags=sorted(targets.tags),
            urls=sorted(targets.urls),
            due=time.time() + seconds,
        )


@dataclass(frozen=True)
class Purging:
    layer: Layer
    new_purger: Callable[[], Purger]
    # The layer from which this one refills, and which therefore goes first.
    after: Layer | None = None

    def is_pending(self) -> bool:
        return bool(self._stretches()) or self._second_purges().exists()

    def do_round(self, health: EdgeHealth, renew: rounds.Renew) -> float:
        stretches = self._stretches()
        fresh = [backlog.merged(site, *stretch) for site, stretch in stretches.items()]
        repeated, spent = self._due_again(set(stretches))
        versions: dict[str, int | None] = {targets.site: None for targets in repeated}
        versions |= {targets.site: stretches[targets.site][1] for targets in fresh if targets}
        purger = self.new_purger()
        if versions:
            self._purge(purger, [*fresh, *repeated], versions, health)
        with transaction.atomic():
            for targets in fresh:
                purge_later(self.layer, targets, settings.EDGE_REFILL_SECONDS)
                consumers.advance(self.layer.name, targets.site, stretches[targets.site][1])
            sql.run(f"DELETE FROM caching_secondpurge WHERE id {sql.among('$1')}", [spent])
        return purger.rest_seconds

    def _purge(self, purger: Purger, all_: list[Targets], versions: dict[str, int | None], health: EdgeHealth) -> None:
        try:
            purged = purger.purge(
                {tag for targets in all_ for tag in targets.tags},
                {url for targets in all_ for url in targets.urls},
                frugal=health.rate_limited_at > time.time() - _FRUGAL_SECONDS,
            )
        except Failure as failure:
            rounds.note(self.layer, versions, EdgeAttempt.Outcome.FAILED, str(failure))
            raise
        outcome = EdgeAttempt.Outcome.BEST_EFFORT if purged.best_effort else EdgeAttempt.Outcome.DONE
        rounds.note(self.layer, versions, outcome, purged.detail)

    def _stretches(self) -> dict[str, tuple[int, int]]:
        """The versions that are ready to be purged, for each site: after the first, through the second."""
        behind = consumers.behind(self.layer.name)
        if behind and self.after:
            for site, (mirrored, _) in consumers.behind(self.after.name).items():
                if site in behind:
                    read, newest = behind[site]
                    behind[site] = read, min(newest, max(mirrored, _waited_for_long_enough(site, read)))
        ready = [(site, stretch) for site, stretch in behind.items() if stretch[0] < stretch[1]]
        # A random choice starves no site, however busy the others are.
        return dict(random.sample(ready, min(len(ready), _SITES_PER_ROUND)))

    def _second_purges(self) -> QuerySet[SecondPurge]:
        return SecondPurge.objects.filter(layer=self.layer.name, due__lte=time.time())

    def _due_again(self, sites: set[str]) -> tuple[list[Targets], list[int]]:
        by_site: dict[str, Targets] = {}
        spent = []
        for second in self._second_purges().order_by("due").iterator(100):
            if second.site in sites or len(sites) < _SITES_PER_ROUND:
                sites.add(second.site)
                by_site.setdefault(second.site, Targets(second.site)).add(second.tags, second.urls)
                spent.append(second.pk)
        return list(by_site.values()), spent


def _waited_for_long_enough(site: str, after: int) -> int:
    since = timezone.now() - timedelta(seconds=settings.KV_WAIT_SECONDS)
    waiting = Change.objects.filter(site=site, version__gt=after, created_at__lte=since)
    return waiting.aggregate(newest=Max("version"))["newest"] or after
