"""The shape guard, tombstones and the rate limit."""

import time
from ipaddress import ip_network

import pytest
from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django_redis import get_redis_connection
from prometheus_client import REGISTRY

from caching import metrics, proxies
from caching.front import follower, process
from caching.models import Installation
from tests.support.api import Api, error


def content_queries(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return [each["sql"] for each in queries if "cms_" in each["sql"]]


@pytest.mark.parametrize(
    "path",
    [
        "page/DEMO/home",
        "page/demo/../x",
        "page/demo/a%20b",
        "page/demo/%00",
        "page/demo/home/",
        "items/demo/1st",
        "items/demo/a'--",
        f"page/demo/{'x' * 201}",
    ],
)
def test_a_malformed_name_is_a_404_with_no_query(api, path):
    with CaptureQueriesContext(connection) as queries:
        assert api.visitor.get(f"deliver/{path}").status_code == 404
    assert len(queries) == 0


@pytest.mark.parametrize(
    ("path", "probes"),
    [
        ("page/demo/missing", 10_000),
        ("items/demo/articles/missing", 50),
        ("items/demo/nothing", 50),
        ("pages/nowhere", 50),
    ],
)
def test_probes_of_one_absence_cost_one_look_up(blog, settings, path, probes):
    settings.DELIVER_RATE_LIMIT = 0
    # The probes must not outlast the tombstone on a slow machine.
    settings.NEGATIVE_CACHE_TTL = 3600
    hits = REGISTRY.get_sample_value("lumibase_cache_negative_hits_total")
    ordinary = (
        metrics.operation("get", "process", "hit")._value.get(),
        metrics.operation("get", "process", "miss")._value.get(),
    )

    def probe(times):
        assert {blog.visitor.get(f"deliver/{path}?limit={n % 7}").status_code for n in range(times)} == {404}

    assert content_queries(lambda: probe(1))
    for _ in range(probes // 50):
        # Django's query log keeps only the last 9,000.
        reset_queries()
        assert not content_queries(lambda: probe(50))
    assert REGISTRY.get_sample_value("lumibase_cache_negative_hits_total") == hits + probes
    assert ordinary == (
        metrics.operation("get", "process", "hit")._value.get(),
        metrics.operation("get", "process", "miss")._value.get(),
    )


def test_a_tombstone_ends_with_its_lifetime_and_can_be_turned_off(api, settings):
    settings.NEGATIVE_CACHE_TTL = 0.05
    api.visitor.deliver("page", "about")
    time.sleep(0.07)
    assert content_queries(lambda: api.visitor.deliver("page", "about"))
    settings.NEGATIVE_CACHE_TTL = 0
    assert all(content_queries(lambda: api.visitor.deliver("page", "contact")) for _ in range(2))


def test_a_tombstone_answers_neither_keys_nor_other_sites(api, new_site):
    other = new_site("other")
    other.publish_page("about")
    api.collection("notes", public=False, title="string")
    assert api.visitor.deliver("items", "notes").status_code == api.visitor.deliver("page", "about").status_code == 404
    assert api.deliver("items", "notes").status_code == other.visitor.deliver("page", "about").status_code == 200
    assert content_queries(lambda: api.deliver("page", "about"))


def test_a_tombstone_is_shared_counted_and_lifted_by_a_publish(on_services, api):
    redis = get_redis_connection()
    api.visitor.deliver("page", "about")
    [key] = redis.keys("*neg:demo:page:about")
    assert 20_000 < redis.pttl(key) <= 36_000
    assert b"lumibase_cache_tombstones 1.0" in metrics.exposition()
    process.tombstones.clear()
    assert not content_queries(lambda: api.visitor.deliver("page", "about"))
    planted_late = redis.get(key)
    api.publish_page("about")
    assert not redis.exists(key)
    redis.set(key, planted_late)
    assert api.visitor.deliver("page", "about").status_code == 200


def statuses(*visits):
    """Each visit is the peer's address, and optionally its headers."""
    visits = [visit if isinstance(visit, tuple) else (visit, {}) for visit in visits]
    return [
        Client().get("/api/v1/deliver/pages/demo", REMOTE_ADDR=peer, headers=headers).status_code
        for peer, headers in visits
    ]


@pytest.fixture
def limited(api, settings):
    settings.DELIVER_RATE_LIMIT = 2
    proxies.budget_owner.cache_clear()
    yield api
    proxies.budget_owner.cache_clear()


def test_one_budget_spans_sites_and_a_refusal_leaves_no_tombstone(limited):
    writes = REGISTRY.get_sample_value("lumibase_cache_negative_writes_total")
    assert [limited.visitor.get(f"deliver/{path}").status_code for path in ("pages/demo", "pages/NOT-A-SITE")] == [
        200,
        404,
    ]
    refused = limited.visitor.get("deliver/page/other/missing")
    assert error(refused, 429)["code"] == "RATE_LIMITED"
    assert (refused["Cache-Control"], 0 < int(refused["Retry-After"]) <= 60) == ("no-store", True)
    assert REGISTRY.get_sample_value("lumibase_cache_negative_writes_total") == writes


def test_addresses_count_apart_and_ipv6_by_its_64(limited):
    assert statuses("2001:db8::1", "2001:db8::2", "2001:db8::ffff", "2001:db8:0:1::1") == [200, 200, 429, 200]
    assert statuses("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1", "192.0.2.2") == [200, 200, 429, 200]


def test_forwarding_headers_count_only_from_trusted_proxies(limited, settings):
    forged = [
        ("192.0.2.1", {"X-Forwarded-For": f"198.51.100.{n}", "CF-Connecting-IP": f"198.51.100.{n}"}) for n in range(3)
    ]
    assert statuses(*forged) == [200, 200, 429]
    assert statuses(*[("127.0.0.1", {"X-Forwarded-For": f"198.51.100.{n}, 192.0.2.9"}) for n in range(3)]) == [
        200,
        200,
        429,
    ]
    assert statuses(*[("127.0.0.1", {"CF-Connecting-IP": f"198.51.100.{n}"}) for n in range(3)]) == [200, 200, 429]
    settings.TRUSTED_PROXIES = [*settings.TRUSTED_PROXIES, ip_network("173.245.48.0/20")]
    through = [
        ("127.0.0.1", {"X-Forwarded-For": "173.245.48.1", "CF-Connecting-IP": f"198.51.100.{n}"}) for n in range(3)
    ]
    assert statuses(*through) == [200, 200, 200]


def test_an_untrusted_proxy_is_reported_with_the_setting_to_change(limited, caplog):
    statuses(("10.1.2.3", {"X-Forwarded-For": "198.51.100.7"}))
    follower.report_untrusted_proxy()
    assert "10.1.2.3" in caplog.text and "LUMIBASE_TRUSTED_PROXIES" in caplog.text
    assert Installation.objects.get().untrusted_proxy == "10.1.2.3"


def test_exempt_addresses_have_no_limit(limited, settings):
    settings.RATE_LIMIT_EXEMPT = [ip_network("192.0.2.0/24")]
    assert statuses(*["192.0.2.1"] * 4) == [200] * 4


def test_valid_keys_have_their_own_budget_and_invalid_ones_spend_the_address(limited, settings):
    reader = limited.as_role("reader")
    settings.API_RATE_LIMIT = 3
    assert [Api("demo", f"lbk_{str(n) * 43}").deliver("pages").status_code for n in range(3)] == [401, 401, 429]
    assert limited.visitor.deliver("pages").status_code == 429
    time.sleep(0.11)
    assert [reader.deliver("pages").status_code for _ in range(4)] == [200, 200, 200, 429]
