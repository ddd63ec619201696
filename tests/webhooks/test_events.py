"""Which events a webhook gets, and what they say."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from caching import changes
from caching.models import Change, SiteVersion
from cms.access.actors import Actor
from cms.actions import saving
from cms.models import Delivery, Item
from cms.tasks import run_schedules
from cms.webhooks import queueing
from cms.webhooks.tasks import send_webhooks
from tests.support import media
from tests.support.api import data
from tests.support.webhooks import Receiver
from tests.webhooks.conftest import skip_waits


def publish_many(api, count, collection="articles"):
    items = [{"data": {"title": f"Item {n}"}, "status": "published"} for n in range(count)]
    return [item["id"] for item in data(api.post(f"items/{collection}/bulk", {"op": "create", "items": items}))]


def test_an_event_is_signed_and_names_the_version_and_a_tag_of_the_response(blog, receiver):
    blog.publish("articles", title="From before the webhook")
    receiver.subscribe(blog)
    item = blog.publish("articles", title="Hello", slug="hello")
    send_webhooks()
    [event], change = receiver.events(), Change.objects.latest("version")
    assert event["type"] == "item.published" and event["timestamp"].endswith("Z")
    assert event["data"] == {
        "site": "demo",
        "version": change.version,
        "collection": "articles",
        "id": item,
        "slug": "hello",
        "tags": ["items:demo:articles", f"item:demo:articles:{item}"],
    }
    assert receiver.requests[0].id == f"evt_{change.version}_{change.token}_0"
    assert set(event["data"]["tags"]) <= set(blog.visitor.deliver("items", f"articles/{item}")["Cache-Tag"].split(","))


def test_only_changes_of_live_content_are_announced(blog, receiver):
    receiver.subscribe(blog)
    item = blog.draft("articles", title="Draft", slug="a")
    for verb in ("publish", "publish", "unpublish", "publish"):
        data(blog.post(f"items/articles/{item}/{verb}"))
    data(blog.patch(f"items/articles/{item}", {"data": {"title": "Edited"}}))
    blog.as_role("reader")
    blog.delete(f"items/articles/{item}")
    send_webhooks()
    assert [kind for kind, _ in receiver.heard()] == [
        f"item.{verb}" for verb in ("published", "unpublished", "published", "deleted")
    ]


def test_a_renamed_page_names_both_its_slugs_as_a_frontend_would_spell_them(api, receiver):
    page = api.publish_page("Über/uns")
    receiver.subscribe(api)
    data(api.patch(f"pages/{page}", {"slug": "about", "status": "published"}))
    send_webhooks()
    [event] = receiver.events()
    assert (event["type"], event["data"]["formerSlug"]) == ("page.published", "Über/uns")
    assert {"page:demo:about", "page:demo:Über/uns"} <= set(event["data"]["tags"])


def test_a_rolled_back_write_sends_nothing(blog, receiver):
    receiver.subscribe(blog)
    with pytest.raises(ZeroDivisionError), changes.transaction():
        saving.save(Actor.system("demo"), "articles", [saving.Edit(data={"title": "Lost", "slug": "a"}, publish=True)])
        raise ZeroDivisionError
    blog.publish("articles", title="Kept", slug="b")
    send_webhooks()
    assert receiver.heard() == [("item.published", "b")]


def test_filters_and_sites_keep_events_apart(blog, new_site, receiver):
    other = new_site("other")
    other.collection("articles", title="string", slug="slug")
    receiver.subscribe(blog, events=["item.unpublished"], collections=["articles"])
    for api, collection, slug in [(blog, "authors", "a"), (other, "articles", "b"), (blog, "articles", "c")]:
        title = {"title": "T"} if collection == "articles" else {}
        data(api.post(f"items/{collection}/{api.publish(collection, slug=slug, **title)}/unpublish"))
    send_webhooks()
    assert receiver.heard() == [("item.unpublished", "c")]


def test_a_change_too_large_to_list_reaches_whoever_wanted_its_items(blog, receiver, monkeypatch):
    monkeypatch.setattr(changes, "MAX_EVENTS", 10)
    with Receiver() as for_pages:
        for_pages.subscribe(blog, events=["page.published"])
        receiver.subscribe(blog, events=["item.published"])
        data(blog.patch("collections/articles", {"label": "Posts"}))
        publish_many(blog, 11)
        send_webhooks()
    [event] = receiver.events()
    assert (event["type"], event["data"]["tags"]) == ("collection.changed", ["items:demo:articles"])
    assert for_pages.requests == []


def test_what_invalidates_a_whole_collection_or_site_is_announced(blog, receiver):
    receiver.subscribe(blog)
    blog.collection("brand_new", title="string")
    data(blog.patch("collections/authors", {"public": False}))
    data(blog.post("utils/cache/purge", {"tags": ["items:demo:articles"]}))
    data(blog.patch("site", {"name": "Renamed"}))
    send_webhooks()
    assert [(event["type"], event["data"]["tags"]) for event in receiver.events()] == [
        ("collection.changed", ["items:demo:authors"]),
        ("collection.changed", ["items:demo:articles"]),
        ("site.changed", ["deliver:demo"]),
    ]


def test_a_pruned_stretch_of_the_log_is_announced_whatever_the_filter(blog, receiver):
    receiver.subscribe(blog, events=["item.published"], collections=["articles"])
    for slug in "ab":
        blog.publish("articles", title="T", slug=slug)
    Change.objects.filter(version__lt=SiteVersion.objects.get().version).delete()
    send_webhooks()
    assert receiver.heard() == [("site.changed", None), ("item.published", "b")]


def test_a_burst_is_merged_into_one_small_event_and_the_next_starts_anew(blog, receiver):
    receiver.subscribe(blog, mergeSeconds=60)
    publish_many(blog, 30)
    send_webhooks()
    for n in range(55):
        blog.publish_page(f"page-{n}")
    send_webhooks()
    assert receiver.requests == []
    skip_waits()
    receiver.status = 500
    send_webhooks()
    blog.publish("authors", name="Late")
    send_webhooks()
    skip_waits()
    receiver.status = 200
    send_webhooks()
    failed, retried, later = receiver.requests
    assert (failed.id, failed.body) == (retried.id, retried.body) and later.id != failed.id
    merged = failed.event["data"]
    assert (failed.event["type"], merged["count"], merged["collections"]) == (
        "changes.merged",
        85,
        ["_pages", "articles"],
    )
    assert "deliver:demo" in merged["tags"] and len(failed.body) < 2000
    assert later.event["data"]["version"] == merged["version"] + 1 == SiteVersion.objects.get().version


def test_a_webhook_hears_nothing_of_the_time_in_which_it_was_off(blog, receiver):
    path = receiver.subscribe(blog)
    data(blog.patch(path, {"enabled": False}))
    blog.publish("articles", title="T", slug="while-off")
    data(blog.patch(path, {"enabled": True}))
    blog.publish("articles", title="T", slug="on-again")
    send_webhooks()
    assert receiver.heard() == [("item.published", "on-again")]


def test_queueing_costs_no_query_for_each_event_and_an_idle_job_only_reads(blog, receiver):
    receiver.subscribe(blog)
    send_webhooks()
    with CaptureQueriesContext(connection) as idle:
        send_webhooks()
    assert [query["sql"].split()[0] for query in idle] == ["SELECT"] * 4
    counts = []
    for size in (2, 200):
        publish_many(blog, size)
        with CaptureQueriesContext(connection) as queries:
            queueing.queue_new()
        counts.append(len(queries))
    assert counts[0] == counts[1] and Delivery.objects.count() == 202


def test_a_schedule_and_a_file_are_announced_like_any_other_change(blog, receiver):
    receiver.subscribe(blog)
    item = blog.draft("articles", title="Later", slug="later")
    data(blog.post(f"items/articles/{item}/publish", {"publishAt": "2999-01-01T00:00:00Z"}))
    data(blog.post("media/logo.png", media.png()))
    Item.objects.update(publish_at=timezone.now())
    for _ in range(2):
        run_schedules()
        send_webhooks()
    assert receiver.heard() == [("media.updated", "logo.png"), ("item.published", "later")]
