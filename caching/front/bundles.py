"""Permission bundles, cached at `perm:{site}:v{n}:{principal}`, where `n` moves whenever access changes."""

import re
import threading
from collections import OrderedDict
from dataclasses import asdict
from time import monotonic

import orjson

from caching import installation, link, metrics
from caching.front.runtime import Runtime, pipeline
from caching.origin import Bundle, origin
from caching.pointer import Position

MAX_ENTRIES = 256
PROCESS_SECONDS = 5
_SHARED_SECONDS = 600
_VERSIONED_KEY = re.compile(r"perm:[^:]+:v\d+:.+")

# Each value has the access token too, because a restored backup reuses `n`.
_held: OrderedDict[str, tuple[Bundle, str, float]] = OrderedDict()
_lock = threading.Lock()


def key(site: str, access: Position, principal: str) -> str:
    return f"perm:{site}:v{access[0]}:{principal}"


def held(name: str, token: str) -> Bundle | None:
    found = _held.get(name)
    return found[0] if found and found[1] == token and found[2] >= monotonic() else None


def hold(name: str, token: str, bundle: Bundle) -> None:
    if not _VERSIONED_KEY.fullmatch(name):
        raise ValueError(f"{name} has no version in it, so nothing could revoke it.")
    with _lock:
        _held[name] = (bundle, token, monotonic() + PROCESS_SECONDS)
        _held.move_to_end(name)
        if len(_held) > MAX_ENTRIES:
            _held.popitem(last=False)


async def load(runtime: Runtime, site: str, access: Position, principal: str) -> Bundle:
    """From the shared cache, or else compiled now: after `access` was read, so never older than it."""
    name, token = key(site, access, principal), access[1]
    runtime.count(metrics.operation("bundle", "process", "miss"))
    shared_key = installation.namespace() + name
    stamp = f"{token} {origin().fingerprint()}\n".encode()
    raw = await runtime.batched(pipeline, [("GET", shared_key)])
    found = isinstance(raw, bytes) and raw.startswith(stamp)
    if raw is not link.FAILED:
        metrics.operation("bundle", "redis", "hit" if found else "miss").inc()
    if found:
        bundle = Bundle(**orjson.loads(raw[len(stamp) :]))
    else:
        bundle = await runtime.look_up(origin().compile_bundle, site, principal)
        await runtime.batched(
            pipeline, [("SET", shared_key, stamp + orjson.dumps(asdict(bundle)), "EX", _SHARED_SECONDS)]
        )
    hold(name, token, bundle)
    return bundle
