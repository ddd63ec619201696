"""Members, and the links by which people join and reset their passwords."""

import re
import socket

import pytest
from django.core import mail
from django.test import Client

from cms.models import Invitation, Membership, Role, User
from tests.access.conftest import allow
from tests.support.admin import member
from tests.support.api import data, error
from tests.support.services import eventually

ADA = "ada@example.com"
FIRST, SECOND = "a long quiet river", "another green valley"


def invite(api, role="editor", email=ADA):
    return data(api.post("members", {"email": email, "role": role}), 201)


def follow(link, password=FIRST, **more):
    """Gives the browser, which is signed in if that worked."""
    browser = Client()
    browser.reply = browser.post(link, {"name": "Ada", "password": password, "again": password, **more})
    return browser


def sign_in(password, name=ADA):
    browser = Client()
    browser.post("/admin/login/", {"username": name, "password": password})
    return browser


def enters(browser, site="demo"):
    return browser.get(f"/admin/sites/{site}/").status_code == 200


def principal(name=ADA):
    return User.objects.get(username=name).principal


def reset(api, name=ADA):
    return api.post(f"members/{principal(name)}/reset-password")


def superuser():
    browser = Client()
    browser.force_login(User.objects.create_superuser("root"))
    return browser


def mailed_link():
    return re.search(r"http\S+", mail.outbox.pop().body)[0]


