import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from caching.models import Change
from cms.actions import releases
from cms.models import Item, ReleaseEntry
from tests.cms.publishing.conftest import edit, events, release_of, titles
from tests.support.api import data, error


def rules(collection, *actions, **options):
    return [{"collection": collection, "action": action, **options} for action in actions]


def test_items_and_pages_go_live_in_one_version(blog):
    old, new = blog.publish("articles", title="Old"), blog.draft("articles", title="New")
    edit(blog, old, title="Rewritten")
    page = data(blog.post("pages", {"slug": "launch", "title": "Launch"}))["id"]
    release = release_of(blog, old, new, pages=[page])
    assert titles(blog) == ["Old"] and blog.visitor.deliver("page", "launch").status_code == 404
    versions = Change.objects.count()

    assert data(blog.post(f"releases/{release}/publish"))["status"] == "published"

    assert Change.objects.count() == versions + 1
    assert titles(blog) == ["New", "Rewritten"] and blog.visitor.deliver("page", "launch").status_code == 200
    assert (events(new), events(page)) == (["item.published"], ["page.published"])
    assert "Launch" not in blog.visitor.deliver("changes").text


def test_publishing_again_does_not_send_out_newer_drafts(blog):
    release = release_of(blog, item := blog.draft("articles", title="One"))
    data(blog.post(f"releases/{release}/publish"))
    edit(blog, item, title="Two")
    data(blog.post(f"releases/{release}/publish"))
    assert titles(blog) == ["One"]
    assert "is live" in error(blog.patch(f"releases/{release}", {"items": []}), 409)["message"]


def test_every_problem_is_listed_beforehand_and_nothing_goes_live(blog):
    fine, binned = blog.draft("articles", title="Fine"), blog.draft("articles", title="Binned")
    author, empty = blog.draft("authors", name="Ada"), blog.draft("articles", title="Empty")
    items = [{"collection": "articles", "id": each} for each in (fine, binned, empty)]
    release = release_of(blog, items=[*items, {"collection": "authors", "id": author}])
    blog.delete(f"items/articles/{binned}")
    Item.objects.filter(pk=empty).update(data={})
    fields = [{"name": "name", "type": "string", "min": 5}, {"name": "bio", "type": "text", "required": True}]
    data(blog.patch("collections/authors", {"fields": fields}))

    listed = data(blog.get(f"releases/{release}"))["problems"]
    refused = blog.post(f"releases/{release}/publish")

    expected = [f"articles.{binned}", f"articles.{empty}.title", f"authors.{author}.name", f"authors.{author}.bio"]
    assert [problem["path"] for problem in listed] == expected
    assert refused.status_code == 400 and refused.json()["errors"] == listed
    assert titles(blog) == []


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ({}, "name"),
        ({"name": "x", "items": [{"collection": "articles", "id": "nothing"}]}, "items.0"),
        ({"name": "x", "items": [{"collection": "nowhere", "id": "nothing"}]}, "items.0"),
        ({"name": "x", "pages": ["nothing"]}, "pages.0"),
        ({"name": "x", "unpublishAt": "2001-01-01T00:00:00Z"}, "unpublishAt"),
        ({"name": "x", "unpublishAt": "9999-12-31T23:59:59Z"}, "unpublishAt"),
        ({"name": "x", "publishAt": "2999-01-01T00:00:00Z"}, None),
    ],
)
def test_bad_input_leaves_no_release(blog, body, path):
    assert error(blog.post("releases", body), 400).get("path") == path
    assert data(blog.get("releases")) == []


def test_the_number_of_entries_is_limited(blog, monkeypatch):
    release = release_of(blog, blog.draft("articles", title="One"))
    monkeypatch.setattr(releases, "MAX_ENTRIES", 1)
    page = blog.publish_page("home")
    assert "at most 1" in error(blog.patch(f"releases/{release}", {"pages": [page]}), 400)["message"]


def test_a_reply_can_be_sent_back(blog):
    release = release_of(blog, blog.draft("articles", title="One"), pages=[blog.publish_page("home")])
    reply = data(blog.get(f"releases/{release}"))
    assert data(blog.patch(f"releases/{release}", reply)) == reply
    assert data(blog.patch(f"releases/{release}", {"pages": []}))["items"] == reply["items"]


