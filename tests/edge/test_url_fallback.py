"""A zone that refuses tags."""

import pytest

from caching import link
from caching.edge import status, url_index
from caching.tasks import purge_cloudflare
from tests.edge.helpers import retry, version
from tests.support import media

BASE = "https://cms.example.com"


@pytest.fixture
def zone(cloudflare):
    cloudflare.refused_fields = {"tags"}
    return cloudflare


def read_lists(api, count):
    paths = [f"/api/v1/deliver/items/demo/articles?offset={n}" for n in range(count)]
    assert {api.visitor.get(path).status_code for path in paths} == {200}
    return {BASE + path for path in paths}


def test_70_urls_go_as_30_30_and_10(blog, zone):
    urls = read_lists(blog, 70)
    blog.visitor.deliver("items", "authors")
    blog.deliver("items", "articles?limit=3")
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert [len(body["files"]) for body in zone.purges] == [30, 30, 10]
    assert zone.purged("files") == urls
    assert "may remain" in status.of("demo", version())[0].detail


def test_a_hit_writes_nothing(blog, zone):
    read_lists(blog, 1)
    blog.visitor.deliver("items", "articles?offset=0&utm_source=mail")
    assert url_index.look_up({"items:demo:articles"}, 10).urls == {
        f"{BASE}/api/v1/deliver/items/demo/articles?offset=0"
    }


def test_an_overflowed_index_is_widened_to_prefixes(blog, zone):
    read_lists(blog, 201)
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert zone.purges == [{"prefixes": ["cms.example.com/api/v1/deliver/", "cms.example.com/view/"]}]


def test_without_prefixes_it_purges_the_200_that_it_knows(blog, zone):
    zone.refused_fields.add("prefixes")
    urls = read_lists(blog, 205)
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert len(zone.purged("files")) == 200
    assert zone.purged("files") < urls


def test_a_lost_index_is_widened_too(blog, zone):
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert zone.purged("prefixes")


def test_deleted_media_is_purged_by_its_pinned_url(blog, zone):
    asset = media.upload(blog, "a.png", media.png())
    media.body(media.fetch(blog.visitor, asset))
    assert blog.delete("media/a.png").status_code == 204
    purge_cloudflare()
    assert zone.purged("files") == {asset["url"]}


def test_when_everything_is_refused_the_work_is_kept(blog, zone):
    zone.refused_fields |= {"files", "prefixes"}
    read_lists(blog, 1)
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert status.of("demo", version())[0].state == "failing"
    zone.refused_fields.clear()
    retry()
    assert "members:demo:articles" in zone.purged()


def test_a_broken_index_fails_no_render(blog, zone, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError

    monkeypatch.setattr(url_index, "_insert", broken)
    monkeypatch.setattr(url_index, "_ADD", "no script")
    read_lists(blog, 1)
    assert not url_index.look_up({"items:demo:articles"}, 10).complete


def test_the_index_expires_in_redis(blog, zone, on_services):
    read_lists(blog, 1)
    url_index.look_up(set(), 0)
    [keys] = link.send([("KEYS", "*edgeurls:items:demo:articles")])
    assert 360 < link.send([("TTL", keys[0])])[0] < 3600
