"""Interleavings that would make a simpler cache stale, forced one at a time."""

import time
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_redis import get_redis_connection

from caching import link, metrics, pointer, sql
from caching.front import bundles, process, sitelog
from caching.models import Change, PointerHome, SiteVersion
from caching.origin import Bundle
from cms.models import LiveItem
from cms.query.reading import Reader
from tests.support.api import data, layer
from tests.support.services import eventually
from tests.support.threads import together


@pytest.fixture
def article(blog):
    blog.id = blog.publish("articles", title="v1", slug="one")
    blog.read = lambda headers=None: blog.visitor.deliver("items", "articles/one", headers)
    blog.write = lambda title: together(lambda: blog.publish("articles", blog.id, title=title))
    return blog


def once_after(monkeypatch, owner, name, then):
    """Runs `then` right after the next call of a function, before its caller goes on."""
    real = getattr(owner, name)

    def interrupted(*args, **options):
        monkeypatch.setattr(owner, name, real)
        result = real(*args, **options)
        then()
        return result

    monkeypatch.setattr(owner, name, interrupted)


def test_a_slow_fill_cannot_undo_a_publish(article, monkeypatch):
    once_after(monkeypatch, Reader, "by_slug", lambda: article.write("v2"))
    slow = article.read()
    assert data(slow)["title"] == "v1"
    assert data(article.read({"If-None-Match": slow["ETag"]}), 200)["title"] == "v2"


def test_a_slow_pointer_fill_cannot_undo_a_publish(article, monkeypatch):
    article.read()
    pointer.settle("demo")
    once_after(monkeypatch, pointer, "read_stored", lambda: article.write("v2"))
    assert data(article.read())["title"] == "v1"
    assert data(article.read())["title"] == "v2"


def test_a_slow_reader_cannot_plant_a_tombstone(api, monkeypatch):
    once_after(monkeypatch, Reader, "by_slug", lambda: together(lambda: api.publish_page("about")))
    api.visitor.deliver("page", "about")
    assert api.visitor.deliver("page", "about").status_code == 200


def test_a_response_of_several_statements_shows_one_moment(blog, monkeypatch):
    blog.publish("authors", name="old")
    blog.publish("authors", name="old")
    blog.publish_page(
        "home",
        *({"component": "L", "source": {"collection": "authors", "orderBy": by, "limit": 1}} for by in ("id", "-id")),
    )

    def rename_both(name):
        return lambda: together(lambda: LiveItem.objects.filter(collection__name="authors").update(data={"name": name}))

    def twice():
        rename_both("first")()
        once_after(monkeypatch, Reader, "find", rename_both("second"))

    once_after(monkeypatch, Reader, "find", twice)
    assert [each["data"]["items"][0]["name"] for each in blog.visitor.deliver("page", "home").json()["sections"]] == [
        "first"
    ] * 2


def test_an_entry_older_than_the_tag_map_is_rendered_again(article, monkeypatch):
    monkeypatch.setattr(sitelog, "MAX_TAGS", 10)
    article.read()
    article.write("v2")
    for n in range(5):
        article.publish("authors", name=f"A{n}")
        article.visitor.deliver("pages")
    assert sitelog.logs["demo"].weight <= 10
    assert data(article.read())["title"] == "v2"


def test_a_pruned_log_revives_nothing(article):
    article.read()
    article.write("v2")
    article.publish("authors", name="Ada")
    Change.objects.filter(version__lt=SiteVersion.objects.get().version).delete()
    assert data(article.read())["title"] == "v2"


