import pytest
from playwright.sync_api import expect

from tests.admin.entries.forms import every_kind, stored
from tests.admin.entries.steps import ROOT, add_block, box, click, go, pick, publish, saved, sections
from tests.support import media
from tests.support.api import data, layer
from tests.support.browser import Studio, look
from tests.support.cloudflare import Cloudflare
from tests.support.webhooks import LOOPBACK, Receiver

MARKUP = "\"'></script></textarea><b id=injected>{{7*7}}</b>"


def drag(page, handle, onto):
    handle.hover()
    page.mouse.down()
    target = onto.bounding_box()
    for step in range(8):
        page.mouse.move(target["x"] + 200, target["y"] + 20 - 2 * step, steps=3)
        page.wait_for_timeout(40)
    page.mouse.up()


def test_every_widget_changes_its_own_value_and_no_other(page, studio):
    api = studio.api
    thing, _ = every_kind(api)
    before, baker = stored(api, "things", thing), api.publish("people", name="The baker")
    page.goto(f"{ROOT}/things/{thing}/")
    expect(box(page, "Legacy as HTML")).to_have_value(before["legacy"])
    look(page, "form-every-kind")
    click(page, "Save draft")
    saved(page)
    assert data(api.get(f"items/things/{thing}"))["revision"] == 1

    box(page, "Count").fill("many")
    click(page, "Save draft")
    expect(page.locator("[data-key=count] .lb-error")).to_contain_text("whole number")
    expect(box(page, "Count")).to_have_value("many")
    box(page, "Count").fill(str(2**62 + 3))
    page.get_by_label("Featured").check()
    page.get_by_label("Moment").fill("2027-07-01T09:00")
    page.get_by_label("Winter").uncheck()
    click(page, "Add to Tags")
    page.keyboard.type("new")
    pick(page, "Add to Helpers", "bak", "The baker")
    page.locator("[data-key=helpers]").get_by_label("Move up").last.click()
    page.locator("[data-key=owner]").get_by_label("Clear").click()
    click(page, "Add a file for Gallery")
    page.get_by_role("dialog").get_by_role("button", name="photo.png").wait_for()
    look(page, "media-picker")
    click(page.get_by_role("dialog"), "photo.png")
    box(page, "Body").get_by_role("heading").dblclick(position={"x": 4, "y": 12})
    click(page, "Link")
    page.get_by_role("dialog").get_by_label("Collection").select_option("people")
    look(page, "link")
    pick(page, "Entry to link to", "bak", "The baker")
    expect(box(page, "Body").get_by_role("link")).to_have_count(2)
    click(page, "Save draft")
    saved(page)
    assert stored(api, "things", thing) == before | {
        "count": 2**62 + 3,
        "featured": True,
        "moment": "2027-07-01T07:00:00Z",
        "seasons": ["Spring"],
        "tags": ["Rye", "", "new"],
        "helpers": [baker, before["owner"]],
        "owner": None,
        "gallery": [before["cover"]] * 2,
        "body": before["body"].replace("<h2>A</h2>", f'<h2><a href="item:people/{baker}">A</a></h2>'),
    }


def test_rich_text_keeps_its_lists_tables_and_pictures(page, studio):
    studio.api.collection("notes", body="richtext")
    photo = media.upload(studio.api, "photo.png", media.png())["id"]
    page.goto(f"{ROOT}/notes/new/")
    body = box(page, "Body")
    for tool, text in (("Numbered list", "One\n\n"), ("Table", "Cell")):
        click(page, tool)
        expect(body).to_be_focused()
        page.keyboard.type(text)
    click(page, "Picture")
    click(page.get_by_role("dialog"), "photo.png")
    expect(body.locator("th img[src]")).to_be_visible()
    publish(page)
    markup = data(studio.api.get("items/notes"))[0]["data"]["body"]
    assert markup.startswith("<ol><li><p>One</p></li></ol>") and f'Cell<img src="asset:{photo}"' in markup
    page.reload()
    expect(body.locator("th img[src]")).to_be_visible()
    look(page, "rich-text")


