"""Delivery is answered on the event loop. Everything else goes to Django on a bounded pool of threads.

Django's own ASGI handler would open a thread and a database connection for each request, and spool whole uploads.
"""

import gc
import re
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db import connections

_django: Any = get_wsgi_application()

from caching.middleware import DeliveryCacheASGI  # noqa: E402
from lumibase.bridge import Bridge  # noqa: E402
from lumibase.shedding import Shedding  # noqa: E402
from media.serving.lanes import Lanes  # noqa: E402

_MEDIA_PATHS = re.compile(r"/api/v1/(media|files)/|/admin/sites/[^/]+/(media/upload$|import/|content/[^/]+/file/)")
_general = Bridge(_django, workers=6)
# Threads of their own, so that slow transfers cannot lock editors out.
_media = Lanes(_django)


async def _dispatch(scope: Any, receive: Any, send: Any) -> None:
    async def receive_body() -> Any:
        message = await receive()
        if message["type"] == "http.disconnect":
            # The bridge would report the end of the body, and half an upload would pass for a whole one.
            raise ConnectionResetError("The client went away before the end of the body.")
        return message

    if not _MEDIA_PATHS.match(scope["path"]):
        await _general(scope, receive_body, send)
    elif scope["method"] in ("GET", "HEAD"):
        await _media.download(scope, receive, send)
    else:
        await _media.writes(scope, receive_body, send)


application = DeliveryCacheASGI(Shedding(_dispatch))
connections.close_all()
# What start-up made lives for good, so the collector need not go through it again and again.
gc.freeze()
gc.set_threshold(10_000)
