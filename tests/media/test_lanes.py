import asyncio
import threading

from django.core.wsgi import get_wsgi_application

from media.images import engine
from media.serving import lanes
from tests.support.media import png, upload


def test_a_full_queue_of_renditions_refuses_more_and_holds_up_no_stored_file(api, monkeypatch):
    upload(api, "a.png", png())
    render, go_on = engine.render, threading.Event()
    monkeypatch.setattr(engine, "render", lambda *given: go_on.wait(30) and render(*given))
    monkeypatch.setattr(lanes, "MAX_WAITING_RENDITIONS", 5)
    server = lanes.Lanes(get_wsgi_application())

    async def status(query):
        sent = asyncio.Queue()
        scope = {"type": "http", "method": "GET", "path": "/api/v1/media/a.png", "http_version": "1.1", "headers": []}
        await server.download(scope | {"query_string": f"site=demo{query}".encode()}, asyncio.Event().wait, sent.put)
        return sent.get_nowait()["status"]

    async def visit():
        answers = asyncio.as_completed([status(f"&width={n}") for n in range(10, 16)])
        early = [await next(answers), await status("")]
        go_on.set()
        return early + [await answer for answer in answers]

    assert asyncio.run(visit()) == [503, 200] + [200] * 5
