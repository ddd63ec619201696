"""Runs Django, as a WSGI application on a pool of threads, under an ASGI server."""

import asyncio
from io import BytesIO
from typing import Any

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ

_MAX_BUFFERED_BYTES = 1 << 20


class Bridge(WSGIMiddleware):
    """Hands a small API call to its thread whole. Streaming it would take six trips between threads."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        length = int(headers.get(b"content-length", 0))
        if (
            not scope["path"].startswith("/api/")
            or length > _MAX_BUFFERED_BYTES
            or not (length or scope["method"] == "GET")
        ):
            return await super().__call__(scope, receive, send)
        body = b""
        try:
            while length and (message := await receive()):
                body += message["body"]
                if not message.get("more_body"):
                    break
        except ConnectionResetError:
            return None
        for message in await asyncio.get_running_loop().run_in_executor(self.executor, self._answer, scope, body):
            await send(message)

    def _answer(self, scope: Any, body: bytes) -> list[dict[str, Any]]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]], *_: Any) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]

        stream: Any = BytesIO(body)
        response: Any = self.app(build_environ(scope, stream), start_response)
        try:
            return [start, {"type": "http.response.body", "body": b"".join(response)}]
        finally:
            response.close()