def test_an_aged_entry_is_served_while_one_refresh_runs(article, settings):
    settings.CACHE_SOFT_TTL = 0.01
    article.read()
    settings.CACHE_SOFT_TTL = 300
    time.sleep(0.02)
    renders = metrics.operation("render", "database", "ok")._value.get()
    # Behind the change log's back, so that only the refresh can bring it in.
    sql.run("UPDATE cms_liveitem SET data = $1", ['{"title": "v2", "slug": "one"}'])
    aged = article.read()
    assert (data(aged)["title"], layer(aged)) == ("v1", "process")
    eventually(lambda: data(article.read())["title"] == "v2")
    assert metrics.operation("render", "database", "ok")._value.get() == renders + 1


def test_a_writer_that_cannot_reach_every_pointer_waits_out_the_lease(article, monkeypatch):
    waits = []
    monkeypatch.setattr(pointer, "time", SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=waits.append))
    article.write("v2")
    assert waits == []
    PointerHome.objects.create(mark="another redis", seen_at=time.time())
    article.write("v3")
    assert len(waits) == 1


def test_junk_urls_neither_grow_the_process_nor_push_out_the_hot_set(article, monkeypatch, settings):
    settings.DELIVER_RATE_LIMIT = 0
    monkeypatch.setattr(process.responses, "capacity", 100_000)
    article.read()
    article.read()
    for n in range(100):
        article.visitor.deliver("items", f"articles?offset={n}")
    assert 50_000 < process.responses.size <= 100_000
    assert layer(article.read()) == "process"


def test_junk_urls_cannot_fill_redis(on_services, article, settings):
    settings.SHARED_CACHE_BYTES = 10_000
    for n in range(60):
        article.visitor.deliver("items", f"articles?offset={n}")
    redis = get_redis_connection()
    assert 0 < sum(redis.pttl(key) > 1000 for key in redis.keys("*:res:*")) < 15


def test_a_hit_costs_one_round_trip_and_a_shared_hit_two(on_services, article, monkeypatch):
    reader = article.as_role("reader")
    for client in (article.visitor, reader):
        client.deliver("items", "articles/one")
    redis, trips, send = get_redis_connection(), [], link.send
    monkeypatch.setattr(link, "send", lambda commands: trips.append(commands) or send(commands))
    monkeypatch.setattr(bundles, "monotonic", lambda: 0)
    # Renewing the pointer each second is not part of a hit.
    redis.set(pointer.key("demo"), pointer.fill_command("demo", b"", pointer.read_stored(["demo"])["demo"])[-1])

    def cost(client):
        trips.clear()
        with CaptureQueriesContext(connection) as queries:
            return layer(client.deliver("items", "articles/one")), len(trips), len(queries)

    assert cost(article.visitor) == cost(reader) == ("process", 1, 0)
    process.responses.clear()
    assert cost(article.visitor) == cost(reader) == ("shared", 2, 0)


def test_bundles_live_under_a_version_that_only_access_moves(on_services, article):
    def keys():
        article.deliver("pages")
        return {key.decode().split(":", 2)[2].rpartition(":")[0] for key in get_redis_connection().keys("*:perm:*")}

    version = SiteVersion.objects.get().access_version
    article.write("v2")
    assert keys() == {f"perm:demo:v{version}"}
    article.as_role("reader")
    assert f"perm:demo:v{version + 1}" in keys()


def test_the_process_refuses_a_bundle_key_without_a_version_and_holds_256(database):
    with pytest.raises(ValueError, match="no version"):
        bundles.hold("perm:demo:user-1", "token", Bundle("", "", {}))
    for n in range(300):
        bundles.hold(f"perm:demo:v1:user-{n}", "token", Bundle("", "", {}))
    assert [bool(bundles.held(f"perm:demo:v1:user-{n}", "token")) for n in (43, 44)] == [False, True]
    assert bundles.held("perm:demo:v1:user-299", "token of a restored backup") is None


def test_a_publish_that_finds_its_work_done_is_fresh_too(article, monkeypatch):
    article.read()
    with monkeypatch.context() as dying:
        dying.setattr(pointer, "settle", lambda *_: None)
        article.write("v2")
    article.write("v2")
    assert data(article.read())["title"] == "v2"
