"""A real server behind a real Varnish."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from caching.edge import status
from caching.tasks import purge_varnish
from tests.edge.helpers import let_the_windows_pass, version
from tests.support import media, services
from tests.support.api import data
from tests.support.server import Installation
from tests.support.services import eventually
from tests.support.varnish import Varnish, cdn


@pytest.fixture(scope="module")
def site():
    with Varnish() as varnish, Installation(**varnish.variables, LUMIBASE_DELIVER_RATE_LIMIT=0) as installation:
        key = installation.create_site()
        server = installation.serve()
        api = varnish.start(server.port).api(key)
        api.ids = {}
        for name, slugs in {"articles": ["first", "other"], "notes": ["kept", "withdrawn"], "quiet": []}.items():
            api.collection(name, title="string", slug="slug")
            api.ids |= {slug: api.publish(name, title="Old", slug=slug) for slug in slugs}
        api.asset = media.upload(api, "a.png", media.png())
        api.installation, api.server = installation, server
        eventually(lambda: every_purge_is_over(installation))
        yield api


def every_purge_is_over(installation):
    """Until then, the set-up's second purges would evict what a test expects its own purge to."""
    with closing(sqlite3.connect(f"{installation.env['LUMIBASE_DATA_DIR']}/lumibase.sqlite3")) as database:
        return database.execute(
            "SELECT NOT EXISTS (SELECT 1 FROM caching_secondpurge) AND EXISTS (SELECT 1 FROM caching_cursor"
            " JOIN caching_siteversion USING (site, version) WHERE consumer LIKE 'varnish%')"
        ).fetchone()[0]


def read(api, rest, headers=None):
    return api.visitor.deliver("items", rest, headers)


def warm(api, rest):
    return eventually(lambda: cdn(response := read(api, rest)) == "HIT" and response)


def test_a_publish_evicts_what_it_changed_and_nothing_else(site):
    old = warm(site, "articles/first")
    warm(site, "articles/other")
    site.publish("articles", site.ids["first"], title="New")
    eventually(lambda: data(read(site, "articles/first"))["title"] == "New", 10)
    assert read(site, "articles/first", {"If-None-Match": old.headers["ETag"]}).status_code == 200
    assert cdn(read(site, "articles/other")) == "HIT"


def test_what_is_withdrawn_goes(site):
    kept, unpublished, asset = site.ids["kept"], site.ids["withdrawn"], site.asset
    for item in (kept, unpublished):
        warm(site, f"notes/{item}")
    eventually(lambda: cdn(media.fetch(site.visitor, asset)) == "HIT")
    data(site.post(f"items/notes/{unpublished}/unpublish"))
    site.delete("media/a.png")
    eventually(lambda: read(site, f"notes/{unpublished}").status_code == 404, 10)
    eventually(lambda: media.fetch(site.visitor, asset).status_code == 404, 10)
    data(site.patch("collections/notes", {"public": False}))
    eventually(lambda: read(site, f"notes/{kept}").status_code == 404, 10)


def test_nothing_private_is_stored(site):
    site.collection("secrets", public=False, title="string")
    site.publish("secrets", title="Hidden")
    for _ in range(2):
        assert cdn(keyed := site.deliver("items", "secrets")) == "BYPASS"
        assert b"Hidden" in keyed.content
        assert read(site, "secrets").status_code == 404
        assert cdn(read(site, "articles?preview=token")) == cdn(site.visitor.get("/admin/login/")) == "BYPASS"


def test_a_manual_purge_by_url(site):
    warm(site, "quiet?limit=1")
    data(site.post("utils/cache/purge", {"urls": ["/api/v1/deliver/items/demo/quiet?limit=1"]}))
    eventually(lambda: cdn(read(site, "quiet?limit=1")) == "MISS", 10)


def test_a_purge_that_a_proxy_passed_on_is_refused(site):
    passed_on = {"xkey-purge": "deliver:demo", "X-Forwarded-For": "203.0.113.9"}
    assert site.visitor.request("PURGE", "/", None, passed_on).status_code == 403


def test_checkedge_passes(site):
    report = site.installation.run("checkedge", "demo").stdout
    assert "ok    A purge evicts" in report
    assert "FAIL" not in report


def test_checkedge_says_what_to_change(site):
    def misconfigure(vcl):
        careless = vcl.replace('if (req.http.Authorization || req.url ~ "[?&]preview(=|&|$)")', "if (false)")
        careless = careless.replace(
            "unset req.http.Cookie;", 'unset req.http.Authorization; set req.url = regsub(req.url, "\\?.*", "");'
        )
        return careless.replace("unset resp.http.xkey;", 'set resp.http.Cache-Control = "max-age=14400";')

    with Varnish() as unpurged:
        unpurged.start(site.server.port, misconfigure)
        done = site.installation.run("checkedge", "demo", "--wait", 3, check=False, LUMIBASE_PUBLIC_URL=unpurged.url)
    assert done.returncode == 1
    assert [line[6:] for line in done.stdout.splitlines() if line.startswith("FAIL")] == [
        "Browsers keep no copy",
        "Requests with a key bypass the cache",
        "Previews bypass the cache",
        "A purge evicts",
    ]


def test_a_slow_fill_does_not_undo_the_purge(blog, settings):
    """The origin here is a relay that can hold a finished response back."""
    item = blog.publish("articles", title="Old")
    rendered, held = blog.visitor.deliver("items", f"articles/{item}"), []

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            response = rendered
            held.append(response)
            eventually(lambda: response is not rendered or len(held) > 1)
            self.send_response(200)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay, Varnish() as varnish, ThreadPoolExecutor() as pool:
        settings.VARNISH_URLS = [varnish.start(relay.server_port).url]
        relay.timeout = 10
        for _ in range(2):
            pool.submit(relay.handle_request)
        slow = pool.submit(read, varnish.api(), f"articles/{item}")
        eventually(lambda: held)
        blog.publish("articles", item, title="New")
        purge_varnish()
        rendered = blog.visitor.deliver("items", f"articles/{item}")
        assert data(slow.result())["title"] == "Old"
        let_the_windows_pass()
        purge_varnish()
        assert data(read(varnish.api(), f"articles/{item}"))["title"] == "New"


def test_one_server_that_is_down_holds_up_no_other(site, blog, settings):
    live = site.installation.env["LUMIBASE_VARNISH_URLS"]
    settings.VARNISH_URLS = [f"http://127.0.0.1:{services.free_port()}", site.server.url, live]
    purge_varnish()
    down, not_varnish, up = status.of("demo", version())
    assert (down.state, not_varnish.state, up.state) == ("failing", "failing", "done")
    assert "VCL" in not_varnish.detail
