import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from caching import tags
from caching.edge import layers, rounds, status
from caching.models import Change, SecondPurge
from caching.tasks import purge_cloudflare
from tests.edge.helpers import let_the_windows_pass, retry, version
from tests.support.api import data
from tests.support.cloudflare import PURGE_TOKEN, Refused


def carried(response):
    return set(response.headers["Cache-Tag"].split(","))


def publish_many(api, count, start=0):
    items = [{"data": {"title": f"Bulk {n}", "slug": f"bulk-{n}"}, "status": "published"} for n in range(start, count)]
    return data(api.post("items/articles/bulk", {"op": "create", "items": items}))


def metric(api, name, **labels):
    exposition = api.visitor.get("/metrics", {"Authorization": "Bearer scrape"}).content.decode()
    samples = [sample for family in text_string_to_metric_families(exposition) for sample in family.samples]
    [value] = [sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()]
    return value


def test_a_publish_purges_its_responses_and_no_others(blog, cloudflare):
    first = blog.publish("articles", title="One", slug="one")
    blog.publish("articles", title="Two", slug="two")
    one, two = (carried(blog.visitor.deliver("items", f"articles/{slug}")) for slug in ("one", "two"))
    purge_cloudflare()
    cloudflare.log.clear()
    blog.publish("articles", first, title="Changed")
    assert cloudflare.log == []
    assert [step.state for step in status.of("demo", version())] == ["waiting"]
    purge_cloudflare()
    assert len(cloudflare.purges) == 1
    assert cloudflare.purged() & one
    assert not cloudflare.purged() & two
    assert [step.state for step in status.of("demo", version())] == ["done"]


def test_drafts_and_keys_cost_no_call(blog, cloudflare):
    blog.draft("articles", title="Draft")
    blog.as_role("reader")
    purge_cloudflare()
    assert cloudflare.log == []
    assert status.purged_through("demo") == version()


def test_without_a_layer_there_is_nothing_to_wait_for(blog):
    assert (status.of("demo", version()), status.purged_through("demo")) == ([], None)


def test_it_purges_again_after_the_refill_window_and_then_rests(blog, cloudflare):
    SecondPurge.objects.all().delete()
    blog.publish("articles", title="One")
    purge_cloudflare()
    purge_cloudflare()
    assert len(cloudflare.purges) == 1
    for _ in range(2):
        let_the_windows_pass()
        purge_cloudflare()
    first, second = cloudflare.purges
    assert first == second


def test_a_response_with_a_coarse_header_is_still_purged(blog, cloudflare):
    items = publish_many(blog, 200)
    listing = carried(blog.visitor.deliver("items", "articles?limit=200"))
    assert len(listing) <= 50
    purge_cloudflare()
    cloudflare.log.clear()
    blog.publish("articles", items[-1]["id"], body="Changed")
    purge_cloudflare()
    assert cloudflare.purged() & listing


def test_calls_do_not_grow_with_the_articles_that_share_an_author(blog, cloudflare):
    author = blog.publish("authors", name="Ada")
    items = [{"data": {"title": str(n), "author": author}, "status": "published"} for n in range(300)]
    data(blog.post("items/articles/bulk", {"op": "create", "items": items}))
    purge_cloudflare()
    assert tags.collection("demo", "articles") in cloudflare.purged()
    blog.publish("authors", author, name="Ada Lovelace")
    purge_cloudflare()
    assert len(cloudflare.purges) == 2
    assert tags.site("demo") not in cloudflare.purged()


def test_sites_share_a_call(blog, new_site, cloudflare):
    new_site("other").publish_page("home")
    blog.publish("articles", title="One")
    purge_cloudflare()
    [call] = cloudflare.purges
    assert {tags.site_of(tag) for tag in call["tags"]} == {"demo", "other"}


@pytest.mark.parametrize("trouble", [Refused(503), Refused(429, 971), Refused(400, 1134), Refused(401, 10000)])
def test_passing_trouble_is_retried_by_tag(blog, cloudflare, trouble):
    blog.visitor.deliver("items", "articles")
    before = status.purged_through("demo")
    cloudflare.troubles.append(trouble)
    item = blog.publish("articles", title="One")
    purge_cloudflare()
    purge_cloudflare()
    assert cloudflare.log == []
    assert status.purged_through("demo") == before
    [step] = status.of("demo", version())
    assert step.state == "failing"
    assert str(trouble.status) in step.detail
    retry()
    assert tags.item("demo", "articles", item) in cloudflare.purged()
    assert status.purged_through("demo") == version()


def test_it_waits_as_long_as_it_is_told_to(blog, cloudflare):
    cloudflare.troubles.append(Refused(429, 971, retry_after=300))
    blog.publish("articles", title="One")
    purge_cloudflare()
    assert rounds.health_of(layers.CLOUDFLARE).not_before > time.time() + 200


def test_after_a_rate_limit_a_round_takes_one_call(blog, cloudflare):
    cloudflare.tokens = 1
    publish_many(blog, 30)
    purge_cloudflare()
    assert cloudflare.statuses[-2:] == [200, 429]
    cloudflare.tokens = 1
    retry()
    assert tags.collection("demo", "articles") in cloudflare.purges[-1]["tags"]
    assert status.purged_through("demo") == version()


def test_a_pruned_log_purges_the_site(blog, cloudflare):
    blog.publish("articles", title="One")
    blog.publish("authors", name="Ada")
    Change.objects.filter(version__lt=version()).delete()
    purge_cloudflare()
    assert cloudflare.purges == [{"tags": ["deliver:demo"]}]


def test_a_manual_purge_by_url_sends_the_url_alone(blog, cloudflare):
    data(blog.post("utils/cache/purge", {"urls": ["/api/v1/deliver/items/demo/articles?limit=2"]}))
    purge_cloudflare()
    assert cloudflare.purges == [{"files": ["https://cms.example.com/api/v1/deliver/items/demo/articles?limit=2"]}]


def test_a_refused_url_becomes_a_purge_of_its_site(blog, cloudflare):
    cloudflare.refused_fields = {"files"}
    data(blog.post("utils/cache/purge", {"urls": ["/api/v1/deliver/items/demo/articles"]}))
    purge_cloudflare()
    assert cloudflare.purges == [{"tags": ["deliver:demo"]}]
    assert status.purged_through("demo") == version()


def test_outcomes_and_backlog_are_metrics(blog, cloudflare, settings):
    settings.METRICS_TOKEN = "scrape"
    cloudflare.down = {"purge"}
    blog.publish("articles", title="One")
    blog.publish("articles", title="Two")
    purge_cloudflare()
    assert metric(blog, "lumibase_cache_operations_total", op="purgeEdge", result="error") == 1
    assert metric(blog, "lumibase_edge_backlog", backend="cloudflare") == 2
    assert metric(blog, "lumibase_edge_backlog_age_seconds") > 0
    cloudflare.down = set()
    retry()
    assert metric(blog, "lumibase_cache_operations_total", op="purgeEdge", result="ok") == 2
    assert metric(blog, "lumibase_edge_backlog") == metric(blog, "lumibase_edge_backlog_age_seconds") == 0


def test_the_token_reaches_no_log_or_screen(blog, cloudflare, caplog):
    cloudflare.troubles.append(Refused(401, 10000, f"Bad token {PURGE_TOKEN}"))
    blog.publish("articles", title="One")
    purge_cloudflare()
    shown = caplog.text + status.of("demo", version())[0].detail
    assert shown.count("Bad token") == 2
    assert PURGE_TOKEN not in shown