def test_another_site_can_use_neither_the_release_nor_its_items(blog, new_site):
    release = release_of(blog, item := blog.draft("articles", title="One"))
    other = new_site("other")
    other.collection("articles", title="string")
    error(other.post(f"releases/{release}/publish"), 404)
    error(other.post("releases", {"name": "x", "items": [{"collection": "articles", "id": item}]}), 400)


class TestRollback:
    @pytest.fixture
    def launched(self, blog):
        self.old, self.new = blog.publish("articles", title="Old", slug="old"), blog.draft("articles", title="New")
        edit(blog, self.old, title="Rewritten", slug="rewritten")
        release = release_of(blog, self.old, self.new)
        data(blog.post(f"releases/{release}/publish"))
        assert titles(blog) == ["New", "Rewritten"]
        return release

    def test_it_restores_what_was_live_and_keeps_the_drafts(self, blog, launched):
        assert data(blog.post(f"releases/{launched}/rollback"))["status"] == "rolledBack"
        assert titles(blog) == ["Old"]
        assert blog.visitor.deliver("items", "articles/rewritten").headers["Location"].endswith("/old")
        error(blog.post(f"releases/{launched}/rollback"), 409)
        data(blog.post(f"releases/{launched}/publish"))
        assert titles(blog) == ["New", "Rewritten"]

    @pytest.mark.parametrize(("choice", "left"), [("keep", ["Corrected"]), ("overwrite", ["Old"])])
    def test_a_later_publish_needs_a_decision(self, blog, launched, choice, left):
        blog.publish("articles", self.old, title="Corrected")
        assert error(blog.post(f"releases/{launched}/rollback"), 409)["path"] == f"articles.{self.old}"
        assert [entry["movedOn"] for entry in data(blog.get(f"releases/{launched}"))["entries"]] == [True, False]
        assert titles(blog) == ["Corrected", "New"]
        data(blog.post(f"releases/{launched}/rollback", {"onConflict": choice}))
        assert titles(blog) == left

    def test_it_does_not_bring_back_what_was_taken_down_since(self, blog, launched):
        data(blog.post(f"items/articles/{self.old}/unpublish"))
        error(blog.post(f"releases/{launched}/rollback"), 409)
        blog.delete(f"items/articles/{self.old}")
        data(blog.post(f"releases/{launched}/rollback"))
        assert titles(blog) == []

    def test_releases_are_undone_in_reverse_order(self, blog, launched):
        edit(blog, self.old, title="Third")
        second = release_of(blog, self.old)
        for step in (f"{second}/publish", f"{second}/rollback", f"{launched}/rollback"):
            data(blog.post(f"releases/{step}"))
        assert titles(blog) == ["Old"]

    def test_it_follows_a_renamed_field(self, blog, launched):
        fields = [{"name": "headline", "type": "string", "renamedFrom": "title"}, {"name": "slug", "type": "slug"}]
        data(blog.patch("collections/articles?confirm=true", {"fields": fields}))
        data(blog.post(f"releases/{launched}/rollback"))
        assert [item["headline"] for item in data(blog.visitor.deliver("items", "articles"))] == ["Old"]

    def test_a_slug_that_was_taken_since_stops_all_of_it(self, blog, launched):
        blog.publish("articles", title="Squatter", slug="old")
        assert error(blog.post(f"releases/{launched}/rollback"), 409)["path"] == f"articles.{self.old}.slug"
        assert titles(blog) == ["New", "Rewritten", "Squatter"]

    def test_it_leaves_the_schedules_of_entries_alone(self, blog, launched, clock):
        data(blog.patch(f"items/articles/{self.new}", {"data": {"title": "Later"}, "publishAt": clock.after(60)}))
        data(blog.post(f"releases/{launched}/rollback"))
        clock.advance(61)
        assert titles(blog) == ["Later", "Old"]

    def test_it_also_undoes_unpublishing(self, blog, launched):
        assert data(blog.post(f"releases/{launched}/unpublish"))["status"] == "unpublished"
        assert titles(blog) == []
        data(blog.post(f"releases/{launched}/rollback"))
        assert titles(blog) == ["Old"]


