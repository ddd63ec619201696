import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from caching import changes, consumers, pointer
from caching.models import Change, SiteVersion
from cms.access.actors import Actor
from cms.actions.sites import create_site
from cms.models import Site
from delivery import changes as feed
from tests.support import media
from tests.support.api import data, error
from tests.support.webhooks import Hook


class Follower:
    """A reader that has just built everything."""

    def __init__(self, api):
        self.api, self.meta = api, {"nextSince": SiteVersion.objects.get(site=api.site).version}
        self.read()

    def read(self):
        self.response = self.api.deliver("changes", f"?since={self.meta['nextSince']}")
        self.entries, self.meta = data(self.response), self.response.json()["meta"]
        return [(entry["type"], entry.get("slug") or entry.get("collection")) for entry in self.entries]


def test_it_lists_what_changed_since_a_version_and_is_never_cached(blog):
    first = blog.publish("articles", title="T", slug="first")
    assert [entry["id"] for entry in data(blog.visitor.deliver("changes", "?since=0"))] == [first]
    follower = Follower(blog.visitor)
    blog.draft("articles", title="T", slug="draft")
    blog.publish("articles", first, slug="renamed")
    blog.publish_page("home")
    blog.delete(f"items/articles/{first}")
    assert follower.read() == [("item.published", "renamed"), ("page.published", "home"), ("item.deleted", "renamed")]
    assert follower.entries[0]["formerSlug"] == "first" and "page:demo:home" in follower.entries[1]["tags"]
    assert follower.meta["version"] == follower.entries[-1]["version"] == SiteVersion.objects.get().version
    assert follower.read() == [] and not follower.meta["startOver"] and not follower.meta["more"]
    assert "no-store" in follower.response["Cache-Control"]


@pytest.mark.parametrize("since", ["-1", "soon", "1.2", "9" * 30, "%00", "١"])
def test_a_malformed_since_is_named(api, since):
    assert error(api.visitor.deliver("changes", f"?since={since}"), 400)["path"] == "since"


def test_an_unknown_site_is_the_ordinary_404(api):
    assert api.visitor.get("deliver/changes/nowhere").content == api.visitor.deliver("page", "nothing").content


def test_it_says_nothing_of_private_collections_files_or_releases(blog, monkeypatch):
    monkeypatch.setattr(changes, "MAX_EVENTS", 5)
    follower = Follower(blog.visitor)
    blog.collection("secrets", public=False, slug="slug")
    entries = [{"collection": "secrets", "id": blog.draft("secrets", slug="secret-plan")}]
    data(blog.post(f"releases/{data(blog.post('releases', {'name': 'secret', 'items': entries}))['id']}/publish"))
    data(blog.post("items/secrets/bulk", {"op": "create", "items": [{"data": {}, "status": "published"}] * 6}))
    data(blog.patch("collections/secrets", {"label": "Changed"}))
    data(blog.post("utils/cache/purge", {"tags": ["items:demo:secrets"]}))
    data(blog.post("media/secret.png?private=true", media.png()))
    assert blog.delete("media/secret.png").status_code == 204
    assert blog.delete("collections/secrets?confirm=true").status_code == 204
    assert follower.read() == [] and not follower.meta["startOver"]
    assert b"secret" not in follower.response.content


def test_a_public_file_is_reported_by_id(api):
    follower = Follower(api.visitor)
    asset = data(api.post("media/logo.png", media.png()))
    assert follower.read() == [("media.updated", "_media")] and follower.entries[0]["id"] == asset["id"]


def test_a_collection_that_turns_private_is_reported_and_its_private_days_stay_so(blog):
    follower, laggard = Follower(blog.visitor), Follower(blog.visitor)
    blog.publish("authors", slug="was-public")
    data(blog.patch("collections/authors", {"public": False}))
    blog.delete(f"items/authors/{blog.publish('authors', slug='never-public')}")
    assert follower.read() == [("collection.removed", "authors")] and not follower.meta["startOver"]
    assert follower.entries[0]["tags"] == ["items:demo:authors"]
    data(blog.patch("collections/authors", {"public": True}))
    assert follower.read() == [("collection.changed", "authors")] and follower.meta["reason"] == "collection"
    laggard.read()
    assert laggard.meta["startOver"] and b"never-public" not in laggard.response.content


def test_a_key_sees_what_it_can_read_but_no_hidden_row_or_field(blog):
    blog.collection("notes", public=False, slug="slug")
    rules = [
        {"collection": "notes", "action": "read"},
        {"collection": "authors", "action": "read", "fields": ["name"]},
        {"collection": "articles", "action": "read", "filter": {"views": {"_gt": 5}}},
    ]
    follower = Follower(blog.as_role("indexer", rules))
    blog.publish("notes", slug="note")
    blog.publish("authors", blog.publish("authors", name="Ann", slug="hidden-1"), slug="hidden-2")
    row = blog.publish("articles", title="T", slug="hidden-3", views=1)
    blog.publish_page("hidden-4")
    assert follower.read() == [("item.published", "note"), *[("item.published", "authors")] * 2]
    assert b"hidden" not in follower.response.content and row.encode() not in follower.response.content
    assert follower.meta["omitted"] == ["articles"]
    data(blog.patch("roles/indexer", {"permissions": rules[1:]}))
    assert follower.read() == [] and follower.meta["reason"] == "rights"


