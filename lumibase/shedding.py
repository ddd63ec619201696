from collections import Counter
from typing import Any

from caching.front import replies
from caching.middleware import ASGIApp
from caching.problems import Overloaded

MAX_WAITING = 256


class Shedding:
    """Refuses at once what would only queue for Django's threads. Media waits apart, so it cannot lock editors out."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._waiting: Counter[bool] = Counter()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        line, waits = scope["path"].startswith("/api/v1/media/"), True
        if self._waiting[line] >= MAX_WAITING:
            return await replies.send_problem(send, Overloaded())

        def stop_waiting() -> None:
            nonlocal waits
            self._waiting[line] -= waits
            waits = False

        async def answer(message: Any) -> None:
            stop_waiting()
            await send(message)

        self._waiting[line] += 1
        try:
            await self.app(scope, receive, answer)
        finally:
            stop_waiting()