def test_a_release_outlives_its_entries_and_their_collections(blog):
    blog.collection("notes", text="string")
    note, erased, kept = blog.draft("notes", text="x"), *(blog.draft("articles", title=each) for each in "AB")
    items = [{"collection": "articles", "id": each} for each in (erased, kept)]
    release = release_of(blog, items=[*items, {"collection": "notes", "id": note}])
    data(blog.post(f"releases/{release}/publish"))
    Item.objects.get(pk=erased).delete()
    assert blog.delete("collections/notes?confirm=true").status_code == 204

    assert data(blog.get(f"releases/{release}"))["items"] == items[1:]
    assert ReleaseEntry.objects.count() == 1
    data(blog.post(f"releases/{release}/rollback"))
    assert titles(blog) == []


class TestRights:
    def test_readers_have_no_releases(self, blog):
        reader = blog.as_role("reader")
        for response in (reader.get("releases"), reader.post("releases", {"name": "x"})):
            error(response, 403)

    def test_an_author_sees_and_changes_only_their_own_entries(self, blog):
        author = blog.as_role("author")
        own, secret = author.draft("articles", title="Own"), blog.publish("articles", title="Public")
        edit(blog, secret, title="Secret")
        release = release_of(blog, secret)

        added = author.patch(f"releases/{release}", {"items": [{"collection": "articles", "id": own}]})

        assert [entry["title"] for entry in data(added)["entries"]] == ["Own"]
        refusals = [
            author.post(f"releases/{release}/publish"),
            author.patch(f"releases/{release}", {"name": "Mine"}),
            author.patch(f"releases/{release}", {"publishAt": "2999-01-01T00:00:00Z"}),
            author.delete(f"releases/{release}"),
        ]
        assert [response.status_code for response in refusals] == [403] * 4
        assert all(secret not in each.content.decode() for each in (added, author.get("releases"), *refusals))
        assert [item["id"] for item in data(blog.get(f"releases/{release}"))["items"]] == [secret, own]

    def test_naming_a_hidden_entry_is_like_naming_none(self, blog):
        author, secret = blog.as_role("author"), blog.draft("articles", title="Secret")
        release = release_of(blog, secret)
        hidden, missing = (
            author.patch(f"releases/{release}", {"items": [{"collection": "articles", "id": key}]})
            .content.decode()
            .replace(key, "")
            for key in (secret, "0" * len(secret))
        )
        assert hidden == missing and "no entry" in hidden

    def test_titles_and_problems_name_no_hidden_field(self, blog):
        item = blog.draft("articles", title="Secret", body="Text")
        release = release_of(blog, item)
        narrow = blog.as_role("narrow", rules("articles", "read", fields=["body"]) + rules("articles", "publish"))
        assert "Secret" not in narrow.get(f"releases/{release}").content.decode()
        Item.objects.filter(pk=item).update(data={"body": "Text"})
        assert [each["path"] for each in data(narrow.get(f"releases/{release}"))["problems"]] == [f"articles.{item}"]
        assert "title" not in str(error(narrow.post(f"releases/{release}/publish"), 400))

    def test_nobody_slips_a_draft_into_a_schedule_without_the_right_to_publish(self, blog, clock):
        author = blog.as_role("author")
        first, second = (author.draft("articles", title=each) for each in "AB")
        release = release_of(blog, first, publishAt=clock.after(60))
        for ids in ([first, second], []):
            items = [{"collection": "articles", "id": each} for each in ids]
            error(author.patch(f"releases/{release}", {"items": items}), 403)


def test_the_number_of_queries_does_not_grow_with_the_release(blog):
    def queries(size):
        items = [{"data": {"title": "Draft"}}] * size
        ids = [item["id"] for item in data(blog.post("items/articles/bulk", {"op": "create", "items": items}))]
        release = release_of(blog, *ids)
        with CaptureQueriesContext(connection) as log:
            assert len(data(blog.get(f"releases/{release}"))["entries"]) == size
            data(blog.post(f"releases/{release}/publish"))
        return len(log)

    queries(2)
    assert queries(30) == queries(3)
