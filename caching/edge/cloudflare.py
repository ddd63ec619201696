"""Purges a Cloudflare zone by tag, or by URL where tags are refused."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from django.conf import settings
from more_itertools import chunked

from caching import tags as vocabulary
from caching.edge import url_index
from caching.edge.calls import Failure, Purged, Refusal, counted
from caching.edge.cloudflare_api import Api
from caching.origin import origin

BATCH = 30
# The free plan takes five tag purges a minute, so a round that would need more uses coarser tags.
_CALLS_PER_ROUND = 3
_MAX_URLS = 1500
_MEDIA_PREFIX = "/api/v1/media/"


class Cloudflare:
    def __init__(self) -> None:
        self.api = Api(settings.CF_PURGE_API_TOKEN)

    @property
    def rest_seconds(self) -> float:
        return self.api.calls * settings.CF_SECONDS_PER_CALL

    def purge(self, tags: set[str], urls: set[str], *, frugal: bool) -> Purged:
        sent = vocabulary.widened(tags, BATCH if frugal else BATCH * _CALLS_PER_ROUND)
        try:
            self.send("tags", sent)
        except Refusal as refusal:
            return self._by_url(tags, urls, refusal)
        try:
            self.send("files", urls)
        except Refusal as refusal:
            # Left as it is, one URL that Cloudflare dislikes would hold up every later purge.
            self.send("tags", {vocabulary.site(_site_of(url)) for url in urls})
            return Purged(f"URLs were refused: {refusal} Purged the whole site.")
        named = [counted(len(things), noun) for things, noun in ((sent, "tag"), (urls, "URL")) if things]
        return Purged(f"Purged {' and '.join(named)}.")

    def send(self, field: str, values: Iterable[str]) -> None:
        for batch in chunked(sorted(values), BATCH):
            self.api.call("POST", f"/zones/{settings.CF_PURGE_ZONE_ID}/purge_cache", {field: batch})

    def _by_url(self, tags: set[str], urls: set[str], refusal: Refusal) -> Purged:
        known = url_index.look_up(tags, _MAX_URLS)
        if not known.complete:
            with suppress(Refusal):
                self.send("prefixes", _prefixes(tags))
                return Purged(
                    f"Tags were refused: {refusal} The URL index is incomplete, so whole paths were purged.", True
                )
        if not known.reachable:
            raise Failure(f"Tags were refused: {refusal} The URL index is in Redis, which does not answer.")
        self.send("files", urls := urls | known.urls)
        missing = "" if known.complete else " The index is incomplete, and a purge by prefix was refused too."
        return Purged(f"Tags were refused: {refusal} Purged {counted(len(urls), 'known URL')}.{missing}", True)


def _site_of(url: str) -> str:
    return origin().route(unquote(urlsplit(url).path), "").site


def _prefixes(tags: set[str]) -> list[str]:
    """A prefix clears every query variant. The site is not at the start of a path, so it clears every site too."""
    with_media = any(vocabulary.collection_of(tag) == vocabulary.MEDIA or tag.startswith("deliver:") for tag in tags)
    paths = [*origin().prefixes, *([_MEDIA_PREFIX] if with_media else [])]
    return [settings.PUBLIC_URL.partition("://")[2] + path for path in paths]
