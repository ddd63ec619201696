"""Two servers on one PostgreSQL and one Redis, under pressure and with Redis failing."""

import os
import time
from types import SimpleNamespace

import psycopg
import pytest

from caching.front.renderers import MAX_WAITING, THREADS
from tests.bench import load
from tests.support import services
from tests.support.api import data, layer
from tests.support.flood import at_once
from tests.support.server import Installation
from tests.support.services import eventually
from tests.support.threads import together

ARTICLES = "/api/v1/deliver/items/demo/articles"
REVOCATIONS = int(os.environ.get("LUMIBASE_TEST_REVOCATIONS", 100))


@pytest.fixture(scope="module")
def pair():
    with services.Postgres() as postgres, services.Redis() as redis:
        url = postgres.new_database()
        with Installation(DATABASE_URL=url, REDIS_URL=redis.url, **load.SETTINGS) as installation:
            # Started at the same moment, on an empty database.
            servers = [installation.serve("--workers", workers, wait=False) for workers in (1, 2)]
            for server in servers:
                server.wait_until_ready()
            token = installation.create_site()
            writer = servers[0].api(token)
            writer.collection("articles", title="string", slug="slug")
            yield SimpleNamespace(
                postgres=postgres,
                redis=redis,
                url=url,
                installation=installation,
                servers=servers,
                token=token,
                writer=writer,
                reader=servers[1].api(),
            )


def renders(pair):
    return sum(load.counter(server, "lumibase_cache_operations_total", op="render") for server in pair.servers)


def title(api, slug):
    return data(api.deliver("items", f"articles/{slug}"))["title"]


def wait_for_redis(pair):
    """Until every worker's breaker has closed again."""
    time.sleep(1.1)
    at_once([(server.port, ARTICLES) for server in pair.servers] * 10)


def test_servers_that_start_together_make_one_administrator(pair):
    assert sum("Password" in eventually(server.log.read_text) for server in pair.servers) == 1


def test_200_concurrent_misses_over_three_processes_cost_one_render(pair):
    pair.writer.publish("articles", title="Hot", slug="hot")
    wait_for_redis(pair)
    before = renders(pair)
    answers = at_once([(server.port, f"{ARTICLES}/hot") for server in pair.servers] * 100)
    assert {(each.status, each.body) for each in answers} == {(200, answers[0].body)}
    assert renders(pair) == before + 1


def test_a_filler_that_died_frees_its_waiters(pair):
    before = set(pair.redis.client.keys("*:res:*"))
    item_id = pair.writer.publish("articles", title="Old", slug="orphan")
    title(pair.reader, "orphan")
    [key] = set(pair.redis.client.keys("*:res:*")) - before
    pair.writer.publish("articles", item_id, title="New")
    pair.redis.client.set(key + b":lock", 1, px=60_000)
    assert title(pair.reader, "orphan") == "New"


def test_metrics_count_hits_that_never_reach_django_across_workers(pair):
    server = pair.servers[1]
    before = load.counter(server, "lumibase_cache_operations_total", op="get", backend="process")
    at_once([(server.port, ARTICLES)] * 40)
    assert load.counter(server, "lumibase_cache_operations_total", op="get", backend="process") == before + 40
    assert load.counter(server, "django_http_requests_before_middlewares_total") > 0
    assert server.api().get("/metrics").status_code == 401


def test_overload_gets_a_503_while_hits_keep_flowing(pair):
    server, extra = pair.servers[0], 20
    server.api().get(ARTICLES)
    before = load.counter(server, "lumibase_delivery_errors_total", status="503")
    rendered = renders(pair)
    with psycopg.connect(pair.url) as blocker:
        blocker.execute("LOCK cms_liveitem")

        def meanwhile():
            eventually(lambda: load.counter(server, "lumibase_delivery_errors_total", status="503") >= before + extra)
            hit = server.api().get(ARTICLES)
            blocker.rollback()
            return hit

        misses = [(server.port, f"{ARTICLES}?offset={n + 1}") for n in range(MAX_WAITING + extra)]
        answers, hit = together(lambda: at_once(misses), meanwhile)
    assert (hit.status_code, layer(hit)) == (200, "process")
    assert [each.headers["retry-after"] for each in answers if each.status == 503] == ["1"] * extra
    assert renders(pair) == rendered + MAX_WAITING


