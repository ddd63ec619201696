"""Round trips to Redis. A failure is never raised: the reply to each command is then `FAILED`."""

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
def _client() -> Any:
    return get_redis_connection()


def send(commands: Sequence[Command], *, insist: bool = False) -> list[Any]:
    """One blocking round trip. `insist` tries even while the breaker is open."""
    if not settings.REDIS_URL or not (insist or breaker.allows()):
        return [FAILED] * len(commands)
    pipeline = _client().pipeline(transaction=False)
    for command in commands:
        pipeline.execute_command(*command)
    try:
        replies = pipeline.execute(raise_on_error=False)
    except (RedisError, OSError) as error:
        return _failure(commands, error)
    metrics.operation("roundTrip", "redis", "ok").inc()
    breaker.succeeded()
    return [FAILED if isinstance(reply, ResponseError) else reply for reply in replies]


class AsyncLink:
    """The same for an event loop. It uses bare connections, as the client's cost per command would halve our speed."""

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
                await connection.send_packed_command(b"".join(map(pack_command, commands)), check_health=False)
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
