"""Mirrors published pages to Workers KV: content under a new key, then the pointer, then the CDN's purge."""

import random
import time

from django.conf import settings
from django.db import transaction
from django.db.models import Min

from caching import consumers, sql
from caching import tags as vocabulary
from caching.edge import kv, layers, outdating, rounds, trust
from caching.edge.backlog import Targets
from caching.edge.calls import Failure, counted
from caching.edge.cloudflare_api import Api
from caching.edge.copies import Copy
from caching.edge.purging import purge_later
from caching.models import EdgeAttempt, EdgeHealth, MirroredPage, MirroredSite, MirroredTag, SiteVersion

_PAGES_PER_ROUND = 500
_BYTES_PER_ROUND = 10 << 20
_RENDER_SECONDS_PER_ROUND = 3
_CHECK_EVERY_SECONDS = 300


class Mirror:
    layer = layers.KV

    def is_pending(self) -> bool:
        return bool(pending_sites())

    def do_round(self, health: EdgeHealth, renew: rounds.Renew) -> float:
        api = Api(settings.CF_KV_API_TOKEN)
        if sites := pending_sites():
            _Round(random.choice(sites), kv.Namespace(api), renew).run()
        # A round writes each key once, and KV takes one write a second to a key.
        return max(api.calls * settings.CF_SECONDS_PER_CALL, settings.KV_SECONDS_PER_KEY) if api.calls else 0


def pending_sites() -> list[str]:
    statement = (
        "SELECT newest.site FROM caching_siteversion newest"
        " LEFT JOIN caching_mirroredsite mirrored ON mirrored.site = newest.site"
        " WHERE mirrored.site IS NULL OR mirrored.read < newest.version OR mirrored.check_at <= $1"
    )
    return [site for (site,) in sql.run(statement, [time.time()])]


def start_afresh(sites: list[str]) -> None:
    """Has every page written again under a new epoch, whatever KV holds."""
    while True:
        with consumers.lease(rounds.lease_name(layers.KV)) as held:
            if held:
                MirroredSite.objects.filter(site__in=sites).update(epoch="", check_at=0)
                return
        time.sleep(0.1)


class _Round:
    def __init__(self, site: str, namespace: kv.Namespace, renew: rounds.Renew) -> None:
        self.site = site
        self.namespace = namespace
        self.renew = renew
        self.newest = SiteVersion.objects.get(site=site)
        self.mirrored = MirroredSite.objects.get_or_create(site=site)[0]
        self.outdated = self.mirrored.pages.exclude(outdated_by=None)

    def run(self) -> None:
        outdating.catch_up(self.mirrored, self.newest.version)
        try:
            written, unwritten = self._write_pages(self._render())
            first_outdated = self.outdated.aggregate(first=Min("outdated_by"))["first"]
            self._write_record(up_to_date=first_outdated is None)
            consumers.advance(layers.KV.name, self.site, (first_outdated or self.newest.version + 1) - 1)
            if unwritten:
                raise Failure(f"KV did not take {counted(unwritten, 'page')} of {written + unwritten}.")
        except Failure as failure:
            self._note(EdgeAttempt.Outcome.FAILED, str(failure))
            raise
        if written:
            self._note(EdgeAttempt.Outcome.DONE, f"Wrote {counted(written, 'page')}.")
        if first_outdated is None:
            self.mirrored.check_at = time.time() + _CHECK_EVERY_SECONDS
            self.mirrored.save(update_fields=["check_at"])

    def _note(self, outcome: str, detail: str) -> None:
        rounds.note(layers.KV, {self.site: self.newest.version}, outcome, detail)

    def _render(self) -> list[Copy]:
        copies, size, stop_at = [], 0, time.monotonic() + _RENDER_SECONDS_PER_ROUND
        # Newest first, so that an editor's publish does not wait behind a backfill.
        for page in self.outdated.order_by("-outdated_by")[:_PAGES_PER_ROUND]:
            copies.append(Copy.of(page))
            size += len(copies[-1].body)
            if size > _BYTES_PER_ROUND or time.monotonic() > stop_at:
                break
        return copies

    def _write(self, values: dict[str, str]) -> set[str]:
        if not self.renew():
            raise Failure("This worker was too slow, and another took over.")
        return self.namespace.write(values)

    def _write_pages(self, copies: list[Copy]) -> tuple[int, int]:
        """Gives the number of pages that were written, and that KV did not take."""
        position = (self.newest.version, self.newest.token)
        changed = [copy for copy in copies if copy.digest != copy.page.digest]
        # If we die after a write, the next round must not take the old digest for what KV holds.
        MirroredPage.objects.filter(pk__in=[copy.page.pk for copy in changed]).update(digest="")
        failed = self._write({copy.content_key(position): copy.body.decode() for copy in changed if copy.body})
        stored = [copy for copy in changed if copy.content_key(position) not in failed]
        failed = self._write({copy.pointer_key: copy.pointer(self.mirrored.epoch, position) for copy in stored})
        written = [copy for copy in stored if copy.pointer_key not in failed]
        unchanged = [copy for copy in copies if copy.digest == copy.page.digest]
        for copy in written:
            copy.page.written_at = time.time()
        with transaction.atomic():
            _mark_current(unchanged + written)
            self._purge_once_spread({copy.own_tag for copy in written})
        return len(written), len(changed) - len(written)

    def _write_record(self, *, up_to_date: bool) -> None:
        held, now, has_pages = self.mirrored.record, time.time(), self.mirrored.pages.exists()
        record = trust.record_for(self.mirrored, self.newest.due, now, extend=up_to_date and has_pages)
        if record == held or not (held or has_pages):
            return
        if self._write({kv.site_key(self.site): kv.encoded(record)}):
            raise Failure("KV did not take the site's record.")
        with transaction.atomic():
            if trust.cuts_copies_short(held, record, now):
                self._purge_once_spread({vocabulary.site(self.site)})
            self.mirrored.record = record
            self.mirrored.save(update_fields=["record"])

    def _purge_once_spread(self, tags: set[str]) -> None:
        """Until then, the Worker can refill its cache from a location that lags."""
        if layers.CLOUDFLARE in layers.configured():
            purge_later(layers.CLOUDFLARE, Targets(self.site, tags), settings.KV_SPREAD_SECONDS)


def _mark_current(copies: list[Copy]) -> None:
    MirroredTag.objects.filter(page__in=[copy.page.pk for copy in copies]).delete()
    MirroredPage.objects.filter(pk__in=[copy.page.pk for copy in copies if not copy.page.listed]).delete()
    sql.insert("caching_mirroredtag", ["page_id", "tag"], [(copy.page.pk, tag) for copy in copies for tag in copy.tags])
    sql.run_many(
        "UPDATE caching_mirroredpage SET outdated_by = NULL, digest = $2, written_at = $3 WHERE id = $1",
        [(copy.page.pk, copy.digest, copy.page.written_at) for copy in copies],
    )
