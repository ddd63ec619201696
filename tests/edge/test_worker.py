"""The shipped Worker in Miniflare, reading what the mirror wrote."""

import itertools
import json
import time
import tomllib
import uuid
from pathlib import Path

import pytest
import requests

from caching.tasks import mirror_pages
from tests.edge.helpers import pointer_key, site_record
from tests.support import services
from tests.support.api import Api, data, layer, over_http
from tests.support.services import eventually

HERE = Path(__file__).parent
ORIGIN = b"from the origin"


class Miniflare(services.Process):
    def start(self):
        node, _ = services.node_modules(HERE, "miniflare")
        wrangler = tomllib.loads((services.ROOT / "caching/edge/worker/wrangler.toml").read_text())
        control_port = services.free_port()
        self.control = over_http(f"http://127.0.0.1:{control_port}")
        self.visitor = Api("demo", None, over_http(f"http://127.0.0.1:{self.port}"))
        configuration = [wrangler["compatibility_date"], wrangler["kv_namespaces"][0]["binding"]]
        self.launch([node, HERE / "miniflare.js", self.port, control_port, *configuration])
        return self.wait_until(lambda: self.visitor.get("/").ok, requests.ConnectionError)

    def receive(self, values):
        """These keys reach this location. `None` removes one."""
        assert self.control("POST", "/", json.dumps(values), {}).text == "stored"

    def page(self, rest, headers=None):
        return self.visitor.deliver("page", rest, headers)


@pytest.fixture(scope="module")
def worker():
    with Miniflare() as miniflare:
        yield miniflare


@pytest.fixture
def slug():
    """New for each test, as the Worker's cache lasts."""
    return f"über/{uuid.uuid4().hex}"


@pytest.fixture
def page_id(blog, kv, worker, slug):
    published = blog.publish_page(slug, title="Old")
    mirror_pages()
    worker.receive(kv.kv)
    return published


def changed_record(kv, **changes):
    return {"site:demo": json.dumps(site_record(kv) | changes)}


def test_it_answers_as_the_origin_does(blog, worker, slug, page_id):
    served, original = worker.page(slug), blog.visitor.deliver("page", slug)
    assert (layer(served), served.content) == ("kv", original.content)
    for name in ("Content-Type", "Cache-Tag", "Access-Control-Allow-Origin", "Access-Control-Expose-Headers"):
        assert served.headers[name] == original.headers[name]
    assert served.headers["ETag"].removeprefix("W/") == original.headers["ETag"]
    assert "max-age=0," in served.headers["Cache-Control"]
    assert eventually(lambda: layer(hit := worker.page(slug)) == "kv-hit" and hit).content == original.content
    assert worker.page(slug, {"If-None-Match": "W/" + original.headers["ETag"]}).status_code == 304


def test_in_any_order_of_arrival_a_live_page_is_found(blog, kv, worker, slug):
    for number, order in enumerate(itertools.permutations(range(3))):
        blog.publish_page(each := f"{slug}-{number}")
        mirror_pages()
        keys = ["site:demo", pointer_key(each), json.loads(kv.kv[pointer_key(each)])["key"]]
        worker.receive({"site:demo": None})
        for position in order:
            assert worker.page(each).content == ORIGIN
            worker.receive({keys[position]: kv.kv[keys[position]]})
        assert worker.page(each).json()["page"]["slug"] == each


@pytest.mark.parametrize("pointer_first", [True, False])
def test_an_outdated_copy_is_served_once_more_and_then_dropped(blog, kv, worker, slug, page_id, pointer_first):
    worker.receive(changed_record(kv, lifetime=0))
    eventually(lambda: layer(worker.page(slug)) == "kv-stale")
    data(blog.patch(f"pages/{page_id}", {"title": "New", "status": "published"}))
    mirror_pages()
    pointer = {pointer_key(slug): kv.kv[pointer_key(slug)]}
    content = {key: value for key, value in kv.kv.items() if '"New"' in value}
    worker.receive(pointer if pointer_first else content)
    if pointer_first:
        eventually(lambda: worker.page(slug).content == ORIGIN, 10)
    else:
        assert worker.page(slug).json()["page"]["title"] == "Old"
    worker.receive(pointer | content)
    eventually(lambda: b'"New"' in worker.page(slug).content, 10)


def test_an_unpublished_page_is_left_to_the_origin(blog, kv, worker, slug, page_id):
    data(blog.post(f"pages/{page_id}/unpublish"))
    mirror_pages()
    worker.receive(kv.kv)
    assert worker.page(slug).content == ORIGIN


def test_what_is_not_mirrored_passes_through(worker, slug, page_id):
    assert layer(worker.page(slug)) == "kv"
    assert worker.page(slug, {"Authorization": "Bearer lbk_1"}).headers["X-Key"] == "Bearer lbk_1"
    for query in ("?preview=token", "?v=7", "?fields=title", "?locale=de", "?locale=en&locale=de"):
        assert worker.page(slug + query).headers["X-Asked"].endswith(query)
    assert worker.visitor.request("OPTIONS", f"deliver/page/demo/{slug}").content == ORIGIN
    assert worker.page("%ff%fe").content == ORIGIN


@pytest.mark.parametrize("change", [{"epoch": "other"}, {"until": 1}, {"from": 2**40}])
def test_pointers_count_only_while_the_record_vouches_for_them(kv, worker, slug, page_id, change):
    worker.receive(changed_record(kv, **change))
    assert worker.page(slug).content == ORIGIN


def test_its_own_copy_ends_at_the_scheduled_moment(kv, worker, slug, page_id):
    moment = time.time() + 2
    worker.receive(changed_record(kv, until=moment))
    assert layer(worker.page(slug)) == "kv"
    time.sleep(max(0, moment - time.time()))
    assert worker.page(slug).content == ORIGIN