def test_the_page_builder_keeps_sections_that_the_api_made(page, studio):
    _, home = every_kind(studio.api)
    quote, custom = stored(studio.api, "_pages", home)["layoutConfig"]["sections"]
    page.goto(f"{ROOT}/_pages/{home}/")
    look(page, "page-custom")
    box(page, "Caption").fill("Where we are")
    click(sections(page).first, "Remove")
    click(page, "Undo")
    for section in sections(page).all():
        section.locator(".fold").click()
    drag(page, sections(page).last.locator(".grip"), sections(page).first)
    expect(sections(page).first).to_contain_text("Custom map")
    add_block(page, "section", "Quote Rye")
    page.keyboard.type("New")
    # Leaving saves first.
    go(page, "Dashboard")
    page.wait_for_url("**/sites/demo/")
    *kept, added = stored(studio.api, "_pages", home)["layoutConfig"]["sections"]
    custom["data"]["caption"] = "Where we are"
    assert kept == [custom, quote] and added["data"] == {"words": {"en": "New"}, "tone": "warm"}


def test_typing_outlasts_a_lost_connection_and_a_logout(page, studio):
    studio.api.collection("notes", title="string")
    page.goto(f"{ROOT}/notes/new/")
    page.context.set_offline(True)
    box(page, "Title").fill("Kept")
    expect(page.locator("#notice")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    assert all("DISCONNECTED" in error for error in studio.errors)
    studio.errors.clear()
    page.context.clear_cookies(name="sessionid")
    click(page, "Save draft")
    expect(page.locator("#notice")).to_contain_text("logged out")
    studio.log_in(page.context.new_page())
    publish(page)
    assert data(studio.api.visitor.deliver("items", "notes"))[0]["title"] == "Kept"


def test_markup_shows_as_text_on_every_screen(page, studio):
    def check(name):
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("#injected").count() == 0
        look(page, name)

    api = studio.api
    thing, home = every_kind(api, MARKUP)
    data(api.patch("site", {"name": MARKUP}))
    name = "<b id=injected>.png"
    api.publish("things", thing, cover=media.upload(api, name, media.png())["id"])
    for screen, path in (("dashboard", "/admin/"), ("page", f"{ROOT}/_pages/{home}/"), ("list", f"{ROOT}/things/")):
        page.goto(path)
        check(f"markup-{screen}")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_role("combobox", name="Owner").last.click()
    page.locator(".ts-dropdown .found").wait_for()
    check("markup-filters")
    page.goto(f"{ROOT}/things/{thing}/")
    page.get_by_role("link", name=name).wait_for()
    api.publish("things", thing, notes=f"Theirs {MARKUP}")
    box(page, "Notes").fill(f"Mine {MARKUP}")
    click(page, "Save draft")
    page.get_by_label("Take theirs").check()
    check("markup-conflict")
    click(page, "Save with these choices")
    expect(box(page, "Notes")).to_have_value(f"Theirs {MARKUP}")
    click(page, "History", "link")
    check("markup-history")
    page.goto(f"{ROOT}/people/")
    page.get_by_label("Choose all on this page").check()
    check("markup-bulk")
    click(page, "Move to bin")
    page.get_by_text("Used in").wait_for()
    check("markup-delete")
    click(page, "Move to bin")
    page.get_by_label("More actions").click()
    click(page, "Bin", "link")
    check("markup-bin")


@pytest.fixture
def cloudflare():
    with Cloudflare() as fake:
        yield fake


def test_publishing_shows_in_every_process_and_reports_each_layer(production, chromium, cloudflare):
    edge = cloudflare.purge_variables | cloudflare.kv_variables | LOOPBACK | {"LUMIBASE_PUBLIC_URL": "http://localhost"}
    studio = Studio(chromium, production, **edge)
    api, elsewhere = studio.api, production.serve(**edge).api()
    api.collection("articles", title="string")
    rye, oat = api.publish("articles", title="Rye"), api.publish("articles", title="Oat")
    api.publish_page("home", {"component": "List", "source": {"collection": "articles"}})
    shown = [("items", f"articles/{rye}"), ("items", "articles"), ("page", "home")]
    with Receiver() as working, Receiver() as broken:
        broken.status = 500
        working.subscribe(api, name="Search index")
        broken.subscribe(api, name="Newsletter")
        for address in [*shown, ("items", f"articles/{oat}")]:
            elsewhere.deliver(*address)
        page = studio.sign_in()
        page.goto(f"{ROOT}/articles/{rye}/")
        box(page, "Title").fill("Spelt")
        saved(page)
        assert [layer(elsewhere.deliver(*address)) for address in shown] == ["process"] * 3
        publish(page)
        assert all("Spelt" in elsewhere.deliver(*address).text for address in shown)
        assert layer(elsewhere.deliver("items", f"articles/{oat}")) == "process"
        expect(page.locator("#live .failing")).to_contain_text("Newsletter")
        expect(page.locator("#live .failing")).to_contain_text("500")
        expect(page.locator("#live .done")).to_have_count(4)
        look(page, "live")
    assert studio.errors == []
