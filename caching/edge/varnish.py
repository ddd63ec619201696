"""Purges one Varnish server that runs lumibase.vcl."""

from urllib.parse import urlsplit

import requests
from django.conf import settings
from more_itertools import chunked

from caching import tags as vocabulary
from caching.edge.calls import Failure, Purged, counted, send

# Varnish takes 8 KB in one header, and a tag is at most about 160 bytes.
_TAGS_PER_CALL = 40
_MAX_TAGS = 1000
_TIMEOUT = 2


class Varnish:
    rest_seconds = 0.0

    def __init__(self, url: str) -> None:
        self.url = url

    def purge(self, tags: set[str], urls: set[str], *, frugal: bool) -> Purged:
        tags = vocabulary.widened(tags, _MAX_TAGS)
        with requests.Session() as session:
            # Varnish is next door, and refuses a purge that came through a proxy.
            session.trust_env = False
            evicted = sum(
                self._call(session, "/", {"xkey-purge": " ".join(batch)})
                for batch in chunked(sorted(tags), _TAGS_PER_CALL)
            )
            for url in sorted(urls):
                self._call(session, urlsplit(url)._replace(scheme="", netloc="").geturl(), {})
        by_url = f" Purged {counted(len(urls), 'URL')}." if urls else ""
        return Purged(f"Purged {counted(len(tags), 'tag')}, which evicted {counted(evicted, 'response')}.{by_url}")

    def _call(self, session: requests.Session, path: str, headers: dict[str, str]) -> int:
        host = {"Host": urlsplit(settings.PUBLIC_URL).netloc}
        response = send(session, "PURGE", self.url + path, timeout=_TIMEOUT, headers=headers | host)
        evicted = response.headers.get("X-Lumi-Purged", "")
        if response.status_code != 200 or not evicted.isdecimal():
            raise Failure(
                f"The purge was answered with {response.status_code} and not carried out. Check that Varnish runs"
                " LumiBase's VCL, and that this machine is in its `purgers` list."
            )
        return int(evicted)
