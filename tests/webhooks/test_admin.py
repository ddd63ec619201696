from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.admin import member
from tests.support.browser import Studio, assert_accessible, screenshot
from tests.support.services import eventually
from tests.support.webhooks import LOOPBACK, Hook, Receiver


def look(page, name):
    assert_accessible(page)
    screenshot(page, name)


def use_a_webhook(page, api, receiver):
    page.get_by_role("link", name="Webhooks").click()
    page.get_by_role("link", name="New webhook").click()
    page.get_by_label("Name").fill("Storefront")
    page.get_by_label("URL").fill("ftp://127.0.0.1/")
    page.get_by_label("Articles").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#id_url_error")).to_contain_text("Must be a URL")
    look(page, "webhook-form")
    page.get_by_label("URL").fill(receiver.url)
    page.get_by_role("button", name="Save").click()
    receiver.secret = page.locator("#secret").inner_text()
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Send test").click()
    expect(page.get_by_text("The test arrived.")).to_be_visible()
    assert receiver.heard() == [("webhook.test", None)] and receiver.secret not in page.content()

    receiver.status, receiver.headers, receiver.answer = 503, {"Retry-After": "600"}, b"<b>Back soon</b>"
    api.publish("articles", title="Hello", slug="hello")
    eventually(lambda: page.reload() and page.get_by_text("1 failing").is_visible())
    page.get_by_text("1 attempt").first.click()
    expect(page.get_by_text("<b>Back soon</b>")).to_be_visible()
    look(page, "webhook-log")
    receiver.status = 200
    page.get_by_role("button", name="Resend", exact=True).first.click()
    eventually(lambda: receiver.heard()[1:] == [("item.published", "hello")] * 2)

    page.get_by_role("link", name="Rotate secret").click()
    page.get_by_role("button", name="Rotate secret").click()
    rotated = Webhook(page.locator("#secret").inner_text())
    page.reload()
    page.get_by_role("button", name="Send test").click()
    assert rotated.verify(receiver.requests[-1].body, receiver.requests[-1].headers) == receiver.events()[-1]
    page.get_by_role("link", name="Webhooks").first.click()
    look(page, "webhooks")


def use_a_publish_hook(page, api):
    page.get_by_role("link", name="Publish hooks").click()
    page.get_by_role("link", name="New publish hook").click()
    page.get_by_label("Name").fill("Wire service")
    page.get_by_role("button", name="Save").click()
    hook = Hook(api)
    hook.secret, hook.id = page.locator("#secret").inner_text(), page.locator("#url").inner_text().rpartition("/")[2]
    look(page, "hook-secret")
    for message_id, values in [("wire-1", {"title": "News"})] * 2 + [("wire-2", {"colour": "red"})]:
        hook.send(message_id, collection="articles", slug="news", data=values)
    hook.post(b"{}", {})
    page.get_by_role("link", name="Done").click()
    for text in ("Applied, version", "1 repeat ignored", "There is no field colour", "webhook-id is missing"):
        expect(page.get_by_text(text)).to_be_visible()
    look(page, "hook-receipts")
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("link", name="Wire service")).to_have_count(0)
    look(page, "hooks")


def test_an_administrator_sets_up_both_directions_and_reads_their_logs(embedded, chromium):
    studio = Studio(chromium, embedded, **LOOPBACK)
    studio.api.collection("articles", title="string", slug="slug")
    page = studio.sign_in()
    with Receiver() as receiver:
        use_a_webhook(page, studio.api, receiver)
    use_a_publish_hook(page, studio.api)
    assert studio.errors == []


def test_the_screens_admit_only_those_who_manage_the_sites_webhooks(blog, new_site, receiver):
    webhook, hook = receiver.subscribe(blog), Hook(blog).path
    new_site("other")
    editor, stranger = member("editor"), member(site="other")
    own = [f"{webhook}/{end}" for end in ("", "edit/", "test/", "resend/", "rotate/", "delete/")]
    own += [f"{hook}/{end}" for end in ("", "rotate/", "delete/")]
    for path in [*own, "webhooks/", "webhooks/new/", "publish-hooks/", "publish-hooks/new/"]:
        assert [send(f"/admin/sites/demo/{path}").status_code for send in (editor.get, editor.post)] == [403, 403]
    assert {stranger.post(f"/admin/sites/other/{path}").status_code for path in own} == {404}
    assert b"Publish hooks" not in editor.get("/admin/sites/demo/").content


def test_editing_keeps_a_deleted_collection_so_that_the_webhook_does_not_widen(api, receiver):
    api.collection("notes", title="string")
    path = f"/admin/sites/demo/{receiver.subscribe(api, collections=['notes'])}/edit/"
    api.delete("collections/notes")
    admin = member()
    form = admin.get(path).context["form"]
    assert "notes" in dict(form.fields["collections"].choices)
    assert admin.post(path, form.initial | {"name": "Renamed"}).status_code == 302
    [saved] = api.get("webhooks").json()["data"]
    assert (saved["name"], saved["collections"]) == ("Renamed", ["notes"])