def age_the_log():
    Change.objects.update(created_at=timezone.now() - timedelta(days=2))
    Site.objects.update(created_at=timezone.now() - timedelta(days=3))


def test_a_reader_of_a_quiet_site_outlasts_pruning_but_one_that_missed_changes_starts_over(blog):
    laggard = Follower(blog.visitor)
    blog.publish("authors", slug="old")
    follower = Follower(blog.visitor)
    age_the_log()
    blog.publish("authors", slug="new")
    consumers.prune([])
    assert follower.read() == [("item.published", "new")] and not follower.meta["startOver"]
    assert laggard.read() == [] and (laggard.meta["startOver"], laggard.meta["reason"]) == (True, "pruned")
    assert laggard.read() == [] and not laggard.meta["startOver"]
    assert blog.visitor.deliver("changes", "?since=0").json()["meta"]["reason"] == "pruned"


@pytest.mark.parametrize("changes_since", [0, 1, 2])
def test_a_restored_backup_is_noticed_even_once_its_versions_have_caught_up(blog, changes_since):
    backup = SiteVersion.objects.get()
    blog.publish("authors", slug="lost")
    follower = Follower(blog.visitor)
    Change.objects.filter(version__gt=backup.version).delete()
    backup.save()
    for n in range(changes_since):
        blog.publish("authors", slug=f"after-{n}")
    assert follower.read() == [] and follower.meta["reason"] == "restored"


def test_a_bulk_change_or_a_change_to_the_site_means_starting_over(blog, monkeypatch):
    monkeypatch.setattr(changes, "MAX_EVENTS", 5)
    follower = Follower(blog.visitor)
    data(blog.post("items/authors/bulk", {"op": "create", "items": [{"data": {}, "status": "published"}] * 6}))
    assert follower.read() == [("collection.changed", "authors")] and follower.meta["startOver"]
    data(blog.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    assert follower.read() == [("site.changed", None)] and follower.meta["reason"] == "site"


def test_a_site_does_not_tell_what_an_earlier_one_of_its_id_published(api):
    api.publish_page("earlier-tenant")
    Hook(api).send(page="another", data={"title": "T"})
    Site.objects.all().delete()
    create_site(Actor.system("demo"))
    response = api.visitor.deliver("changes", "?since=0")
    assert data(response) == [] and response.json()["meta"]["reason"] == "site"


def test_a_version_is_announced_only_after_every_server_shows_it(blog, monkeypatch):
    follower, settled = Follower(blog.visitor), []
    blog.publish("authors", slug="a")
    monkeypatch.setattr(pointer, "settle", settled.append)
    for _ in range(3):
        blog.visitor.deliver("changes", f"?since={follower.meta['nextSince']}")
    assert settled == ["demo"]


def test_a_follower_that_pages_through_random_writes_ends_with_the_live_content(blog, monkeypatch):
    monkeypatch.setattr(feed, "VERSIONS_A_PAGE", 4)
    monkeypatch.setattr(feed, "ENTRIES_A_PAGE", 3)
    chance, follower, mirror = random.Random(6), Follower(blog.visitor), {}
    ids = [blog.draft("authors", slug=f"author-{n}") for n in range(6)]
    for round_number in range(8):
        for n in range(chance.randrange(12)):
            if chance.random() < 0.6:
                blog.publish("authors", chance.choice(ids), slug=f"slug-{round_number}-{n}")
            else:
                some = [{"id": each} for each in chance.sample(ids, 3)]
                data(blog.post("items/authors/bulk", {"op": chance.choice(["publish", "unpublish"]), "items": some}))
        while follower.read() or follower.meta["more"]:
            mirror |= {each["id"]: each["type"] == "item.published" and each["slug"] for each in follower.entries}
        delivered = {item["id"]: item["slug"] for item in data(blog.visitor.deliver("items", "authors"))}
        assert {key: slug for key, slug in mirror.items() if slug} == delivered


def test_a_page_costs_the_same_queries_however_long_it_is(blog):
    counts, follower = [], Follower(blog.visitor)
    for size in (1, 30):
        for _ in range(size):
            blog.publish("authors", name="A")
        with CaptureQueriesContext(connection) as queries:
            assert len(follower.read()) == size
        counts.append(sum("caching_change" in query["sql"] for query in queries))
    assert counts == [2, 2]
