"""This process's view of the change log: for each site, the last version that fired each tag."""

import threading
from collections import deque
from collections.abc import Iterable

import orjson

from caching import changes, sql
from caching import tags as vocabulary
from caching.pointer import NO_SITE, Position

MAX_SITES = 5000
MAX_CHANGES = 2000
MAX_TAGS = 20_000
MAX_TAGS_IN_ALL = 100_000
# How far back a new log starts, so that a restarted process can use the shared entries.
_HISTORY = 100


class SiteLog:
    """Written under the module's lock, and read without it: the order of the steps below keeps that safe."""

    def __init__(self, start: Position) -> None:
        self.head = start
        self.floor = start[0]
        self.tokens = dict([start])
        self.fired: dict[str, int] = {}
        self._recent: deque[tuple[int, list[str]]] = deque()
        self.weight = 0

    def has(self, position: Position) -> bool:
        return self.tokens.get(position[0]) == position[1]

    def confirm(self, position: Position, tags: Iterable[str]) -> Position | None:
        """The newest position at which something made at `position` still holds, or `None` if it may not."""
        head = self.head
        version = position[0]
        fired = self.fired
        if not self.has(position) or any(fired.get(tag, 0) > version for tag in tags) or version < self.floor:
            return None
        return max(head, position)

    def apply(self, version: int, token: str, tags: list[str]) -> None:
        self.fired.update(dict.fromkeys(tags, version))
        self._recent.append((version, tags))
        self.weight += len(tags) + 1
        self.tokens[version] = token
        self.head = (version, token)
        self.trim(MAX_TAGS)

    def trim(self, weight: int) -> None:
        while self._recent and (self.weight > weight or len(self._recent) > MAX_CHANGES):
            version, tags = self._recent.popleft()
            self.floor = version
            self.tokens.pop(version - 1, None)
            self.weight -= len(tags) + 1
            for tag in tags:
                if self.fired.get(tag) == version:
                    del self.fired[tag]


logs: dict[str, SiteLog] = {}
_lock = threading.Lock()


def knows(site: str, position: Position) -> bool:
    return position == NO_SITE.position or ((log := logs.get(site)) is not None and log.has(position))


def catch_up(site: str) -> None:
    """Reads the site's log to its end, and starts afresh if it no longer continues what this process has seen."""
    with _lock:
        log = logs.get(site)
        rows = _read(site, log.head[0], MAX_CHANGES) if log else []
        if log is None or not rows or rows[0][:2] != log.head:
            rewritten = log is not None and (not rows or rows[0][0] == log.head[0])
            logs.pop(site, None)
            if rewritten:
                # A backup was restored, and the edge holds responses from a future that no longer exists.
                changes.record(site, [vocabulary.site(site)])
            if not (rows := _read(site, 0, _HISTORY)):
                return
            log = SiteLog(rows[0][:2])
        for version, token, tags in rows[1:]:
            log.apply(version, token, orjson.loads(tags))
        logs[site] = log
        if len(logs) > MAX_SITES:
            del logs[next(iter(logs))]


def _read(site: str, since: int, limit: int) -> list[sql.Row]:
    """The newest `limit` changes, oldest first."""
    statement = (
        "SELECT version, token, tags FROM caching_change WHERE site = $1 AND version >= $2 ORDER BY version DESC"
    )
    return sql.run(f"{statement} LIMIT {limit}", [site, since])[::-1]


def trim_all() -> None:
    with _lock:
        while sum(log.weight for log in logs.values()) > MAX_TAGS_IN_ALL:
            largest = max(logs.values(), key=lambda log: log.weight)
            largest.trim(largest.weight // 2)
