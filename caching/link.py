"""Round trips to Redis. A failure is never raised: the reply to each command is then `FAILED`.

They use bare connections, as the client's cost for each command would halve our speed.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.conf import settings
from django_redis import get_redis_connection
from hiredis import pack_command
from redis import RedisError, ResponseError
from redis.asyncio import ConnectionPool

from caching import metrics
from caching.breaker import Breaker

Command = tuple[Any, ...]
FAILED: Any = object()
breaker = Breaker("Redis", pause=1.0)


def _failure(commands: Sequence[Command], error: BaseException) -> list[Any]:
    breaker.failed(error)
    metrics.operation("roundTrip", "redis", "error").inc()
    return [FAILED] * len(commands)


@cache
def _pool() -> Any:
    return get_redis_connection().connection_pool


def _packed(commands: Sequence[Command]) -> list[bytes]:
    return [b"".join(map(pack_command, commands))]


def _exchange(commands: Sequence[Command]) -> list[Any]:
    connection, replies = _pool().get_connection(), []
    try:
        connection.send_packed_command(_packed(commands), check_health=False)
        for _ in commands:
            try:
                replies.append(connection.read_response())
            except ResponseError:
                replies.append(FAILED)
    except BaseException:
        # Replies that are still on their way would answer the next caller.
        connection.disconnect()
        raise
    finally:
        _pool().release(connection)
    return replies


def send(commands: Sequence[Command], *, insist: bool = False) -> list[Any]:
    """One blocking round trip. `insist` tries even while the breaker is open."""
    if not settings.REDIS_URL or not (insist or breaker.allows()):
        return [FAILED] * len(commands)
    try:
        replies = _exchange(commands)
    except (RedisError, OSError) as error:
        return _failure(commands, error)
    metrics.operation("roundTrip", "redis", "ok").inc()
    breaker.succeeded()
    return replies


class AsyncLink:
    """The same for an event loop."""

    def __init__(self, count: Callable[[Any], None]) -> None:
        self._count = count
        self._pool = settings.REDIS_URL and ConnectionPool.from_url(settings.REDIS_URL, socket_timeout=None)
        self._timeout = settings.REDIS_TIMEOUT
        self._idle: list[Any] = []
        self._loop = asyncio.get_running_loop()
        # The trips that are under way and have no timer yet, with their deadlines.
        self._untimed: dict[asyncio.Timeout, float] = {}
        self._timing_soon = False

    def _time_later(self, limit: asyncio.Timeout) -> None:
        """A timer would add a third to the cost of a trip, so only one that is slow gets it."""
        self._untimed[limit] = self._loop.time() + self._timeout
        if not self._timing_soon:
            self._timing_soon = True
            self._loop.call_later(self._timeout / 4, self._start_timers)

    def _start_timers(self) -> None:
        self._timing_soon = False
        while self._untimed:
            limit, deadline = self._untimed.popitem()
            limit.reschedule(deadline)

    async def _exchange(self, connection: Any, commands: Sequence[Command]) -> list[Any]:
        replies = []
        async with asyncio.timeout(None) as limit:
            self._time_later(limit)
            try:
                await connection.send_packed_command(_packed(commands), check_health=False)
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError:
                        replies.append(FAILED)
            finally:
                self._untimed.pop(limit, None)
        return replies

    async def send(self, commands: Sequence[Command]) -> list[Any]:
        if not self._pool or not breaker.allows():
            return [FAILED] * len(commands)
        connection = self._idle.pop() if self._idle else self._pool.make_connection()
        try:
            replies = await self._exchange(connection, commands)
        except (RedisError, OSError) as error:
            broken, self._idle = [connection, *self._idle], []
            for each in broken:
                await each.disconnect(nowait=True)
            return _failure(commands, error)
        self._idle.append(connection)
        self._count(metrics.operation("roundTrip", "redis", "ok"))
        breaker.succeeded()
        return replies
