"""The two ways to run the read path, which is written once, as coroutines.

On an event loop concurrent requests share round trips and blocking work goes to threads. Under WSGI every call
blocks in place, so the coroutines never suspend.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from django.db import OperationalError, connections
from prometheus_client import Counter as Metric

from caching import link, metrics, sql
from caching.breaker import Breaker
from caching.front.renderers import Renderers, resolve

T = TypeVar("T")
BatchJob = Callable[["Runtime", list[Any]], Awaitable[Sequence[Any]]]

_LOOK_UP_THREADS = 2
_LOOK_UP_TIMEOUT = 3.0


class Runtime(Protocol):
    # Whether pointers are read through Redis, and not straight from the database.
    keeps_pointers: bool

    async def redis(self, commands: Sequence[link.Command]) -> list[Any]: ...

    def batched(self, job: BatchJob, item: Any) -> Awaitable[Any]:
        """The result for `item` of a run of `job` that starts after this call."""

    async def look_up(self, read: Callable[..., T], *args: Any) -> T:
        """A short database read, which never waits behind renders."""

    def render(self, work: Callable[..., T], *args: Any) -> Awaitable[T]: ...

    async def sleep(self, seconds: float) -> None: ...

    async def wait(self, future: Future[T]) -> T: ...

    def count(self, counter: Metric) -> None: ...

    def in_background(self, work: Callable[["Runtime"], Coroutine[Any, Any, Any]]) -> None: ...


async def pipeline(runtime: Runtime, groups: list[list[link.Command]]) -> list[Any]:
    """A batch job: sends groups of commands in one round trip, and gives each group its first reply."""
    replies = iter(await runtime.redis([command for group in groups for command in group]))
    return [[next(replies) for _ in group][0] for group in groups]  # noqa: RUF015


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that was given the blocking runtime."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise RuntimeError("A coroutine suspended under the blocking runtime.")


class Blocking:
    def __init__(self, *, keeps_pointers: bool) -> None:
        self.keeps_pointers = keeps_pointers
        self._background = ThreadPoolExecutor(1, "refresh")

    async def redis(self, commands: Sequence[link.Command]) -> list[Any]:
        return link.send(commands)

    async def batched(self, job: BatchJob, item: Any) -> Any:
        return (await job(self, [item]))[0]

    async def look_up(self, read: Callable[..., T], *args: Any) -> T:
        return sql.reconnecting(read, *args)

    render = look_up

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def wait(self, future: Future[T]) -> T:
        return future.result()

    def count(self, counter: Metric) -> None:
        counter.inc()

    def in_background(self, work: Callable[[Runtime], Coroutine[Any, Any, Any]]) -> None:
        def run() -> None:
            try:
                finish(work(self))
            finally:
                connections.close_all()

        self._background.submit(run)


BLOCKING = Blocking(keeps_pointers=True)
# A view goes to the database anyway, and after a write it would only fill in the pointer to drop it again.
FOR_VIEWS = Blocking(keeps_pointers=False)


class EventLoop:
    keeps_pointers = True

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.redis = link.AsyncLink(self.count).send
        self._look_ups = ThreadPoolExecutor(_LOOK_UP_THREADS, "look-up")
        self._renderers = Renderers()
        self._database = Breaker("The database", pause=0.5)
        self._queues: dict[BatchJob, list[tuple[Any, asyncio.Future[Any]]]] = {}
        self._counted: list[Metric] = []
        self._tasks: set[asyncio.Task[Any]] = set()

    def batched(self, job: BatchJob, item: Any) -> Awaitable[Any]:
        future = self._loop.create_future()
        if (queue := self._queues.get(job)) is None:
            queue = self._queues[job] = []
            self._start(self._drain(job))
        queue.append((item, future))
        return future

    async def _drain(self, job: BatchJob) -> None:
        while batch := self._queues[job]:
            self._queues[job] = []
            try:
                results = await job(self, [item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    resolve(future, None, error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
        del self._queues[job]

    async def look_up(self, read: Callable[..., T], *args: Any) -> T:
        if not self._database.allows():
            raise OperationalError("The database is not answering.")
        try:
            async with asyncio.timeout(_LOOK_UP_TIMEOUT):
                result = await self._loop.run_in_executor(self._look_ups, sql.reconnecting, read, *args)
        except (TimeoutError, *sql.UNREACHABLE) as error:
            self._database.failed(error)
            raise OperationalError("The database is not answering.") from error
        self._database.succeeded()
        return result

    def render(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        return self._renderers.render(work, *args)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def wait(self, future: Future[T]) -> T:
        # Shielded, so that one caller hanging up does not cancel the result for the others.
        return await asyncio.shield(asyncio.wrap_future(future))

    def in_background(self, work: Callable[[Runtime], Coroutine[Any, Any, Any]]) -> None:
        self._start(work(self))

    def count(self, counter: Metric) -> None:
        """Adds up a moment's counts, since each write to the shared metrics costs as much as a hit."""
        if not self._counted:
            self._loop.call_later(metrics.COUNTING_SECONDS, self._write_counts)
        self._counted.append(counter)

    def _write_counts(self) -> None:
        counted, self._counted = self._counted, []
        for counter, amount in Counter(counted).items():
            counter.inc(amount)

    def _start(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        task = self._loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        self._renderers.close()
        self._look_ups.shutdown(wait=False, cancel_futures=True)
