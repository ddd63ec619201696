from django.test import Client

from cms.models import User
from tests.support.admin import member
from tests.support.api import data
from tests.support.browser import assert_accessible, screenshot


def test_a_visitor_is_sent_to_sign_in(api):
    assert Client().get("/admin/sites/demo/").url == "/admin/login/?next=/admin/sites/demo/"


def test_a_member_of_one_site_lands_on_it_and_cannot_tell_another_from_a_missing_one(api, new_site):
    new_site("secret")
    client = member("reader")
    assert b"secret" not in client.get("/admin/", follow=True).content
    assert client.get("/admin/").url == "/admin/sites/demo/"
    other, missing = (client.get(f"/admin/sites/{site}/") for site in ("secret", "missing"))
    assert other.status_code == missing.status_code == 404
    assert str(other.context["problem"]) == str(missing.context["problem"])


def test_the_switcher_lists_twenty_sites_and_leads_to_the_rest(new_site):
    for n in range(21):
        new_site(f"site{n:02}")
    client = Client()
    client.force_login(User.objects.create(username="root", is_staff=True, is_superuser=True))
    dashboard = client.get("/admin/sites/site00/").text
    assert "/sites/site19/" in dashboard and "/sites/site20/" not in dashboard and "All sites" in dashboard
    assert "/sites/site20/" in client.get("/admin/").text


def test_a_site_may_be_called_login(new_site):
    new_site("login")
    assert member(site="login").get("/admin/", follow=True).context["title"] == "Dashboard"


def test_a_mistyped_address_is_completed_or_explained(api):
    client = member()
    assert client.get("/admin/sites/demo").url == "/admin/sites/demo/"
    assert "nothing at this address" in client.get("/admin/sites/demo/nothing/").text


def test_the_dashboard_shows_what_is_scheduled_to_those_who_see_drafts(blog):
    data(blog.post("items/articles", {"data": {"title": "Rye"}, "publishAt": "2099-02-01T00:00:00Z"}))
    entry = {"collection": "articles", "id": blog.draft("articles", title="Oat")}
    data(blog.post("releases", {"name": "Winter", "items": [entry], "publishAt": "2099-01-01T00:00:00Z"}))
    for role, titles in (("editor", ["Winter", "Rye"]), ("reader", [])):
        assert [each.title for each in member(role).get("/admin/sites/demo/").context["scheduled"]] == titles


def test_signing_in_setting_a_time_zone_and_signing_out(page):
    assert_accessible(page)
    page.get_by_label("Your account").click()
    page.get_by_role("link", name="Profile and time zone").click()
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    assert_accessible(page)
    screenshot(page, "profile")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your profile was saved.").wait_for()
    page.get_by_label("Your account").click()
    page.get_by_role("button", name="Log out").click()
    page.get_by_role("link", name="Log in again").click()
    page.get_by_label("Username").wait_for()
    assert_accessible(page)
    screenshot(page, "sign-in")
