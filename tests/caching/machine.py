"""A site that every write path changes at random, while each cached response is compared with a fresh render."""

import time
from contextlib import contextmanager
from datetime import timedelta
from io import StringIO
from urllib.parse import urlsplit

from django.core.management import call_command
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant

from caching.front.admission import key_principal
from caching.models import Change
from caching.origin import Absent, origin
from caching.problems import Problem
from cms.access.actors import Actor
from cms.actions.keys import create_key
from cms.actions.sites import create_site
from cms.models import Item
from cms.schema import catalog
from tests.conftest import start_afresh
from tests.support import services
from tests.support.admin import member
from tests.support.api import Api, data
from tests.support.webhooks import Hook

SLUGS = ["a", "b", "c", "d"]
TITLES = ["Rye bread", "Spelt", "Rye", "Oat cake"]
ARTICLE_FIELDS = {
    "title": {"type": "string", "localized": True},
    "slug": "slug",
    "body": "richtext",
    "views": {"type": "integer", "indexed": True},
    "author": {"type": "relation", "collection": "authors"},
    "cover": "media",
    "parts": "blocks",
}
PUBLIC_PATHS = [
    *(f"items/demo/articles/{slug}?fields=*,author.*,parts.by.name" for slug in SLUGS),
    *(f"page/demo/{slug}" for slug in SLUGS[:2]),
    "items/demo/articles/a?locale=fr",
    "items/demo/articles?fields=id",
    "items/demo/articles?fields=*,author.*",
    "items/demo/articles?fields=id&sort=-views&limit=1&total=false",
    "items/demo/articles?fields=id&sort=-updatedAt&limit=1",
    "items/demo/articles?fields=id&sort=author.name&limit=1",
    "items/demo/articles?fields=id&filter[views][_gte]=2",
    "items/demo/articles?fields=id&filter[author][name][_eq]=Rye",
    "items/demo/articles?fields=id&search=rye",
    "items/demo/extras",
    "pages/demo",
    "llms.txt/demo",
    "sitemap.xml/demo",
    "items/other/extras",
    "items/other/articles?fields=*,author.name",
    "page/other/a",
]
KEYED_PATHS = [PUBLIC_PATHS[0], PUBLIC_PATHS[4], "items/demo/articles?fields=id", "items/demo/authors"]
choices = st.integers(0, 11)


def narrow_role(views, fields=None):
    articles = {"collection": "articles", "action": "read", "filter": {"views": {"_gte": views}}, "fields": fields}
    return [articles, {"collection": "authors", "action": "read"}, {"collection": "_pages", "action": "read"}]


def fresh(path, token):
    """The status and body of a render that no cache has touched."""
    url = urlsplit(f"/api/v1/deliver/{path}")
    try:
        route = origin().route(url.path, url.query)
        rendered = route.render(token and origin().compile_bundle(route.site, key_principal(token)))
    except Absent:
        return 404, None
    except Problem as problem:
        return problem.status, None
    return rendered.status, rendered.headers.get("location") or rendered.body


class Site(RuleBasedStateMachine):
    """The verbs are in verbs.py."""

    def __init__(self):
        super().__init__()
        start_afresh()
        create_site(actor := Actor.system("demo"))
        api = self.api = Api("demo", create_key(actor, {"name": "Tests", "role": "admin"})[1])
        data(api.patch("site", {"locales": [{"code": "en"}, {"code": "fr"}], "frontendUrl": "https://site.example"}))
        api.collection("authors", options={"urlPattern": "/by/{slug}"}, name="string", slug="slug")
        data(
            api.post(
                "block-types",
                {"name": "quote", "fields": [{"name": "by", "type": "relation", "collection": "authors"}]},
            )
        )
        api.collection("articles", options={"urlPattern": "/{slug}"}, **ARTICLE_FIELDS)
        authors = [api.publish("authors", name=TITLES[n], slug=SLUGS[n]) for n in range(3)]
        for n in range(3):
            api.publish("articles", title=TITLES[n], slug=SLUGS[n], views=n, author=authors[n])
        api.publish_page(
            "a", {"component": "List", "source": {"collection": "articles", "orderBy": "views", "limit": 2}}
        )
        self.narrow = api.as_role("narrow", narrow_role(1))
        self.hook, self.editor, self.folder = Hook(api), member("editor"), services.scratch_directory()
        self.last_release, self.asset = "releases/none", "none"
        # What a CDN would hold: for each path, the answer and the tags that purge it.
        self.at_edge = {}
        self.purged_through = {"demo": 0, "other": 0}
        self.schema = catalog.current("demo")

    def pick(self, collection, n, **conditions):
        ids = Item.objects.filter(collection__site="demo", collection__name=collection, **conditions).order_by("pk")
        ids = list(ids.values_list("pk", flat=True))
        return ids[n % len(ids)] if ids else "0" * 20

    def path(self, kind, n):
        collection = ("articles", "authors", "_pages")[kind % 3]
        return f"{'pages' if collection == '_pages' else f'items/{collection}'}/{self.pick(collection, n)}"

    def call(self, method, path, body=None, headers=None):
        """A refusal is as good a step as any, but a server error is not."""
        response = self.api.request(method, path, body, headers)
        assert response.status_code < 500, response.content
        return response

    def command(self, *arguments):
        call_command(*arguments, stdout=StringIO())

    @contextmanager
    def evicting_nothing(self):
        before = list(Change.objects.values_list("pk", flat=True))
        yield
        fired = [tag for change in Change.objects.exclude(pk__in=before) for tag in (*change.tags, *change.edge_tags)]
        assert not fired, "A write that no visitor can see evicted something."

    def soon(self):
        return timezone.now() + timedelta(seconds=0.15)

    def wait_for(self, moment):
        time.sleep(max(0, (moment - timezone.now()).total_seconds()) + 0.001)

    def _purge_edge(self):
        for site, version in self.purged_through.items():
            for change in Change.objects.filter(site=site, version__gt=version).order_by("version"):
                fired = {*change.tags, *change.edge_tags}
                self.at_edge = {path: held for path, held in self.at_edge.items() if not held[1] & fired}
                self.purged_through[site] = change.version

    @invariant()
    def every_cache_agrees_with_a_fresh_render(self):
        # This request carries out what is due, as any would.
        self.api.visitor.deliver("pages")
        self._purge_edge()
        for client, paths in [(self.api.visitor, PUBLIC_PATHS), (self.narrow, KEYED_PATHS)]:
            for path in paths:
                # As in a process other than the writer's, which has not seen the new schema yet.
                catalog._held["demo"] = self.schema
                response = client.get(f"deliver/{path}")
                status = response.status_code
                cached = (status, response.get("Location") or response.content if status < 400 else None)
                assert cached == fresh(path, client.token), f"The origin's copy of {path} is stale."
                if client.token is None:
                    held = self.at_edge.get(path)
                    assert held is None or held[0] == cached, f"The CDN's copy of {path} is stale."
                    if held is None and "Cache-Tag" in response:
                        self.at_edge[path] = (cached, set(response["Cache-Tag"].split(",")))
        self.schema = catalog.current("demo")
