import pytest

from caching.models import Change, SiteVersion
from cms.access.actors import Actor
from cms.actions import saving, schedules
from cms.models import LiveItem, Release
from cms.tasks import run_schedules
from tests.cms.publishing.conftest import edit, events, release_of, titles
from tests.support.api import data, error, layer


def schedule_item(api, item, **times):
    data(api.post(f"items/articles/{item}/publish", times))


def schedule_release(api, item, **times):
    release_of(api, item, **times)


either_way = pytest.mark.parametrize("schedule", [schedule_item, schedule_release])


def seen(api):
    """In the list, and by its slug."""
    return titles(api), api.visitor.deliver("items", "articles/news").status_code


@either_way
def test_warm_caches_follow_the_clock_with_no_scheduler(blog, clock, schedule):
    item = blog.draft("articles", title="News", slug="news")
    schedule(blog, item, publishAt=clock.after(10), unpublishAt=clock.after(70))
    for step, expected in ((8, ([], 404)), (3, (["News"], 200)), (55, (["News"], 200)), (5, ([], 404))):
        clock.advance(step)
        assert seen(blog) == seen(blog) == expected
        assert layer(blog.visitor.deliver("items", "articles?limit=200")) == "process"
    assert events(item) == ["item.published", "item.unpublished"]
    assert SiteVersion.objects.get().due == 0


@either_way
def test_a_scheduler_that_slept_through_both_moments_catches_up_once(blog, clock, schedule):
    item = blog.draft("articles", title="News", slug="news")
    schedule(blog, item, publishAt=clock.after(10), unpublishAt=clock.after(70))
    clock.advance(100)
    run_schedules()
    versions = Change.objects.count()
    run_schedules()
    assert events(item) == ["item.published", "item.unpublished"]
    assert seen(blog) == ([], 404) and Change.objects.count() == versions


def test_a_site_whose_schedule_fails_holds_up_no_other(new_site, clock, monkeypatch):
    for name in ("first", "second"):
        (api := new_site(name)).collection("articles", title="string")
        schedule_item(api, api.draft("articles", title="News"), publishAt=clock.after(10))
    run_due, tried = schedules.run_due, []

    def failing_once(site):
        tried.append(site)
        if len(tried) == 1:
            raise RuntimeError
        run_due(site)

    monkeypatch.setattr(schedules, "run_due", failing_once)
    clock.advance(20)
    run_schedules()
    assert [item.collection.site_id for item in LiveItem.objects.all()] == tried[1:] != []


@either_way
def test_no_cdn_copy_outlives_the_moment(blog, clock, schedule):
    schedule(blog, blog.draft("articles", title="News"), publishAt=clock.after(20))
    assert Change.objects.latest("version").edge_tags == ["deliver:demo"]
    directives = blog.visitor.deliver("items", "articles").headers["CDN-Cache-Control"].split(", ")
    lifetime, stale, on_error = (int(each.partition("=")[2]) for each in directives)
    assert 0 < lifetime + max(stale, on_error) <= 20


@either_way
def test_the_scheduled_revision_goes_live_and_stays_in_the_history(blog, clock, schedule):
    item = blog.draft("articles", title="First")

    def autosave(title):
        saving.save(Actor.system("demo"), "articles", [saving.Edit(item, {"title": title}, autosave=True)])

    autosave("Scheduled")
    schedule(blog, item, publishAt=clock.after(10))
    autosave("Still typing")
    clock.advance(11)
    assert titles(blog) == ["Scheduled"]
    history = [(r["data"]["title"], bool(r["publishedAt"])) for r in data(blog.get(f"items/articles/{item}/revisions"))]
    assert history == [("Still typing", False), ("Scheduled", True), ("First", False)]


@either_way
def test_a_schedule_follows_a_renamed_field(blog, clock, schedule):
    schedule(blog, item := blog.draft("articles", title="News"), publishAt=clock.after(10))
    edit(blog, item, title="Later")
    fields = [{"name": "headline", "type": "string", "renamedFrom": "title"}]
    data(blog.patch("collections/articles?confirm=true", {"fields": fields}))
    clock.advance(11)
    assert data(blog.visitor.deliver("items", "articles"))[0]["headline"] == "News"


@either_way
def test_erasing_the_collection_leaves_nothing_due(blog, clock, schedule):
    schedule(blog, blog.draft("articles", title="News"), publishAt=clock.after(10))
    assert blog.delete("collections/articles?confirm=true").status_code == 204
    clock.advance(11)
    assert data(blog.visitor.deliver("items", "authors")) == []
    assert SiteVersion.objects.get().due == 0


