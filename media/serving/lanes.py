"""Keeps slow media requests from holding up quick ones, on an ASGI server.

Uploads, new renditions and look-ups each have their own threads. A download holds a thread only while it reads a
chunk, so any number of slow visitors can be served at once. Under a plain WSGI host none of this applies.
"""

import asyncio
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from a2wsgi import WSGIMiddleware
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from caching.front import replies
from caching.problems import Overloaded

Chunks = Generator[bytes, None, None]
# Well below what the server lets wait for media in all, so that stored files always find room.
MAX_WAITING_RENDITIONS = 128
_SCOPE_KEY = "lumibase.media"


@dataclass
class _Handover:
    """What a view leaves for the event loop."""

    may_render: bool = False
    wants_to_render: bool = False
    body: Chunks | None = None


def _handover(request: HttpRequest) -> _Handover | None:
    return request.META.get("asgi.scope", {}).get(_SCOPE_KEY)


def defer_rendering(request: HttpRequest) -> bool:
    """If true, the response is dropped, and the request runs again on a thread that is meant for rendering."""
    if (handover := _handover(request)) is None or handover.may_render:
        return False
    handover.wants_to_render = True
    return True


def was_deferred(request: HttpRequest) -> bool:
    return (handover := _handover(request)) is not None and handover.may_render


def streamed(request: HttpRequest, body: Chunks) -> HttpResponseBase:
    if (handover := _handover(request)) is None:
        return StreamingHttpResponse(body)
    handover.body = body
    return HttpResponse()


async def _until_gone(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class Lanes:
    def __init__(self, django: Callable[..., Any]) -> None:
        self.writes = WSGIMiddleware(django, workers=8)
        self._lookups = WSGIMiddleware(django, workers=4)
        self._rendering = WSGIMiddleware(django, workers=2)
        self._reading = ThreadPoolExecutor(16, "media")
        self._waiting = 0

    async def download(self, scope: Any, receive: Any, send: Any) -> None:
        held: list[Any] = []

        async def hold(message: Any) -> None:
            held.append(message)

        handover = scope[_SCOPE_KEY] = _Handover()
        await self._lookups(scope, receive, hold)
        if handover.wants_to_render:
            held.clear()
            handover.may_render = True
            await self._render(scope, receive, hold)
        if handover.body is None:
            for message in held:
                await send(message)
        else:
            await send(held[0])
            await self._pump(handover.body, receive, send)

    async def _render(self, scope: Any, receive: Any, send: Any) -> None:
        if self._waiting >= MAX_WAITING_RENDITIONS:
            return await replies.send_problem(send, Overloaded())
        self._waiting += 1
        try:
            await self._rendering(scope, receive, send)
        finally:
            self._waiting -= 1

    async def _pump(self, body: Chunks, receive: Any, send: Any) -> None:
        loop, gone = asyncio.get_running_loop(), asyncio.create_task(_until_gone(receive))
        try:
            while not gone.done() and (chunk := await loop.run_in_executor(self._reading, next, body, b"")):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            if not gone.done():
                await send({"type": "http.response.body", "body": b""})
        finally:
            gone.cancel()
            self._reading.submit(body.close)
