from playwright.sync_api import expect

from tests.support.api import data
from tests.support.browser import look

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_role_a_key_and_a_member_from_start_to_end(page, studio):
    api = studio.api
    api.collection("posts", False, {"label": f"Posts {MARKUP}"}, title="string", desk="string", notes="text")
    api.publish("posts", title="Goal", desk="sport", notes="Unconfirmed")
    api.publish("posts", title=MARKUP, desk="politics")

    page.get_by_role("link", name="Roles").click()
    page.get_by_role("link", name="New role").click()
    page.get_by_label("Name").fill("sport")
    page.get_by_role("button", name="Add rule").click()
    page.get_by_label("Applies to").select_option("posts")
    page.get_by_label("Read", exact=True).check()
    page.get_by_label("Which entries").select_option("_and")
    page.get_by_role("button", name="Add condition").click()
    page.get_by_role("combobox", name="Field").select_option(label="Desk")
    page.get_by_label("Value").fill("sport")
    page.get_by_label("Only some fields").check()
    page.get_by_role("checkbox", name="Title").check()
    expect(page.get_by_role("textbox", name="JSON filter")).to_be_hidden()
    look(page, "role")
    page.get_by_role("button", name="Save role").click()
    expect(page.get_by_text(f"Posts {MARKUP}: read (some entries, some fields)")).to_be_visible()
    look(page, "roles")

    page.get_by_role("link", name="API keys").click()
    page.get_by_role("link", name="New API key").click()
    page.get_by_label("Name").fill("Sports app")
    page.get_by_label("Role").select_option("sport")
    page.get_by_label("Expires").select_option(label="In 30 days")
    look(page, "key-new")
    page.get_by_role("button", name="Create key").click()
    app = studio.server.api(page.locator("#secret").inner_text())
    look(page, "key-secret")
    [post] = data(app.deliver("items", "posts"))
    assert post["title"] == "Goal" and "notes" not in post
    page.get_by_role("link", name="Done").click()
    look(page, "keys")
    page.get_by_role("row", name="Sports app").get_by_role("link", name="Revoke").click()
    look(page, "key-revoke")
    page.get_by_role("button", name="Revoke key").click()
    page.get_by_text("was revoked").wait_for()
    assert app.deliver("items", "posts").status_code == 401

    page.get_by_role("link", name="Members").click()
    page.get_by_role("link", name="Invite a member").click()
    page.get_by_label("Email").fill("ada@example.com")
    page.get_by_label("Role").select_option("author")
    page.get_by_role("button", name="Invite").click()
    ada = studio.visit()
    ada.goto(page.locator("#secret").inner_text())
    ada.get_by_label("Your name").fill("Ada Author")
    ada.get_by_label("New password", exact=True).fill("a long quiet river")
    ada.get_by_label("New password again").fill("a long quiet river")
    look(ada, "invitation")
    ada.get_by_role("button", name="Join").click()
    ada.wait_for_url("**/admin/sites/demo/")
    expect(ada.get_by_role("link", name="API keys")).to_have_count(0)

    data(api.post("members", {"email": "bob@example.com", "role": "editor"}))
    page.get_by_role("link", name="Done").click()
    look(page, "members")
    page.get_by_role("link", name="Audit log").click()
    look(page, "audit")
    page.get_by_role("searchbox", name="Search").fill("ada join")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.goto("/admin/users/")
    look(page, "users")
    page.get_by_role("link", name="Ada Author").click()
    page.get_by_label("Active").uncheck()
    look(page, "user")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Deactivated").wait_for()
    ada.reload()
    ada.get_by_role("link", name="Forgotten your password?").click()
    look(ada, "forgotten")


def test_reloading_a_new_token_does_not_rotate_the_key_again(page, studio):
    app = studio.api.as_role("reader")
    page.goto(f"/admin/sites/demo/keys/{app.key_id}/rotate/")
    page.get_by_label("The old token stops working").select_option(label="In a day")
    page.get_by_role("button", name="Rotate key").click()
    renewed = studio.server.api(page.locator("#secret").inner_text())
    page.reload()
    assert app.get("permissions/me").status_code == renewed.get("permissions/me").status_code == 200
