from datetime import UTC, datetime

from playwright.sync_api import expect

from cms.models import Release
from tests.cms.publishing.conftest import edit, release_of, titles
from tests.support.admin import member
from tests.support.api import data
from tests.support.browser import assert_accessible, screenshot

RELEASES = "/admin/sites/demo/releases/"
SCREENS = ("", "preview/", "share/", "rename/", "delete/", "publish/", "schedule/", "unpublish/", "rollback/")


def test_an_editor_assembles_schedules_publishes_and_rolls_back(studio, page):
    api = studio.api
    api.collection("articles", title={"type": "string", "required": True}, slug="slug")
    old, new = api.publish("articles", title="Opening hours"), api.draft("articles", title="Spring menu")
    edit(api, old, title="New opening hours")

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    page.goto(f"{RELEASES}add/articles/?id={old}&id={new}")
    page.get_by_label("Name of the new release").fill("Spring launch")
    screenshot(page, "release-add")
    press("Add to release")
    with page.expect_popup() as preview:
        press("Preview Spring menu", "link")
    expect(preview.value.get_by_role("heading", name="Spring menu")).to_be_visible()

    press("Schedule", "link")
    page.get_by_label("Goes live").fill("2099-07-01T09:00")
    screenshot(page, "release-schedule")
    press("Save schedule")
    expect(page.get_by_text("1 Jul 2099, 09:00")).to_be_visible()
    assert data(api.get("releases"))[0]["publishAt"] == "2099-07-01T07:00:00Z"
    edit(api, new, title="Spring menu, revised")
    page.reload()
    expect(page.get_by_text("Later edits are left out")).to_be_visible()
    assert_accessible(page)
    screenshot(page, "release")

    press("Publish now", "link")
    press("Publish now")
    expect(page.get_by_text("The release is live.")).to_be_visible()
    assert titles(api) == ["New opening hours", "Spring menu, revised"]

    api.publish("articles", old, title="Corrected hours")
    press("Roll back", "link")
    page.get_by_label("Leave them as they are now").check()
    screenshot(page, "release-rollback")
    press("Roll back")
    expect(page.get_by_text("The release was rolled back.")).to_be_visible()
    assert titles(api) == ["Corrected hours"]
    page.goto(RELEASES)
    screenshot(page, "releases")


def test_problems_are_worded_with_titles_and_labels(blog):
    release = release_of(blog, blog.draft("articles", title="<b>Bold</b>"))
    fields = [{"name": "title", "type": "string"}, {"name": "body", "type": "text", "required": True}]
    data(blog.patch("collections/articles", {"fields": fields}))
    editor = member("editor")
    assert "Body: This field is required." in editor.get(f"{RELEASES}{release}/").text
    refused = editor.post(f"{RELEASES}{release}/publish/").text
    assert "“&lt;b&gt;Bold&lt;/b&gt;”: Body: This field is required." in refused


def test_a_time_that_has_passed_does_not_publish(blog):
    release = release_of(blog, blog.draft("articles", title="News"))
    editor = member("editor", time_zone="Asia/Tokyo")
    assert "Must lie ahead." in editor.post(f"{RELEASES}{release}/schedule/", {"publish_at": "2001-01-01T09:00"}).text
    editor.post(f"{RELEASES}{release}/schedule/", {"publish_at": "2099-01-01T09:00"})
    assert titles(blog) == [] and Release.objects.get().publish_at == datetime(2099, 1, 1, tzinfo=UTC)


def test_entries_are_added_and_taken_out_and_the_release_shared_renamed_and_deleted(blog):
    first, second = (blog.draft("articles", title=each) for each in ("First", "Second"))
    release, editor = release_of(blog, first), member("editor")
    editor.post(f"{RELEASES}add/articles/?id={second}", {"release": release})
    editor.post(f"{RELEASES}{release}/remove/", {"id": first})
    editor.post(f"{RELEASES}{release}/rename/", {"name": "Renamed"})
    [listed] = data(blog.get("releases"))
    assert (listed["name"], listed["items"]) == ("Renamed", [{"collection": "articles", "id": second}])
    assert (
        f"/view/demo/~articles/{second}?preview=" in editor.post(f"{RELEASES}{release}/share/", {"seconds": 3600}).text
    )
    editor.post(f"{RELEASES}{release}/delete/")
    assert data(blog.get("releases")) == []


def test_no_screen_shows_a_hidden_entry_or_admits_a_reader(blog):
    secret = blog.draft("articles", title="Secret")
    release, author, reader = release_of(blog, secret), member("author"), member("reader")
    for path in (RELEASES, *(f"{RELEASES}{release}/{end}" for end in SCREENS)):
        assert reader.get(path).status_code == 403
        for response in (author.get(path), author.post(path)):
            assert response.status_code < 500 and "Secret" not in response.text and secret not in response.text
    refused = author.post(f"{RELEASES}add/articles/?id={secret}", {"name": "Mine"})
    assert "Secret" not in refused.text and Release.objects.count() == 1 and titles(blog) == []