def test_a_page_is_scheduled_in_any_time_zone(blog, clock):
    page = data(blog.post("pages", {"slug": "sale", "title": "Sale", "publishAt": "2999-06-01T09:00:00+09:00"}))
    assert (page["status"], page["publishAt"]) == ("scheduled", "2999-06-01T00:00:00Z")
    data(blog.patch(f"pages/{page['id']}", {"publishAt": clock.after(5)}))
    assert blog.visitor.deliver("page", "sale").status_code == 404
    clock.advance(6)
    assert blog.visitor.deliver("page", "sale").status_code == 200


def test_an_item_schedule_can_be_cancelled(blog, clock):
    kept, cancelled = blog.publish("articles", title="Kept"), blog.draft("articles", title="Cancelled")
    data(blog.patch(f"items/articles/{kept}", {"unpublishAt": clock.after(10)}))
    schedule_item(blog, cancelled, publishAt=clock.after(10))
    data(blog.patch(f"items/articles/{kept}", {"unpublishAt": None}))
    data(blog.patch(f"items/articles/{cancelled}", {"publishAt": None}))
    clock.advance(11)
    assert titles(blog) == ["Kept"]


def test_scheduling_needs_the_right_to_publish(blog, clock):
    author = blog.as_role("author")
    item = author.draft("articles", title="Own")
    for times in ({"publishAt": clock.after(10)}, {"unpublishAt": clock.after(10)}):
        error(author.patch(f"items/articles/{item}", times), 403)


@pytest.mark.parametrize(("item_at", "release_at", "last"), [(10, 20, "Release"), (20, 10, "Item")])
def test_missed_schedules_run_in_the_order_of_time(blog, clock, item_at, release_at, last):
    schedule_item(blog, item := blog.draft("articles", title="Item"), publishAt=clock.after(item_at))
    edit(blog, item, title="Release")
    release_of(blog, item, publishAt=clock.after(release_at))
    clock.advance(30)
    assert titles(blog) == [last]


class TestScheduledRelease:
    @pytest.fixture(autouse=True)
    def scheduled(self, blog, clock):
        self.first, self.second = (blog.draft("articles", title=each, slug=each) for each in "ab")
        self.id = release_of(blog, self.first, self.second, publishAt=clock.after(10))
        self.path = f"releases/{self.id}"

    def test_moving_it_keeps_the_revisions_and_scheduling_again_takes_the_drafts(self, blog, clock):
        edit(blog, self.first, title="Edited")
        moved = data(blog.patch(self.path, {"publishAt": clock.after(20)}))
        assert [(entry["revision"], entry["movedOn"]) for entry in moved["entries"]] == [(1, True), (1, False)]
        data(blog.post(f"{self.path}/publish", {"publishAt": clock.after(20)}))
        clock.advance(11)
        assert titles(blog) == []
        clock.advance(10)
        assert titles(blog) == ["Edited", "b"]

    @pytest.mark.parametrize(
        "cancel",
        [
            lambda api, path: api.patch(path, {"publishAt": None}),
            lambda api, path: api.post(f"{path}/unpublish"),
            lambda api, path: api.delete(path),
            lambda api, path: Release.objects.update(publish_at=None),
        ],
    )
    def test_it_can_be_cancelled(self, blog, clock, cancel):
        cancel(blog, self.path)
        assert SiteVersion.objects.get().due == 0
        clock.advance(11)
        assert titles(blog) == []

    def test_an_entry_added_later_is_scheduled_as_it_is_then(self, blog, clock):
        items = [{"collection": "articles", "id": key} for key in (self.first, blog.draft("articles", title="c"))]
        data(blog.patch(self.path, {"items": items}))
        edit(blog, items[1]["id"], title="Edited")
        clock.advance(11)
        assert titles(blog) == ["a", "c"]

    def test_it_fails_visibly_and_can_be_repaired(self, blog, clock):
        edit(blog, self.second, slug="moved")
        blog.draft("articles", title="Squatter", slug="b")
        warned = data(blog.get(self.path))["problems"]
        clock.advance(11)

        assert titles(blog) == []

        failed = data(blog.get(self.path))
        assert (failed["status"], failed["publishAt"], failed["problems"]) == ("failed", None, warned)
        assert [problem["path"] for problem in warned] == [f"articles.{self.second}.slug"]
        assert events(self.first) == [] and SiteVersion.objects.get().due == 0
        assert data(blog.post(f"{self.path}/publish"))["failure"] is None
        assert titles(blog) == ["a", "b"]

    def test_a_fault_halfway_does_not_reach_readers(self, blog, clock, monkeypatch):
        def break_after_writing(*_):
            raise RuntimeError("Unforeseen")

        monkeypatch.setattr(saving, "_audit_lines", break_after_writing)
        clock.advance(11)
        assert titles(blog) == []
        assert "on the server" in data(blog.get(self.path))["failure"] and events(self.first) == []
