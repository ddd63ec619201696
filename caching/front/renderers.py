"""The threads that render for an event loop."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from caching import sql
from caching.problems import Overloaded

T = TypeVar("T")

# One renders while the other waits for the database. A third only adds contention for the interpreter.
THREADS = 2
# These join in one by one while all others are held by slow queries.
_SPARE_THREADS = 4
_HELD_SECONDS = 0.05
MAX_WAITING = 256
_HAND_BACK_SECONDS_PER_QUEUED = 0.0005
_MAX_HAND_BACK_SECONDS = 0.01


def resolve(future: asyncio.Future[Any], result: Any, error: Exception | None) -> None:
    if future.done():
        # Its caller hung up.
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)


class Renderers:
    """Unlike an executor, it hands results back in groups while renders queue, so that they share trips to Redis."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting = 0
        self._queued: SimpleQueue[tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
        self._rendered: deque[tuple[asyncio.Future[Any], Any, Exception | None]] = deque()
        self._handing_back = False
        self._handed_back = 0
        self._watching = False
        self._spares = ThreadPoolExecutor(_SPARE_THREADS, "spare-render")
        for _ in range(THREADS):
            threading.Thread(target=self._work, name="render", daemon=True).start()

    def render(self, work: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        if self._waiting >= MAX_WAITING:
            raise Overloaded
        self._waiting += 1
        future: asyncio.Future[T] = self._loop.create_future()
        self._queued.put((future, work, args))
        if not self._watching:
            self._watch(None)
        return future

    def close(self) -> None:
        self._spares.shutdown(wait=False, cancel_futures=True)

    def _watch(self, handed_back_before: int | None) -> None:
        self._watching = self._waiting > THREADS
        if self._watching:
            if self._handed_back == handed_back_before:
                self._spares.submit(self._help_out)
            self._loop.call_later(_HELD_SECONDS, self._watch, self._handed_back)

    def _help_out(self) -> None:
        with suppress(Empty):
            while True:
                self._render(*self._queued.get_nowait())

    def _work(self) -> None:
        while True:
            self._render(*self._queued.get())

    def _render(self, future: asyncio.Future[Any], work: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            self._rendered.append((future, sql.reconnecting(work, *args), None))
        except Exception as error:
            self._rendered.append((future, None, error))
        if not self._handing_back:
            self._handing_back = True
            delay = min((self._waiting - THREADS) * _HAND_BACK_SECONDS_PER_QUEUED, _MAX_HAND_BACK_SECONDS)
            if delay > 0:
                self._loop.call_soon_threadsafe(self._loop.call_later, delay, self._hand_back)
            else:
                self._loop.call_soon_threadsafe(self._hand_back)

    def _hand_back(self) -> None:
        self._handing_back = False
        while self._rendered:
            self._waiting -= 1
            self._handed_back += 1
            resolve(*self._rendered.popleft())
