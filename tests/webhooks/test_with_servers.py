"""Real servers, workers and a real Varnish."""

import os
import re
import subprocess
import sys
from queue import SimpleQueue

import pytest

from tests.support import services
from tests.support.api import data
from tests.support.server import Installation
from tests.support.services import eventually
from tests.support.varnish import Varnish, cdn
from tests.support.webhooks import LOOPBACK, Hook, Receiver

MANUAL = (services.ROOT / "docs" / "webhooks.md").read_text()


@pytest.fixture(scope="module")
def behind_varnish():
    """PostgreSQL, Redis and a Celery worker. Gives a client of the server, and a visitor of Varnish."""
    with Varnish() as varnish, services.Redis() as redis:
        stores = {"DATABASE_URL": services.shared_postgres().new_database(), "REDIS_URL": redis.url}
        broker = redis.url.removesuffix("0") + "1"
        with Installation(**stores, CELERY_BROKER_URL=broker, **varnish.variables, **LOOPBACK) as installation:
            key = installation.create_site()
            installation.worker()
            server = installation.serve("--workers", "2")
            varnish.start(server.port)
            api = server.api(key)
            api.collection("articles", title="string", slug="slug")
            yield api, varnish.api()


def warm(visitor, rest):
    eventually(lambda: cdn(visitor.deliver("items", rest)) == "HIT")


def test_the_manuals_examples_publish_at_once_and_purge_the_cdn(behind_varnish):
    api, visitor = behind_varnish
    hook, rest = Hook(api), "articles?filter[slug][_eq]=hello"
    services.program("curl", "apt-get install curl")
    variables = {"PATH": os.environ["PATH"], "HOOK_URL": hook.url, "HOOK_SECRET": hook.secret}
    for language, program, title in [("bash", "bash", "curl"), ("python", sys.executable, "Python")]:
        warm(visitor, rest)
        [example] = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
        subprocess.run([program, "-c", example], env=variables, check=True, capture_output=True)
        fresh = data(api.visitor.deliver("items", rest))
        assert [item["title"] for item in fresh] == [f"Hello from {title}"]
        eventually(lambda fresh=fresh: data(visitor.deliver("items", rest)) == fresh, 20)


def test_a_receiver_that_refetches_through_varnish_always_gets_the_announced_version(behind_varnish):
    api, visitor = behind_varnish
    item, refetched = api.publish("articles", title="Start", slug="story"), SimpleQueue()
    with Receiver() as receiver:
        receiver.on_request = lambda *_: refetched.put(data(visitor.deliver("items", "articles/story"))["title"])
        path = receiver.subscribe(api)
        for n in range(200):
            warm(visitor, "articles/story")
            if n == 100:
                # The first of these is written before the second is found to clash with it.
                values = {item: {"title": "Rolled back"}, api.draft("articles", slug="twin"): {"slug": "story"}}
                edits = [{"id": key, "data": each, "status": "published"} for key, each in values.items()]
                assert api.post("items/articles/bulk", {"op": "update", "items": edits}).status_code == 409
            api.publish("articles", item, title=f"Round {n}")
            assert refetched.get(timeout=30) == f"Round {n}"
        api.delete(path)
    assert len({request.id for request in receiver.requests}) == len(receiver.events()) == 200


def test_a_kill_just_after_a_commit_loses_no_event_while_the_receiver_fails_too(embedded):
    key = embedded.create_site()
    server = embedded.serve(**LOOPBACK)
    api = server.api(key)
    api.collection("articles", title="string")
    items = [{"data": {"title": f"Item {n}"}, "status": "published"} for n in range(40)]
    ids = [{"id": item["id"]} for item in data(api.post("items/articles/bulk", {"op": "create", "items": items}))]
    with Receiver() as receiver:
        path, receiver.status = receiver.subscribe(api), 500

        def log():
            return data(api.get(f"{path}/deliveries?limit=100"))

        data(api.post("items/articles/bulk", {"op": "delete", "items": ids[:20]}))
        eventually(lambda: sum(bool(delivery["attempts"]) for delivery in log()) == 20)
        refused = {request.id: request.body for request in receiver.requests}
        data(api.post("items/articles/bulk", {"op": "delete", "items": ids[20:]}))
        server.kill()

        receiver.requests, receiver.status = [], 200
        api = embedded.serve(**LOOPBACK).api(key)
        eventually(lambda: [delivery["state"] for delivery in log()] == ["delivered"] * 40, 60)
    announced = {(event["type"], event["data"]["id"]) for event in receiver.events()}
    assert announced == {("item.deleted", each["id"]) for each in ids}
    accepted = {request.id: request.body for request in receiver.requests}
    assert len(accepted) == 40 and refused.items() <= accepted.items()
    answers = {delivery["id"]: [attempt["status"] for attempt in delivery["attempts"]] for delivery in log()}
    assert {(answers[each][0], answers[each][-1]) for each in refused} == {(500, 200)}


def test_a_hanging_receiver_holds_up_neither_later_events_nor_the_workers_shutdown(production, redis):
    broker = {"CELERY_BROKER_URL": redis.url.removesuffix("0") + "1"}
    key = production.create_site()
    worker, api = production.worker(**broker, **LOOPBACK), production.serve(**broker, **LOOPBACK).api(key)
    with Receiver() as hanging, Receiver() as healthy:
        hanging.on_request = lambda *_: hanging.closing.wait()
        path, _ = hanging.subscribe(api), healthy.subscribe(api)
        for n in range(1, 4):
            api.publish_page(f"page-{n}")
            eventually(lambda n=n: hanging.requests and len(healthy.requests) == n)
        worker.stop()
        # The first request to the hanging one had not even timed out.
        assert [delivery["attempts"] for delivery in data(api.get(f"{path}/deliveries"))] == [[]] * 3
    assert worker.process.returncode == 0
