"""Answers a delivery request. The ASGI and the Django middleware both end up here."""

import logging
import time
from collections.abc import Mapping
from functools import lru_cache

from caching import metrics, proxies, request_ids, shapes, sql
from caching.front import admission, follower, lookup, process, replies, sitelog
from caching.front.entries import Entry, Reply
from caching.front.runtime import Runtime
from caching.origin import Absent, Bundle, Route, origin
from caching.problems import Invalid, MethodNotAllowed, NotFound, Problem, ServerError, Unavailable

logger = logging.getLogger(__name__)
MAX_URL_LENGTH = 8192
_MAX_REMEMBERED_URL_LENGTH = 600
_PROCESS_HITS = metrics.operation("get", "process", "hit")


def require_site_shape(header: str) -> None:
    if not shapes.SITE_ID.fullmatch(header):
        raise Invalid("X-Lumi-Site must be a site id, such as demo.", code="TENANT_INVALID")


@lru_cache(2048)
def _remembered_route(path: str, query: bytes) -> Route:
    return origin().route(path, query.decode(errors="replace"))


def _route(path: str, query: bytes) -> Route:
    length = len(path) + len(query)
    if length <= _MAX_REMEMBERED_URL_LENGTH:
        return _remembered_route(path, query)
    if len(query) > MAX_URL_LENGTH:
        raise Invalid(f"The query string is longer than the limit of {MAX_URL_LENGTH} bytes.")
    return _remembered_route.__wrapped__(path, query)


async def answer(
    runtime: Runtime, method: str, path: str, raw_path: bytes, query: bytes, headers: Mapping[bytes, bytes], peer: str
) -> Reply:
    try:
        if method == "OPTIONS":
            return replies.PREFLIGHT
        if method != "GET" and method != "HEAD":
            raise MethodNotAllowed("Delivery is read-only.", headers={"Allow": "GET, HEAD, OPTIONS"})
        reply = await _read(runtime, path, raw_path, query, headers, peer)
    except (NotFound, Absent):
        reply = replies.NOT_FOUND
    except Problem as problem:
        reply = replies.for_problem(problem)
    except sql.UNREACHABLE:
        reply = replies.for_problem(Unavailable())
    except Exception:
        request_id = request_ids.adopt(headers.get(b"x-request-id", b"").decode("latin-1"))
        logger.exception("Delivering %r failed.", path)
        reply = replies.for_problem(ServerError(request_id))
    if reply[0] >= 400:
        runtime.count(metrics.error(reply[0]))
    return (reply[0], reply[1], b"") if method == "HEAD" else reply


async def _read(
    runtime: Runtime, path: str, raw_path: bytes, query: bytes, headers: Mapping[bytes, bytes], peer: str
) -> Reply:
    address = proxies.budget_owner(peer, headers.get(b"x-forwarded-for", b""), headers.get(b"cf-connecting-ip", b""))
    try:
        if b"x-lumi-site" in headers:
            require_site_shape(headers[b"x-lumi-site"].decode("latin-1"))
        route = _route(path, query)
    except Problem:
        await admission.count_visitor(runtime, address)
        raise

    bundle: Bundle | None = None
    authorization = headers.get(b"authorization")
    due = 0.0
    try:
        if authorization is None:
            pointer = await admission.admit_visitor(runtime, route.site, address)
            key = route.key
        else:
            pointer, bundle = await admission.admit_key(runtime, route.site, address, authorization.decode("latin-1"))
            key = f"{bundle.identity} {route.key}"
        position, due = pointer.position, pointer.due
        entry = process.responses.get(key)
        if entry and entry.position == position and entry.aged_at > time.time():
            runtime.count(_PROCESS_HITS)
            layer = "process"
        elif not (entry or bundle or route.uncached) and lookup.held_tombstone(route, position):
            runtime.count(metrics.NEGATIVE_HITS)
            return replies.NOT_FOUND
        elif route.uncached:
            rendered = await runtime.render(route.render, bundle)
            entry, layer = Entry.of(route, rendered, position, public=False), "miss"
        else:
            url = (raw_path + b"?" + query if query else raw_path).decode("latin-1")
            entry, layer = await lookup.Lookup(runtime, route, key, url, position, bundle).find(entry)
    except sql.UNREACHABLE:
        if authorization is not None or not (entry := _last_known(route)):
            raise
        layer = "stale"
    return replies.for_entry(
        entry, layer, due, headers.get(b"if-none-match", b""), headers.get(b"accept-encoding", b"")
    )


def _last_known(route: Route) -> Entry | None:
    """The public entry that was valid when this process last reached the database."""
    log = sitelog.logs.get(route.site)
    if log is None or route.uncached or 0 < follower.due.get(route.site, 0) <= time.time():
        return None
    entry = process.responses.get(route.key)
    if entry and lookup.is_valid(entry, route.site, log.head):
        metrics.operation("get", "process", "stale").inc()
        return entry
    return lookup.held_tombstone(route, log.head)