@pytest.fixture
def with_mail(settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"


def test_joining_changing_role_and_leaving(api):
    invited = invite(api, "admin", "Ada@Example.com")
    assert (invited["status"], invited["mailed"]) == ("invited", False)
    assert "token" not in api.get("members").text and not User.objects.exists()
    ada = follow(invited["link"])
    assert ada.get("/admin/sites/demo/keys/").status_code == 200
    assert follow(invited["link"]).reply.status_code == 404
    [listed] = data(api.get("members"))
    assert (listed["name"], listed["email"], listed["status"]) == ("Ada", ADA, "active")
    assert api.post("members", {"email": ADA, "role": "reader"}).status_code == 409
    data(api.patch(f"members/{listed['id']}", {"role": "reader"}))
    assert ada.get("/admin/sites/demo/keys/").status_code == 403
    assert api.delete(f"members/{listed['id']}").status_code == 204
    assert not enters(ada)


def test_a_weak_password_uses_nothing_up(api):
    link = invite(api)["link"]
    assert "too common" in follow(link, "password1").reply.text and not User.objects.exists()
    assert enters(follow(link))


@pytest.mark.parametrize("ending", ["expired", "withdrawn", "replaced", "sender revoked", "role widened"])
def test_an_invitation_ends(blog, later, ending):
    manager = blog.as_role("manager", allow("*", "read"), manage=["roles"])
    invited = invite(manager, "reader")
    assert Client().get(invited["link"]).status_code == 200
    {
        "expired": lambda: later(days=8),
        "withdrawn": lambda: blog.delete(f"members/{invited['id']}"),
        "replaced": lambda: invite(blog),
        "sender revoked": lambda: blog.post(f"api-keys/{manager.key_id}/revoke"),
        "role widened": lambda: blog.patch("roles/reader", {"manage": ["keys"]}),
    }[ending]()
    assert follow(invited["link"]).reply.status_code == 404


def test_nobody_changes_a_member_who_holds_more(api):
    manager = api.as_role("manager", allow("*", "read"), manage=["roles"])
    boss, reader, pending = member("admin").user.principal, member("reader").user.principal, invite(api)["id"]
    refused = [
        manager.patch(f"members/{boss}", {"role": "reader"}),
        manager.patch(f"members/{reader}", {"role": "admin"}),
        manager.delete(f"members/{boss}"),
        manager.post(f"members/{boss}/reset-password"),
        manager.delete(f"members/{pending}"),
        manager.post("members", {"email": ADA, "role": "reader"}),
    ]
    assert {each.status_code for each in refused} == {403}
    link = data(manager.post(f"members/{reader}/reset-password"))["link"]
    data(api.patch(f"members/{reader}", {"role": "admin"}))
    assert follow(link).reply.status_code == 404


@pytest.mark.parametrize("member_id", ["user-9", "user-" + "9" * 40, "user-²", "nope"])
def test_an_unknown_member_is_not_found(api, member_id):
    assert api.delete(f"members/{member_id}").status_code == 404


def test_a_reset_link_works_once_and_ends_other_sessions(api):
    before = follow(invite(api)["link"])
    link = data(reset(api))["link"]
    assert enters(before)
    assert enters(follow(link, SECOND))
    assert not enters(before) and not enters(sign_in(FIRST)) and enters(sign_in(SECOND))
    assert follow(link).reply.status_code == follow(link[:-2]).reply.status_code == 404


def test_an_invitation_does_not_open_an_existing_account(api, new_site):
    new_site("other")
    member("admin", "other", "ada", email=ADA, password=FIRST)
    link = invite(api)["link"]
    assert not enters(follow(link, SECOND)) and not enters(follow(link, SECOND, current=SECOND))
    assert reset(api, "ada").status_code == 404
    ada = follow(link, SECOND, current=FIRST)
    assert enters(ada) and enters(ada, "other") and enters(sign_in(FIRST))
    assert reset(api, "ada").status_code == 403


def test_a_site_cannot_reset_a_superuser(api):
    member(username="root", is_superuser=True)
    assert reset(api, "root").status_code == 403


@pytest.mark.parametrize("gain", ["invitation", "membership", "superuser"])
def test_an_admin_who_used_a_link_keeps_nothing_once_the_account_reaches_further(api, new_site, gain):
    other = new_site("other")
    admins_session = follow(invite(api)["link"])
    admins_session.post("/admin/profile/password/", {"current": FIRST, "password": FIRST + "!", "again": FIRST + "!"})
    kept_link = data(reset(api))["link"]
    assert enters(admins_session)
    if gain == "invitation":
        link = invite(other)["link"]
        assert "is required" in Client().post(link, {"current": FIRST + "!"}).text
        assert "Choose one" in follow(link, FIRST + "!", current=FIRST + "!").reply.text
        assert enters(follow(link, SECOND, current=FIRST + "!"), "other")
    elif gain == "membership":
        Membership.objects.create(
            site_id="other", user=User.objects.get(), role=Role.objects.get(site="other", name="admin")
        )
    else:
        User.objects.update(is_superuser=True)
    assert not enters(admins_session, "other") and not enters(sign_in(FIRST + "!"), "other")
    assert follow(kept_link).reply.status_code == 404
    assert reset(api).status_code == 403


@pytest.mark.parametrize("link_of", ["invitation", "reset"])
def test_a_manager_who_used_a_link_does_not_rise_with_the_member(api, link_of):
    manager = api.as_role("manager", allow("*", "read", "create"), manage=["roles"])
    data(api.post("roles", {"name": "creator", "permissions": allow("*", "read", "create")}))
    if link_of == "reset":
        follow(invite(api, "reader")["link"], SECOND)
    managers_session = follow((data(reset(manager)) if link_of == "reset" else invite(manager, "reader"))["link"])
    managers_session.post("/admin/profile/password/", {"current": FIRST, "password": FIRST + "!", "again": FIRST + "!"})
    data(api.patch(f"members/{principal()}", {"role": "creator"}))
    assert "Reset the password" in error(api.patch(f"members/{principal()}", {"role": "admin"}), 409)["message"]
    data(api.post(f"api-keys/{manager.key_id}/revoke"))
    data(api.patch(f"members/{principal()}", {"role": "reader"}))
    assert api.patch(f"members/{principal()}", {"role": "admin"}).status_code == 409
    ada = follow(data(reset(api))["link"], SECOND)
    data(api.patch(f"members/{principal()}", {"role": "admin"}))
    assert enters(ada) and not enters(managers_session)


def test_a_member_whom_an_admin_invited_is_promoted_freely(api):
    former_admin = api.as_role("admin")
    ada = follow(invite(former_admin, "reader")["link"])
    data(api.post(f"api-keys/{former_admin.key_id}/revoke"))
    data(api.patch(f"members/{principal()}", {"role": "admin"}))
    assert ada.get("/admin/sites/demo/keys/").status_code == 200


def test_a_superuser_promotes_resets_and_deactivates(api):
    follow(invite(api)["link"])
    root, screen = superuser(), f"/admin/users/{User.objects.get(username=ADA).pk}/"
    assert root.post(screen, {"email": ADA, "active": "on", "superuser": "on"}).url == screen + "reset/"
    ada = follow(root.post(screen + "reset/").context["secret"], SECOND)
    assert ada.get("/admin/users/").status_code == 200
    assert "another superuser" in ada.post(screen, {"email": ADA, "active": "on"}).text
    root.post(screen, {"email": ADA})
    assert not enters(ada) and not enters(sign_in(SECOND))
    assert data(api.get("audit?search=deactivate"))[0]["actorName"] == "root"


def test_with_mail_no_link_is_shown(api, new_site, with_mail):
    assert "link" not in invite(api)
    assert mail.outbox[0].to == [ADA]
    ada = follow(mailed_link())
    invite(new_site("other"))
    assert enters(follow(mailed_link(), current=FIRST), "other") and enters(ada, "other")
    assert data(reset(api)) == {"mailed": True}
    assert enters(follow(mailed_link(), SECOND))


def test_mail_that_cannot_be_sent_leaves_no_invitation(api, with_mail, settings, caplog):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        assert "EMAIL_URL" in error(api.post("members", {"email": ADA, "role": "editor"}), 503)["message"]
    assert not Invitation.objects.exists() and "token" not in caplog.text


def test_the_reset_form_is_throttled_and_does_not_say_who_exists(api, with_mail):
    member(username="ada", email=ADA)
    replies = [Client().post("/admin/forgotten/", {"username": name}) for name in [ADA, "nobody"] * 5 + [ADA]]
    assert [each.status_code for each in replies] == [302] * 10 + [429]
    eventually(lambda: len(mail.outbox) == 3)
    assert enters(follow(mailed_link()))
