"""A site's pointer: the only mutable value in Redis. docs/caching.md explains why these steps are never stale."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from django.db import DatabaseError

from caching import installation, link, sql, tombstones

LEASE_SECONDS = 1.0
CLAIM_PREFIX = b"?"
_CLOCK_SLACK = 0.05
_HOME_RENEWAL_SECONDS = 10
_HOME_LIFETIME_SECONDS = 60
_FILL = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') end"

# A version and its token.
Position = tuple[int, str]


class Pointer(NamedTuple):
    position: Position
    access: Position
    due: float


NO_SITE = Pointer((0, "-"), (0, "-"), 0.0)
_home_renewed_at = 0.0
_renewing = threading.Lock()


def key(site: str) -> str:
    return f"{installation.namespace()}ptr:{site}"


@lru_cache(4096)
def decode(raw: bytes) -> Pointer:
    version, token, access_version, access_token, due = raw.decode().split()
    return Pointer((int(version), token), (int(access_version), access_token), float(due))


def fill_command(site: str, claim: bytes, pointer: Pointer) -> link.Command:
    """Replaces a claim that still stands, keeping its expiry."""
    return (
        "EVAL",
        _FILL,
        1,
        key(site),
        claim,
        "{} {} {} {} {}".format(*pointer.position, *pointer.access, pointer.due),
    )


def read_stored(sites: Iterable[str]) -> dict[str, Pointer]:
    pointers = dict.fromkeys(sites, NO_SITE)
    rows = sql.run(
        "SELECT site, version, token, access_version, access_token, due FROM caching_siteversion"
        f" WHERE site {sql.among('$1')}",
        [list(pointers)],
    )
    return pointers | {row[0]: Pointer(row[1:3], row[3:5], row[5]) for row in rows}


def renew_home() -> None:
    """Tells writers that this Redis holds pointers. It can wait for a long write on SQLite, so one thread does it."""
    global _home_renewed_at
    now = time.time()
    if installation.pointer_home() and now - _home_renewed_at > _HOME_RENEWAL_SECONDS and _renewing.acquire(False):
        try:
            sql.run(
                "INSERT INTO caching_pointerhome (mark, seen_at) VALUES ($1, $2)"
                " ON CONFLICT (mark) DO UPDATE SET seen_at = excluded.seen_at",
                [installation.pointer_home(), now],
            )
            _home_renewed_at = now
        finally:
            _renewing.release()


def may_fill() -> bool:
    """Whether writers know of this Redis. Ask before the read that would fill a pointer."""

    def known() -> bool:
        return time.time() - _home_renewed_at < _HOME_LIFETIME_SECONDS / 2

    if not known():
        # A database that takes no writes can still be read.
        with suppress(DatabaseError):
            renew_home()
    return known()


def settle(site: str, lifted_tombstones: Iterable[str] = ()) -> None:
    """Returns once every process is sure to see what has been committed. Call it before announcing a version."""
    lease_ends = time.monotonic() + LEASE_SECONDS + _CLOCK_SLACK
    try:
        homes = sql.run(
            "SELECT mark FROM caching_pointerhome WHERE seen_at > $1", [time.time() - _HOME_LIFETIME_SECONDS]
        )
        unreached = {mark for (mark,) in homes}
        if installation.pointer_home():
            commands = [("DEL", key(site)), *tombstones.lift_commands(lifted_tombstones)]
            if link.send(commands, insist=True)[0] is link.FAILED:
                unreached.add(installation.pointer_home())
            else:
                unreached.discard(installation.pointer_home())
    except sql.UNREACHABLE:
        unreached = {"unknown"}
    if unreached:
        time.sleep(max(0.0, lease_ends - time.monotonic()))
