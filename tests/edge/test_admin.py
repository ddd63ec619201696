from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from caching.models import Installation
from caching.tasks import purge_cloudflare
from tests.support.admin import member
from tests.support.api import layer
from tests.support.browser import Studio, assert_accessible, screenshot
from tests.support.cloudflare import Cloudflare
from tests.support.services import eventually

URL = "/admin/sites/demo/edge/"


def test_only_those_who_manage_the_site_get_in(blog):
    editor = member("editor")
    answers = [editor.get(URL), editor.post(URL, {"everything": "on"}), editor.post(URL + "retry/")]
    assert [answer.status_code for answer in answers] == [403] * 3


def test_a_manual_purge_reaches_the_origin_and_the_cdn(blog, cloudflare):
    blog.visitor.deliver("items", "articles")
    assert member().post(URL, {"tags": "items:demo:articles\r\npage:demo:home"}).status_code == 302
    assert layer(blog.visitor.deliver("items", "articles")) == "miss"
    purge_cloudflare()
    assert "items:demo:articles" in cloudflare.purged()


@pytest.mark.parametrize(
    ("given", "message"),
    [({}, "Give tags"), ({"tags": "deliver:other"}, "another site"), ({"urls": "<b>"}, "Must be a delivery URL")],
)
def test_a_wrong_purge_is_explained(blog, given, message):
    html = member().post(URL, given).content.decode()
    assert message in html
    assert "<b>" not in html


def test_retry_ends_the_backoff(blog, cloudflare):
    cloudflare.down = {"purge"}
    blog.publish("articles", title="One")
    purge_cloudflare()
    cloudflare.down = set()
    member().post(URL + "retry/")
    purge_cloudflare()
    assert cloudflare.purges


def test_another_sites_purges_are_not_listed(blog, new_site, cloudflare):
    admin = member()
    purge_cloudflare()
    cloudflare.down = {"purge"}
    new_site("other").publish_page("home")
    purge_cloudflare()
    html = admin.get(URL).content.decode()
    assert "Failed" not in html
    assert "waiting" not in html


@pytest.mark.parametrize(("hours", "shown"), [(0, True), (2, False)])
def test_advice_on_an_untrusted_proxy_is_shown_while_recent(blog, hours, shown):
    seen = timezone.now() - timedelta(hours=hours)
    Installation.objects.update(untrusted_proxy="10.1.2.3", untrusted_proxy_seen_at=seen)
    html = member().get(URL).content.decode()
    Installation.objects.update(untrusted_proxy_seen_at=None)
    assert ("proxy at 10.1.2.3" in html) == shown


def test_an_operator_sees_an_outage_and_its_end(chromium, embedded):
    with Cloudflare() as cloudflare:
        variables = cloudflare.purge_variables | cloudflare.kv_variables
        studio = Studio(chromium, embedded, **variables, LUMIBASE_PUBLIC_URL="http://localhost")
        page = studio.sign_in()
        studio.api.publish_page("home")
        for _ in range(4):
            studio.api.visitor.deliver("page", "home")
        eventually(lambda: "members:demo:_pages" in cloudflare.purged())
        cloudflare.down = {"purge"}
        page.get_by_role("link", name="Cache and edge").click()
        expect(page.get_by_text("75.0%")).to_be_visible()
        page.get_by_label("Everything of this site").check()
        with page.expect_navigation():
            page.get_by_role("button", name="Purge").click()
        eventually(
            lambda: (
                page.reload()
                and page.get_by_text("1 change waiting").count() == page.get_by_text("Failing").count() == 1
            )
        )
        assert_accessible(page)
        screenshot(page, "edge")
        cloudflare.down = set()
        page.get_by_role("button", name="Retry now").click()
        eventually(lambda: page.reload() and page.get_by_text("Up to date").count() == 2)
        assert studio.errors == []
