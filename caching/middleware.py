"""The delivery cache, tombstones and rate limit, as ASGI middleware in front of Django and as Django middleware."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.encoding import escape_uri_path

from caching import installation
from caching.front import door, follower
from caching.front.runtime import BLOCKING, EventLoop, finish
from caching.origin import origin

ASGIApp = Callable[[Any, Any, Any], Awaitable[None]]


class DeliveryCacheASGI:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.prefixes = origin().prefixes
        # Read here, because the event loop may not touch the database.
        installation.pointer_home()
        installation.namespace()
        origin().fingerprint()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        path = scope["path"]
        if not path.startswith(self.prefixes):
            return await self.app(scope, receive, send)
        headers = dict(scope["headers"])
        if b"x-forwarded-for" in headers and len(headers) < len(scope["headers"]):
            # Some proxies add a line of their own and leave the earlier one.
            headers[b"x-forwarded-for"] = b",".join(v for name, v in scope["headers"] if name == b"x-forwarded-for")
        # There is no client on a Unix socket, which only a proxy on this machine can reach.
        peer = client[0] if (client := scope.get("client")) else "127.0.0.1"
        status, reply_headers, body = await door.answer(
            self.runtime, scope["method"], path, scope["raw_path"], scope["query_string"], headers, peer
        )
        await send({"type": "http.response.start", "status": status, "headers": reply_headers})
        await send({"type": "http.response.body", "body": body})

    async def _live(self, receive: Any, send: Any) -> None:
        await receive()
        self.runtime = EventLoop()
        follower.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        self.runtime.close()
        await send({"type": "lifespan.shutdown.complete"})


class DeliveryCacheMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith(origin().prefixes):
            return self.get_response(request)
        status, headers, body = finish(
            door.answer(
                BLOCKING,
                request.method or "",
                request.path,
                escape_uri_path(request.path).encode(),
                request.META.get("QUERY_STRING", "").encode("latin-1"),
                {name.lower().encode(): value.encode("latin-1") for name, value in request.headers.items()},
                request.META.get("REMOTE_ADDR", ""),
            )
        )
        return HttpResponse(body, status=status, headers={name.decode(): value.decode() for name, value in headers})
