"""From an empty site to a published blog, using only the admin."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.admin.entries.steps import add_block, box, click, go, pick, publish, saved, sections
from tests.support import media
from tests.support.api import data
from tests.support.browser import look
from tests.support.modelling import add_field, start_collection


def model_a_blog(page):
    go(page, "Site and locales")
    click(page, "Add locale")
    page.keyboard.type("de")
    click(page, "Save settings")
    page.get_by_text("The settings were saved.").wait_for()
    start_collection(page, "Authors")
    add_field(page, "Name", "Short text", "Required")
    click(page, "Save collection")
    page.get_by_text("was saved").wait_for()
    start_collection(page, "Articles")
    add_field(page, "Title", "Short text", "Required", "Translated")
    add_field(page, "Slug", "Slug", "Required")
    add_field(page, "Cover", "Media")
    add_field(page, "Author", "Relation").get_by_role("combobox").nth(1).select_option("authors")
    add_field(page, "Body", "Rich text", "Translated")
    click(page, "Save collection")
    page.get_by_text("was saved").wait_for()
    for label in ("Hero", "Listing"):
        go(page, "Block types")
        click(page, "New block type", "link")
        page.get_by_label("Label").fill(label)
        add_field(page, "Heading", "Short text")
        click(page, "Save block type")
        page.get_by_text("was saved").wait_for()


def write_an_article(page, visitor):
    go(page, "Authors")
    look(page, "list-empty")
    click(page, "New entry", "link")
    box(page, "Name").fill("The mill")
    publish(page)

    go(page, "Articles")
    click(page, "New entry", "link")
    click(page, "Publish")
    expect(page.locator("[data-key=title] .lb-error")).to_have_text("This field is required.")
    look(page, "form-errors")
    box(page, "Title").fill("Crème & rye")
    expect(box(page, "Slug")).to_have_value("creme-rye")
    click(page, "Choose a file for Cover")
    photo = {"name": "loaf.png", "mimeType": "image/png", "buffer": media.quarters().pngsave_buffer()}
    page.get_by_role("dialog").locator("[type=file]").set_input_files(photo)
    page.get_by_role("link", name="loaf.png").wait_for()
    pick(page, "Author", "mil", "The mill")
    box(page, "Body").click()
    page.keyboard.type("Less rise, ")
    click(page, "Bold")
    expect(box(page, "Body")).to_be_focused()
    page.keyboard.type("more flavour")
    saved(page)
    assert data(visitor.deliver("items", "articles")) == []

    click(page, "German 2 to translate")
    look(page, "form-translating")
    box(page, "Title").fill("Sahne und Roggen")
    expect(page.get_by_role("button", name="German")).to_contain_text("1 to translate")
    publish(page)
    page.get_by_text("Every new request gets the change.").wait_for()
    article = data(visitor.deliver("items", "articles/creme-rye?fields=*,author.name"))
    assert (article["title"], article["author"]["name"]) == ("Crème & rye", "The mill")
    assert article["body"] == "<p>Less rise, <strong>more flavour</strong></p>"
    assert media.body(media.fetch(visitor, article["cover"])) == photo["buffer"]
    assert data(visitor.deliver("items", "articles/creme-rye?locale=de"))["title"] == "Sahne und Roggen"
    click(page, "English")
    look(page, "form")
    return page.url


def build_a_page(page, visitor):
    go(page, "Pages")
    click(page, "New page", "link")
    box(page, "Title").fill("Home")
    add_block(page, "section", "Listing")
    page.keyboard.type("Latest")
    listing = sections(page).first
    listing.get_by_text("Entries to list").click()
    listing.get_by_label("List entries from").select_option("articles")
    listing.get_by_label("How many").fill("3")
    listing.get_by_label("Order", exact=True).select_option(label="Title, A to Z")
    click(listing, "Add a condition")
    listing.get_by_label("Test").select_option(label="contains")
    listing.get_by_label("Value").fill("rye")
    add_block(page, "section", "Hero")
    page.keyboard.type("Always fresh")
    sections(page).last.get_by_label("Move up").press("Enter")
    click(page, "Preview")
    shown = page.frame_locator("#preview iframe")
    expect(shown.get_by_role("heading")).to_have_text(["Home", "Always fresh", "Latest", "Crème & rye"])
    look(page, "page-builder")
    click(page, "Preview")

    click(page, "Schedule")
    page.get_by_label("Goes live").fill("2001-01-01T09:00")
    click(page, "Save schedule")
    expect(page.get_by_role("dialog")).to_contain_text("Must lie ahead.")
    look(page, "schedule")
    page.get_by_label("Goes live").fill(f"{datetime.now(UTC).year + 1}-07-01T09:00")
    click(page, "Save schedule")
    expect(page.locator("#badges")).to_have_text("Scheduled")
    assert visitor.deliver("page", "home").status_code == 404
    go(page, "Dashboard")
    expect(page.get_by_role("listitem").filter(has_text="Goes live 1 Jul")).to_contain_text("09:00")
    look(page, "dashboard")


def test_an_editor_builds_a_site(page, studio):
    visitor = studio.api.visitor
    model_a_blog(page)
    article_url = write_an_article(page, visitor)
    build_a_page(page, visitor)
    assert "-07-01T07:00:00" in data(studio.api.get("pages"))[0]["publishAt"]

    page.get_by_role("link", name="Home").first.click()
    publish(page)
    hero, listing = visitor.deliver("page", "home").json()["sections"]
    assert (hero["component"], hero["data"]) == ("Hero", {"heading": "Always fresh"})
    assert [item["slug"] for item in listing["data"]["items"]] == ["creme-rye"]

    other = studio.sign_in()
    for each in (page, other):
        each.goto(article_url)
    box(other, "Title").fill("Rye for beginners")
    box(other, "Body").fill("Start with a fifth.")
    saved(other)
    box(page, "Title").fill("Rye for experts")
    click(page, "Publish")
    conflict = page.get_by_role("dialog")
    expect(conflict.locator(".diff")).to_have_text(["Rye for experts", "Rye for beginners"])
    conflict.get_by_label("Keep mine").check()
    look(page, "conflict")
    click(conflict, "Save with these choices")
    saved(page, "Published")
    expect(box(page, "Body")).to_have_text("Start with a fifth.")
    article = data(visitor.deliver("items", "articles/creme-rye"))
    assert article["title"] == "Rye for experts" and "Start with a fifth." in article["body"]

    click(page, "History", "link")
    expect(page.locator("ins")).to_have_text("experts")
    page.get_by_role("navigation", name="Versions").get_by_role("link").filter(has_text="Published").last.click()
    click(page, "What restoring would change", "link")
    look(page, "history")
    click(page, "Restore this version")
    expect(box(page, "Title")).to_have_value("Crème & rye")
    assert data(visitor.deliver("items", "articles/creme-rye"))["title"] == "Rye for experts"
    publish(page)
    assert data(visitor.deliver("items", "articles/creme-rye"))["title"] == "Crème & rye"
