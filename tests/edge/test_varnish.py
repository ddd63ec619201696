"""A real server behind a real Varnish."""

import pytest

from tests.support.api import data
from tests.support.server import Installation
from tests.support.services import eventually
from tests.support.varnish import Varnish, cdn


@pytest.fixture(scope="module")
def site():
    with Varnish() as varnish, Installation(**varnish.variables, METRICS_TOKEN="scrape") as installation:
        key = installation.create_site()
        varnish.start(installation.serve().port)
        api = varnish.api(key)
        api.collection("articles", title="string", slug="slug")
        yield api


def warm(api, rest):
    return eventually(lambda: cdn(response := api.visitor.deliver("items", rest)) == "HIT" and response)


def test_a_publish_evicts_what_it_changed(site):
    first = site.publish("articles", title="Old", slug="first")
    warm(site, "articles/first")
    site.publish("articles", first, title="New")
    eventually(lambda: data(site.visitor.deliver("items", "articles/first"))["title"] == "New", 10)
