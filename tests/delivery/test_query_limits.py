import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.query import shaping
from tests.support.api import data, error


@pytest.fixture
def nodes(api):
    links = {"type": "relation", "collection": "nodes", "many": True, "localized": True}
    api.collection(
        "nodes", name={"type": "string", "indexed": True}, tags={"type": "string", "many": True}, links=links
    )
    return api


def filtered(given):
    return "nodes?filter=" + json.dumps(given, separators=(",", ":"))


def test_thousands_of_empty_alternatives_are_answered(nodes):
    assert data(nodes.visitor.deliver("items", filtered({"_or": [{}] * 2000}))) == []


@pytest.mark.parametrize("hops", range(5))
def test_the_deepest_filter_is_answered_or_refused_by_name(nodes, hops):
    given = {"tags": {"_nin": ["a"]}}
    for _ in range(hops):
        given = {"name": "a", "links": given}
    for _ in range(16 - hops):
        given = {"name": "a", "_or": [{"name": "b"}, given]}
    for response in (nodes.visitor.deliver("items", filtered(given)), nodes.get("items/" + filtered(given))):
        assert response.status_code == 200 or "nested" in error(response, 400)["message"]


@pytest.mark.parametrize("localized", [False, True])
def test_a_filter_may_follow_four_relations(api, localized):
    links = {"type": "relation", "collection": "nodes", "many": True, "localized": localized}
    api.collection("nodes", name="string", links=links)
    item = api.publish("nodes", name="a")
    api.publish("nodes", item, links=[item])
    query = "nodes?filter[links.links.links.links.name]=a"
    assert len(data(api.visitor.deliver("items", query))) == len(data(api.get(f"items/{query}"))) == 1


def test_expansion_is_limited_by_bytes_too(api):
    api.collection("nodes", body="text", links={"type": "relation", "collection": "nodes", "many": True})
    item = api.publish("nodes", body="x" * 900_000)
    api.publish("nodes", item, links=[item] * 10)
    assert len(data(api.visitor.deliver("items", "nodes?fields=links.*"))[0]["links"]) == 10
    refusal = error(api.visitor.deliver("items", "nodes?fields=*.*.*"), 400)
    assert f"limit of {shaping.MAX_EMBEDDED_BYTES >> 20} MiB" in refusal["message"]
    assert len(data(api.visitor.deliver("items", "nodes?fields=links.links.id"))[0]["links"]) == 10


def test_conditions_past_the_limit_are_not_looked_up(blog):
    across = json.dumps({"_or": [{"author.name": str(n)} for n in range(250)]}, separators=(",", ":"))
    with CaptureQueriesContext(connection) as queries:
        refused = blog.visitor.deliver("items", f"articles?filter={across}")
    assert "limit of 100 conditions" in error(refused, 400)["message"]
    assert sum("cms_liveitem" in query["sql"] for query in queries) <= 50
