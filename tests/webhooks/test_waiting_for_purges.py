"""An event follows the CDN purge, unless that takes longer than the stated wait."""

import threading

import pytest

from caching import tasks
from cms.webhooks import status
from cms.webhooks.tasks import send_webhooks
from tests.edge import helpers
from tests.edge.conftest import cloudflare, stand_in  # noqa: F401
from tests.support.api import data
from tests.support.services import eventually
from tests.support.threads import together
from tests.support.webhooks import Hook


@pytest.fixture
def cdn(request):
    return request.getfixturevalue("cloudflare")


def test_a_hooks_publish_is_purged_first_and_announced_after(blog, cdn, receiver):
    item = blog.publish("articles", title="Old")
    tasks.purge_cloudflare()
    cdn.log.clear()
    receiver.subscribe(blog)
    purged_by_then, heard = [], threading.Event()
    receiver.on_request = lambda *_: (purged_by_then.extend(cdn.purged()), heard.set())
    version = data(Hook(blog).send(collection="articles", id=item, data={"title": "New"}))["version"]

    def purge_late():
        eventually(lambda: status.of("demo", version)[0].detail == "Waiting for the CDN purge.")
        assert not heard.wait(0.3)
        tasks.purge_cloudflare()

    together(send_webhooks, purge_late)
    assert f"item:demo:articles:{item}" in purged_by_then


def test_a_purge_that_keeps_failing_holds_an_event_for_the_stated_wait_only(blog, cdn, receiver, settings):
    settings.WEBHOOK_PURGE_WAIT = 0.3
    cdn.down.add("purge")
    receiver.subscribe(blog)
    blog.publish("articles", title="T", slug="a")
    helpers.retry()
    send_webhooks()
    assert receiver.heard() == [("item.published", "a")] and cdn.purges == []
