"""Checks a deployment as a visitor sees it, and says what to change."""

import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

import requests
from django.conf import settings

from caching import changes
from caching import tags as vocabulary
from caching.edge import kv, layers, status
from caching.edge.calls import Failure, send
from caching.edge.cloudflare_api import Api
from caching.models import MirroredPage, SiteVersion
from caching.tags import PAGES

_FROM_CACHE = ("HIT", "STALE", "UPDATING", "REVALIDATED")
_BYPASS_ADVICE = "Have the CDN bypass its cache for requests with an Authorization header."


@dataclass(frozen=True)
class Finding:
    claim: str
    # Empty when the claim holds.
    advice: str = ""


def _finding(claim: str, holds: bool, advice: str) -> Finding:
    return Finding(claim, "" if holds else advice)


def _from_cache(response: requests.Response) -> bool:
    verdicts = [response.headers.get(name, "").upper() for name in ("CF-Cache-Status", "X-Cache")]
    return any(verdict.startswith(_FROM_CACHE) for verdict in verdicts)


def _within(seconds: float, check: Callable[[], bool]) -> bool:
    ends = time.monotonic() + seconds
    while not check():
        if time.monotonic() > ends:
            return False
        time.sleep(0.25)
    return True


class Check:
    def __init__(self, site: str, patience: float) -> None:
        self.site = site
        self.patience = patience
        self.session = requests.Session()
        # Any site has this list. The origin ignores `check`, and the CDN has never seen it.
        self.probe = f"/api/v1/deliver/pages/{site}?limit=1&check={secrets.token_hex(6)}"

    def findings(self) -> Iterator[Finding]:
        try:
            yield from self._delivery()
        except Failure as failure:
            advice = f"{failure} Check that LUMIBASE_PUBLIC_URL leads to a running server."
            yield Finding(f"{settings.PUBLIC_URL} answers", advice)
        if layers.KV in layers.configured():
            yield self._kv_token()
        if advice := status.proxy_advice():
            yield Finding("Proxies are trusted", advice)

    def _get(self, path: str, **headers: str) -> requests.Response:
        return send(self.session, "GET", settings.PUBLIC_URL + path, timeout=10, headers=headers)

    def _delivery(self) -> Iterator[Finding]:
        first = self._get(self.probe)
        if first.status_code != 200:
            raise Failure(f"The site's list of pages was answered with {first.status_code}.")
        yield Finding(f"{settings.PUBLIC_URL} answers")
        cached = _within(min(self.patience, 3), lambda: _from_cache(self._get(self.probe)))
        yield _finding(
            "JSON is cached",
            cached,
            "Point LUMIBASE_PUBLIC_URL at the CDN. On Cloudflare, add a Cache Rule that makes /api/v1/deliver/"
            " eligible for cache, and let Edge TTL use the origin's headers.",
        )
        lifetime = self._get(self.probe).headers.get("Cache-Control", "")
        yield _finding(
            "Browsers keep no copy",
            "max-age=0" in lifetime.replace(" ", "").split(","),
            f"Browsers are told “{lifetime}”, and no purge reaches them. Set Browser TTL to respect the origin.",
        )
        yield from self._bypasses()
        if layers.KV in layers.configured():
            yield from self._worker()
        yield from self._purge(cached)

    def _bypasses(self) -> Iterator[Finding]:
        """The origin refuses a made-up key or token, so a 200 is the public copy."""
        keyed = self._get(self.probe, Authorization="Bearer none")
        yield _finding("Requests with a key bypass the cache", keyed.status_code != 200, _BYPASS_ADVICE)
        yield _finding(
            "Previews bypass the cache",
            self._get(f"{self.probe}&preview=none").status_code != 200,
            "Keep the whole query string in the CDN's cache key, and bypass the cache when it has `preview`.",
        )

    def _worker(self) -> Iterator[Finding]:
        pages = MirroredPage.objects.filter(site=self.site, locale="", outdated_by=None).exclude(digest="gone")
        if page := pages.order_by("written_at").first():
            response = self._get(f"/api/v1/deliver/page/{self.site}/{quote(page.slug)}")
            yield _finding(
                "The Worker serves pages from KV",
                response.headers.get("X-Lumi-Cache", "").startswith("kv"),
                "Deploy the Worker on this host's /api/v1/deliver/page/*, bound to CF_KV_NAMESPACE_ID."
                " If the mirror was written just now, try again in two minutes.",
            )

    def _purge(self, cached: bool) -> Iterator[Finding]:
        """Goes through the change log, as a publish does, so it checks the background tasks too."""
        if not set(layers.configured()) - {layers.KV}:
            advice = "Set CF_PURGE_ZONE_ID and CF_PURGE_API_TOKEN, or LUMIBASE_VARNISH_URLS."
            yield Finding("A publish purges the CDN", advice)
            return
        changes.record(self.site, edge_tags=[vocabulary.members(self.site, PAGES)])
        version = SiteVersion.objects.get(site=self.site).version
        _within(self.patience, lambda: (status.purged_through(self.site) or 0) >= version)
        steps = status.of(self.site, version)
        for step in steps:
            advice = step.detail if step.state == "failing" else "Nothing picked it up. Is `lumibase worker` running?"
            yield _finding(f"{step.name} takes a change", step.state == "done", advice)
        if cached and all(step.state == "done" for step in steps):
            yield _finding(
                "A purge evicts",
                _within(self.patience, lambda: not _from_cache(self._get(self.probe))),
                "The purge was accepted, but the copy stayed. Check that the zone or the Varnish servers are the ones"
                " in front of this host, that they may purge by tag, and that no proxy strips Cache-Tag.",
            )

    def _kv_token(self) -> Finding:
        claim = "The KV token may write"
        try:
            kv.Namespace(Api(settings.CF_KV_API_TOKEN)).write({"check": "ok"})
        except Failure as failure:
            return Finding(claim, f"{failure} CF_KV_API_TOKEN needs the permission Workers KV Storage: Edit.")
        return Finding(claim)
