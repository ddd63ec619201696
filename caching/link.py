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

    async def send(self, commands: Sequence[Command]) -> list[Any]:
        if not self._pool or not breaker.allows():
            return [FAILED] * len(commands)
        connection = self._idle.pop() if self._idle else self._pool.make_connection()
        replies: list[Any] = []
        try:
            async with asyncio.timeout(self._timeout):
                await connection.send_packed_command(_packed(commands), check_health=False)
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError:
                        replies.append(FAILED)
        except (RedisError, OSError) as error:
            broken, self._idle = [connection, *self._idle], []
            for each in broken:
                await each.disconnect(nowait=True)
            return _failure(commands, error)
        self._idle.append(connection)
        self._count(metrics.operation("roundTrip", "redis", "ok"))
        breaker.succeeded()
        return replies
