from playwright.sync_api import expect

from tests.support.api import data
from tests.support.browser import look
from tests.support.modelling import add_field, start_collection


def test_modelling_a_collection_and_then_changing_it(page, studio):
    api = studio.api
    start_collection(page, "Blog posts")
    title = add_field(page, "Title", "Short text", "Required")
    expect(title.get_by_label("Choices")).to_be_hidden()
    add_field(page, "Slug", "Slug")
    add_field(page, "Reading time", "Whole number")
    kind = add_field(page, "Kind", "Choice")
    page.get_by_role("button", name="Save collection").click()
    expect(kind.get_by_text("A choice field needs choices.")).to_be_visible()
    kind.get_by_label("Choices").fill("News\nEssay")
    look(page, "collection-new")
    kind.get_by_label("Move field up").click()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save collection").click()
    page.get_by_role("button", name="Copy URL").click()
    assert (
        page.evaluate("navigator.clipboard.readText()") == f"{studio.server.url}/api/v1/deliver/items/demo/blog_posts"
    )
    look(page, "collections")
    fields = data(api.get("collections/blog_posts"))["fields"]
    assert [field["name"] for field in fields] == ["title", "kind", "slug", "readingTime"]
    assert fields[0]["required"] and fields[1]["choices"] == ["News", "Essay"] and fields[2]["unique"]

    api.publish("blog_posts", title="One", slug="one", readingTime=3, kind="News")
    page.get_by_role("table").get_by_role("link", name="Blog posts").click()
    rows = page.get_by_role("group", name="Field", exact=True)
    rows.nth(3).get_by_label("API name").fill("minutes")
    rows.nth(1).get_by_label("Remove field").click()
    page.get_by_role("button", name="Save collection").click()
    expect(page.get_by_role("alert")).to_contain_text("blog_posts.kind loses its value in 1 entry.")
    assert data(api.visitor.deliver("items", "blog_posts/one"))["kind"] == "News"
    look(page, "collection-confirm")
    page.get_by_role("button", name="Save and change the content").click()
    page.get_by_text("was saved").wait_for()
    delivered = data(api.visitor.deliver("items", "blog_posts/one"))
    assert delivered["minutes"] == 3 and "kind" not in delivered

    page.get_by_role("link", name="Block types").click()
    page.get_by_role("link", name="New block type").click()
    page.get_by_label("Label").fill("Call to action")
    link = add_field(page, "Post", "Relation", "Several values")
    link.get_by_label("Points at").select_option("blog_posts")
    add_field(page, "Heading", "Short text").get_by_text("More options").click()
    look(page, "block-type")
    page.get_by_role("button", name="Save block type").click()
    page.get_by_text("was saved").wait_for()
    look(page, "block-types")
    assert data(api.get("block-types/CallToAction"))["fields"][0]["many"]

    page.get_by_role("link", name="Site and locales").click()
    page.get_by_role("button", name="Add locale").click()
    page.keyboard.type("de")
    look(page, "settings")
    page.get_by_role("button", name="Save settings").click()
    page.get_by_text("The settings were saved.").wait_for()
    assert data(api.get("site"))["locales"] == [{"code": "en"}, {"code": "de"}]

    page.get_by_label("Switch site").click()
    page.get_by_role("link", name="New site").click()
    page.get_by_label("Name").fill("Café Müller")
    look(page, "site-new")
    page.get_by_role("button", name="Create site").click()
    page.wait_for_url("**/sites/cafe-muller/model/collections/")
    look(page, "collections-empty")
