"""Finds a valid entry for one request: in the process, in Redis, from another's render, or by rendering it."""

import logging
import time
from concurrent.futures import Future

from django.conf import settings

from caching import metrics, sql, tombstones
from caching.front import process, sitelog
from caching.front.entries import Entry
from caching.front.runtime import Runtime
from caching.front.shared import Slot
from caching.origin import Absent, Bundle, Rendered, Route, origin
from caching.pointer import NO_SITE, Position
from caching.problems import NotFound, Problem

logger = logging.getLogger(__name__)
_MAX_LOCK_WAIT = 2.0

# The entry, and the layer that it came from.
Found = tuple[Entry, str]
_flights: dict[str, Future[Entry | None]] = {}


def is_valid(entry: Entry, site: str, position: Position) -> bool:
    """Whether the entry holds at `position`, which the site's log must know."""
    if entry.position == position:
        return True
    log = sitelog.logs.get(site)
    if position == NO_SITE.position or log is None or not log.has(position):
        return False
    if confirmed := log.confirm(entry.position, entry.tags):
        entry.position = confirmed
    return confirmed is not None


def held_tombstone(route: Route, position: Position) -> Entry | None:
    for name in reversed(route.tombstones):
        entry = process.tombstones.get(name)
        if entry and entry.aged_at > time.time() and is_valid(entry, route.site, position):
            return entry
    return None


async def _catch_up(runtime: Runtime, asks: list[tuple[str, Position]]) -> list[None]:
    for site in {site for site, position in asks if not sitelog.knows(site, position)}:
        await runtime.look_up(sitelog.catch_up, site)
    return [None] * len(asks)


class Lookup:
    """Everything past the common case, in which the process holds an entry made at the current position."""

    def __init__(
        self, runtime: Runtime, route: Route, key: str, url: str, position: Position, bundle: Bundle | None
    ) -> None:
        self.runtime = runtime
        self.route = route
        self.key = key
        self.url = url
        self.position = position
        self.bundle = bundle
        self.uses_tombstones = bundle is None and settings.NEGATIVE_CACHE_TTL > 0

    async def find(self, held: Entry | None) -> Found:
        await self._follow_log_to(self.position)
        if held and self._is_valid(held):
            return self._hit(held, "process")
        if self.uses_tombstones and (tombstone := held_tombstone(self.route, self.position)):
            return self._hit(tombstone, "process")
        # A flight that was already under way may be too old for us. The next one is not, as it starts after we did.
        for _ in range(2):
            if (flight := _flights.get(self.key)) is None:
                break
            entry = await self.runtime.wait(flight)
            if entry and await self._is_valid_after_following(entry):
                return self._hit(entry, "process")
        return await self._fly(held)

    def refresh(self, aged: Entry) -> None:
        """Renders a valid but aged entry again, once, while it goes on being served."""
        aged.aged_at = time.time() + settings.CACHE_SOFT_TTL
        self.runtime.in_background(lambda _: self._refresh(aged))

    async def _refresh(self, aged: Entry) -> None:
        try:
            await self._fill(aged)
        except (Problem, *sql.UNREACHABLE) as error:
            logger.debug("A refresh was left for later: %s", error)

    async def _follow_log_to(self, position: Position) -> None:
        if not sitelog.knows(self.route.site, position):
            await self.runtime.batched(_catch_up, (self.route.site, position))

    def _is_valid(self, entry: Entry) -> bool:
        return is_valid(entry, self.route.site, self.position)

    async def _is_valid_after_following(self, entry: Entry) -> bool:
        if entry.position[0] > self.position[0]:
            await self._follow_log_to(entry.position)
        return self._is_valid(entry)

    def _hit(self, entry: Entry, layer: str) -> Found:
        if entry.status == NotFound.status:
            self.runtime.count(metrics.NEGATIVE_HITS)
            return entry, layer
        self.runtime.count(metrics.operation("get", "process", "hit" if layer == "process" else "miss"))
        if layer == "shared":
            self.runtime.count(metrics.operation("get", "redis", "hit"))
        if entry.aged_at < time.time():
            self.refresh(entry)
        return entry, layer

    async def _fly(self, held: Entry | None) -> Found:
        flight: Future[Entry | None] = Future()
        _flights.setdefault(self.key, flight)
        entry = None
        try:
            entry, layer = await self._fill(held)
        finally:
            if _flights.get(self.key) is flight:
                del _flights[self.key]
            flight.set_result(entry if entry and entry.tags else None)
        return self._hit(entry, layer) if layer == "shared" else (entry, layer)

    async def _fill(self, held: Entry | None) -> Found:
        slot = Slot(self.runtime, self.key, self.route.tombstones if self.uses_tombstones else ())
        rejected = held.stamp if held else b""
        pause, give_up_at = 0.002, time.monotonic() + _MAX_LOCK_WAIT
        while (reply := await slot.fetch(rejected)) not in (True, None) and time.monotonic() < give_up_at:
            if isinstance(reply, tuple):
                tombstone, entry = reply
                if await self._is_valid_after_following(entry):
                    (process.tombstones if tombstone else process.responses).put(tombstone or self.key, entry)
                    return entry, "shared"
                rejected += entry.stamp
            else:
                await self.runtime.sleep(pause)
                pause = min(pause * 2, 0.05)
        try:
            # Counted once it is accepted, as an overloaded runtime refuses it at once.
            rendering = self.runtime.render(self._render)
            self.runtime.count(metrics.operation("render", "database", "ok"))
            entry = await rendering
        except Absent as absence:
            return await self._bury(slot, absence), "miss"
        except Exception:
            await slot.release()
            raise
        self.runtime.count(metrics.operation("get", "process", "miss"))
        if reply is not None:
            self.runtime.count(metrics.operation("get", "redis", "miss"))
        if entry.tags:
            process.responses.put(self.key, entry)
            await slot.store(entry, proven=process.responses.is_proven(self.key))
        else:
            await slot.release()
        return entry, "miss"

    def _render(self) -> Entry:
        entry = Entry.of(self.route, self.route.render(self.bundle), self.position, public=self.bundle is None)
        if entry.header_tags and (listener := origin().on_public_render):
            listener(self.route.site, self.url, entry.header_tags.split(","))
        return entry

    async def _bury(self, slot: Slot, absence: Absent) -> Entry:
        if not self.uses_tombstones:
            await slot.release()
            raise NotFound
        lifetime = tombstones.lifetime()
        nothing = Rendered(b"", absence.tags, NotFound.status)
        entry = Entry.of(self.route, nothing, self.position, public=False, lifetime=lifetime)
        process.tombstones.put(absence.tombstone, entry)
        self.runtime.count(metrics.NEGATIVE_WRITES)
        await slot.store_tombstone(absence.tombstone, entry, lifetime)
        return entry
