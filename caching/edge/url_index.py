"""`edgeurls:{tag}`: the URLs rendered under each tag, for a CDN that refuses tags. In Redis, or else the database."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.conf import settings
from django.db import connections, transaction
from more_itertools import chunked

from caching import installation, link, sql
from caching import tags as vocabulary

logger = logging.getLogger(__name__)
URLS_PER_TAG = 200
_MAX_URL_LENGTH = 2000
_MAX_QUEUED = 5000
# Stands for the URLs that were left out.
_MORE = "*"
_ADD = f"""
for _, key in ipairs(KEYS) do
  redis.call('ZREMRANGEBYSCORE', key, 0, ARGV[2])
  local fits = redis.call('ZSCORE', key, ARGV[1]) or redis.call('ZCARD', key) < {URLS_PER_TAG}
  redis.call('ZADD', key, 'GT', ARGV[3], fits and ARGV[1] or '{_MORE}')
  redis.call('EXPIREAT', key, redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2])
end
"""

# A URL, its tags, and when no CDN holds it any longer.
Render = tuple[str, list[str], int]
_queued: deque[Render] = deque(maxlen=_MAX_QUEUED)
_writer = ThreadPoolExecutor(1, "url-index")
_write_is_due = threading.Event()


@dataclass(frozen=True)
class Known:
    urls: set[str]
    complete: bool
    reachable: bool = True


def remember(site: str, url: str, header_tags: list[str], lifetime: int = 0) -> None:
    """Takes a path with its query. Another thread does the writing, so that no render waits for it or fails by it."""
    if settings.CF_PURGE_API_TOKEN:
        # The origin goes on answering from its own cache, which writes nothing here, for its soft TTL.
        lifetime = lifetime or 2 * (settings.CACHE_SOFT_TTL + settings.DELIVER_SMAXAGE + settings.DELIVER_SWR)
        _queued.append((url if len(url) <= _MAX_URL_LENGTH else _MORE, header_tags, int(time.time()) + lifetime))
        if not _write_is_due.is_set():
            _write_is_due.set()
            _writer.submit(_write_queued)


def look_up(tags: set[str], limit: int) -> Known:
    _writer.submit(_write_queued).result()
    # Every response carries its site's tag, so an index without that has lost something.
    sites = {vocabulary.site(vocabulary.site_of(tag)) for tag in tags}
    paths: set[str] = set()
    complete = True
    for batch in chunked(sorted(tags | sites), 100):
        if (found := _read(batch)) is None:
            return Known(set(), complete=False, reachable=False)
        for tag in batch:
            complete &= tag not in sites or bool(found.get(tag))
            paths.update(found.get(tag, ()) if tag in tags else ())
        if len(paths) > limit:
            complete = False
            break
    urls = {settings.PUBLIC_URL + path for path in sorted(paths - {_MORE})[:limit]}
    return Known(urls, complete and _MORE not in paths)


def _key(tag: str) -> str:
    return f"{installation.namespace()}edgeurls:{tag}"


def _write_queued() -> None:
    _write_is_due.clear()
    renders = [_queued.popleft() for _ in range(len(_queued))]
    now = int(time.time())
    try:
        for batch in chunked(renders, 100):
            if settings.REDIS_URL:
                link.send([("EVAL", _ADD, len(tags), *map(_key, tags), url, now, ends) for url, tags, ends in batch])
            else:
                _insert(batch, now)
    except Exception:
        logger.exception("Some URLs were left out of the edge's index.")
        connections.close_all()


def _insert(renders: Iterable[Render], now: int) -> None:
    # Sorted, so that two servers lock rows in the same order.
    rows = sorted({(tag, url, now, ends) for url, tags, ends in renders for tag in tags})
    with transaction.atomic():
        sql.run_many(
            "INSERT INTO caching_edgeurl (tag, url, expires) VALUES ($1, CASE"
            " WHEN EXISTS (SELECT 1 FROM caching_edgeurl WHERE tag = CAST($1 AS VARCHAR) AND url = $2)"
            f" OR (SELECT count(*) FROM caching_edgeurl WHERE tag = $1 AND expires > $3) < {URLS_PER_TAG}"
            f" THEN $2 ELSE '{_MORE}' END, $4) ON CONFLICT (tag, url) DO UPDATE SET expires = $4"
            " WHERE caching_edgeurl.expires < $4",
            rows,
        )


def _read(tags: list[str]) -> dict[str, list[str]] | None:
    if settings.REDIS_URL:
        replies = link.send([("ZRANGEBYSCORE", _key(tag), time.time(), "+inf") for tag in tags], insist=True)
        if any(reply is link.FAILED for reply in replies):
            return None
        return {tag: [url.decode() for url in reply] for tag, reply in zip(tags, replies, strict=True)}
    found: dict[str, list[str]] = {}
    statement = f"SELECT tag, url FROM caching_edgeurl WHERE tag {sql.among('$1')} AND expires > $2"
    for tag, url in sql.run(statement, [tags, time.time()]):
        found.setdefault(tag, []).append(url)
    return found
