"""Real Celery workers and a real broker, against the free plan's quota."""

import pytest

from tests.support import services
from tests.support.api import data
from tests.support.cloudflare import Cloudflare, Refused
from tests.support.services import eventually

# One for each stage, so that a later purge of a whole collection cannot hide a lost one.
COLLECTIONS = ("before", "worker_dies", "new_worker", "broker_dead")


def publish_500(api, collection):
    body = {"op": "create", "items": [{"data": {"title": "Bulk"}, "status": "published"}] * 50}
    return [(collection, item["id"]) for _ in range(10) for item in data(api.post(f"items/{collection}/bulk", body))]


def backlog(api):
    lines = api.visitor.get("/metrics", {"Authorization": "Bearer scrape"}).text.splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith("lumibase_edge_backlog{"))


@pytest.fixture
def broker():
    with services.Redis() as server:
        yield server


def test_2000_publishes_outlive_a_killed_worker_and_broker(production, broker):
    with Cloudflare(speed=12) as cloudflare:
        production.env |= cloudflare.purge_variables | {
            "CELERY_BROKER_URL": broker.url,
            "LUMIBASE_PUBLIC_URL": "http://localhost",
            "METRICS_TOKEN": "scrape",
        }
        key = production.create_site()
        api = production.serve().api(key)
        for name in COLLECTIONS:
            api.collection(name, title="string")
        worker = production.worker()
        # The second purge of the set-up would otherwise cover what follows.
        eventually(lambda: len(cloudflare.purges) == 2, 60)
        cloudflare.log.clear()
        cloudflare.spend_quota()

        def kill_the_worker_mid_call(body):
            if any("worker_dies" in tag for tag in body["tags"]) and worker.process.poll() is None:
                worker.kill()
                raise Refused(503)

        cloudflare.on_purge = kill_the_worker_mid_call
        published = publish_500(api, "before") + publish_500(api, "worker_dies")
        eventually(lambda: worker.process.poll() is not None)
        assert backlog(api) > 0
        production.worker()
        published += publish_500(api, "new_worker")
        broker.kill()
        published += publish_500(api, "broker_dead")
        broker.start()
        eventually(lambda: backlog(api) == 0, 90)

    purged = cloudflare.purged()
    assert len(published) == 2000
    assert [item for name, item in published if not {f"item:demo:{name}:{item}", f"items:demo:{name}"} & purged] == []
    assert 429 in cloudflare.statuses
    assert len(cloudflare.purges) < 25
