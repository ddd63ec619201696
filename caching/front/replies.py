"""The status, headers and body that go out for an entry or a problem."""

import gzip
import re
import time
from functools import lru_cache
from typing import Any

import orjson
from django.conf import settings

from caching.front.entries import Entry, Headers, Reply
from caching.origin import JSON
from caching.problems import NotFound, Problem

_MIN_COMPRESSED_BYTES = 1024
_GZIP_REFUSED = re.compile(rb"gzip\s*;\s*q=0(\.0*)?\s*(,|$)")
_ALWAYS = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"ETag, Retry-After, X-Lumi-Cache"),
    (b"x-content-type-options", b"nosniff"),
]


def _encoded(headers: dict[str, str]) -> Headers:
    return _ALWAYS + [(name.lower().encode(), value.encode()) for name, value in headers.items()]


def for_problem(problem: Problem) -> Reply:
    body = orjson.dumps(problem.body())
    headers = {"content-type": JSON, "content-length": str(len(body)), "cache-control": "no-store"}
    return problem.status, _encoded(headers | problem.headers), body


async def send_problem(send: Any, problem: Problem) -> None:
    """Answers an ASGI request."""
    status, headers, body = for_problem(problem)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


# One body and one set of headers, whatever the reason.
NOT_FOUND = for_problem(NotFound())
PREFLIGHT: Reply = (
    204,
    _encoded(
        {
            "access-control-allow-methods": "GET, HEAD, OPTIONS",
            "access-control-allow-headers": "Authorization, *",
            "access-control-max-age": "86400",
        }
    ),
    b"",
)


def edge_lifetime(due: float) -> tuple[int, int]:
    """The CDN's lifetime and stale window, cut so that no copy outlives the site's next scheduled moment."""
    lifetime, stale = settings.DELIVER_SMAXAGE, settings.DELIVER_SWR
    if due:
        left = max(0, int(due - time.time()))
        lifetime = min(lifetime, left)
        stale = min(stale, left - lifetime)
    return lifetime, stale


def _matches(etag: str, if_none_match: bytes) -> bool:
    return etag.encode() in if_none_match or if_none_match == b"*"


@lru_cache(64)
def _takes_gzip(accept_encoding: bytes) -> bool:
    return b"gzip" in accept_encoding and not _GZIP_REFUSED.search(accept_encoding)


def for_entry(entry: Entry, layer: str, due: float, if_none_match: bytes, accept_encoding: bytes) -> Reply:
    if entry.status == NotFound.status:
        return NOT_FOUND
    unchanged = bool(if_none_match) and entry.status == 200 and _matches(entry.etag, if_none_match)
    variant = (layer, unchanged, _takes_gzip(accept_encoding))
    if due and due - time.time() < settings.DELIVER_SMAXAGE + settings.DELIVER_SWR + 1:
        return _build(entry, *variant, due)
    reply = entry.replies.get(variant)
    if reply is None:
        reply = _build(entry, *variant, 0)
        if layer == "process":
            entry.replies[variant] = reply
    return reply


def _build(entry: Entry, layer: str, unchanged: bool, takes_gzip: bool, due: float) -> Reply:
    headers = {"etag": entry.etag, "vary": "Authorization", "x-lumi-cache": layer, **entry.headers}
    if layer == "stale":
        headers["cache-control"] = "no-store"
    elif entry.header_tags:
        lifetime, stale = edge_lifetime(due)
        headers["cache-control"] = f"public, max-age=0, s-maxage={lifetime}"
        headers["cdn-cache-control"] = f"max-age={lifetime}, stale-while-revalidate={stale}, stale-if-error={stale}"
        headers["cache-tag"] = entry.header_tags
    else:
        headers["cache-control"] = "private, no-store"
    compress = takes_gzip and len(entry.body) >= _MIN_COMPRESSED_BYTES
    if compress:
        headers |= {"etag": "W/" + entry.etag, "vary": "Authorization, Accept-Encoding"}
    if unchanged:
        return 304, _encoded(headers), b""
    body = entry.body
    if compress:
        body = entry.compressed = entry.compressed or gzip.compress(body, compresslevel=4, mtime=0)
        headers["content-encoding"] = "gzip"
    headers |= {"content-type": entry.content_type, "content-length": str(len(body))}
    return entry.status, _encoded(headers), body