def test_slow_queries_do_not_hold_up_other_misses(pair):
    server, slow = pair.servers[0], THREADS + 2
    with psycopg.connect(pair.url) as blocker:
        blocker.execute("LOCK cms_searchtext")

        def meanwhile():
            eventually(lambda: blocker.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone() == (slow,))
            miss = server.api().get(f"{ARTICLES}?limit=17")
            blocker.rollback()
            return miss

        searches = [(server.port, f"{ARTICLES}?search=slow{n}") for n in range(slow)]
        answers, miss = together(lambda: at_once(searches), meanwhile)
    assert (miss.status_code, layer(miss)) == (200, "miss")
    assert [each.status for each in answers] == [200] * slow


def test_a_command_without_the_servers_redis_is_still_seen_at_once(pair):
    item_id = pair.writer.publish("articles", title="Old", slug="shell")
    script = (
        "import requests; from cms.models import LiveItem\n"
        f"read = lambda: requests.get('{pair.servers[1].url}{ARTICLES}/shell').json()['data']['title']\n"
        f"read(); LiveItem.objects.filter(pk='{item_id}').update(data={{'title': 'New', 'slug': 'shell'}})\n"
        "print(read())"
    )
    assert pair.installation.run("shell", "--no-imports", "-c", script, REDIS_URL="").stdout.strip() == "New"


def test_a_second_installation_on_the_same_redis_shares_nothing(pair):
    pair.writer.publish_page("home", title="First")
    with Installation(DATABASE_URL=pair.postgres.new_database(), REDIS_URL=pair.redis.url) as second:
        other = second.serve("--demo").api()
        for _ in range(2):
            titles = [api.deliver("page", "home").json()["page"]["title"] for api in (pair.reader, other)]
            assert titles == ["First", "Notes from the bakery"]


FAILURES = {
    "healthy": (lambda redis: None, lambda redis: None),
    "flushed": (lambda redis: redis.client.flushall(), lambda redis: None),
    "frozen": (services.Redis.freeze, services.Redis.thaw),
    # It comes back with what it held before.
    "down": (lambda redis: (redis.client.save(), redis.kill()), services.Redis.start),
}


@pytest.mark.parametrize("state", FAILURES)
def test_a_revoked_key_is_refused_by_another_process_on_its_next_request(pair, state):
    fail, recover = FAILURES[state]
    item_id = pair.writer.publish("articles", title="Before", slug=state)
    wait_for_redis(pair)
    keys = [pair.writer.as_role("reader") for _ in range(REVOCATIONS)]
    title(pair.reader, state)

    def revoke(key):
        writer, reader = pair.servers[0].api(pair.token), pair.servers[1].api(key.token)
        unchanged = {"If-None-Match": reader.get(ARTICLES).headers["ETag"]}
        assert reader.get(ARTICLES, unchanged).status_code == 304
        data(writer.post(f"api-keys/{key.key_id}/revoke"))
        if state == "flushed":
            fail(pair.redis)
        assert reader.get(ARTICLES, unchanged).status_code == 401

    fail(pair.redis)
    try:
        # While Redis does not answer, each write waits out the pointer's lease.
        rounds = keys if state in ("healthy", "flushed") or REVOCATIONS > 100 else keys[:12]
        together(*(lambda n=n: [revoke(key) for key in rounds[n::6]] for n in range(6)))
        pair.writer.publish("articles", item_id, title="After")
        assert title(pair.reader, state) == "After"
    finally:
        recover(pair.redis)
    wait_for_redis(pair)
    assert title(pair.reader, state) == "After"
    assert pair.servers[1].api(keys[0].token).get(ARTICLES).status_code == 401
    assert pair.redis.client.keys("*rl:deliver:127.0.0.1")


def test_cached_public_responses_survive_a_database_outage(pair):
    reader = pair.servers[0].api()
    kept, gone = (pair.writer.publish("articles", title="T", slug=slug) for slug in ("kept", "gone"))
    for item_id in (kept, gone):
        reader.get(f"{ARTICLES}/{item_id}")
    data(pair.writer.post(f"items/articles/{gone}/unpublish"))
    # No request follows the unpublishing: the process must learn of it by itself.
    time.sleep(2.2)
    pair.postgres.stop()
    try:
        stale = reader.get(f"{ARTICLES}/{kept}")
        assert (stale.status_code, layer(stale), stale.headers["Cache-Control"]) == (200, "stale", "no-store")
        assert reader.get(f"{ARTICLES}/{gone}").status_code == 503
        assert pair.writer.get(f"{ARTICLES}/{kept}").status_code == pair.writer.get("site").status_code == 503
        assert (reader.get("/health").status_code, reader.get("/health/ready").status_code) == (200, 503)
    finally:
        pair.postgres.start()
    eventually(lambda: layer(reader.get(f"{ARTICLES}/{kept}")) == "process")
    pair.writer.publish("articles", kept, title="Back")
    assert title(reader, "kept") == "Back"
