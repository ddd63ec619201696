import re

import pytest
import requests
from django.test import Client

from caching.problems import Forbidden
from cms.access.actors import Actor
from cms.access.preview import make_token
from cms.models import Membership, User
from tests.support.admin import member
from tests.support.api import data

PASSWORD = "a long quiet river"


@pytest.fixture
def ada(api):
    return member(username="ada", password=PASSWORD, email="ada@example.com").user


def attempt(password="wrong", address="192.0.2.1", name="ada", browser=None, query=""):
    form = {"username": name, "password": password}
    return (browser or Client()).post(f"/admin/login/{query}", form, REMOTE_ADDR=address)


@pytest.mark.parametrize("name", ["ada", "nobody"])
def test_guessing_is_cut_off_for_a_while_whether_or_not_the_account_exists(ada, later, name):
    assert [attempt(name=name).status_code for _ in range(6)] == [200] * 5 + [429]
    later(minutes=14)
    assert 0 < int(attempt(PASSWORD, name=name.upper())["Retry-After"]) <= 61
    later(minutes=2)
    assert attempt(PASSWORD).status_code == 302


def test_signing_in_spends_nothing(ada):
    assert {attempt(PASSWORD, name="ADA@example.com").status_code for _ in range(7)} == {302}


def test_strangers_cannot_lock_someone_out(ada):
    own = Client()
    attempt(PASSWORD, browser=own)
    own.post("/admin/logout/")
    for _ in range(60):
        attempt()
    assert attempt(PASSWORD, "198.51.100.1").status_code == 302
    assert [attempt(address=f"203.0.113.{n}").status_code for n in range(50)][-1] == 429
    assert attempt(PASSWORD, browser=own).status_code == 302


def test_one_address_cannot_try_every_account(ada):
    assert [attempt(name=f"user{n}").status_code for n in range(51)] == [200] * 50 + [429]


def test_the_throttle_holds_across_processes(embedded):
    first, second = embedded.serve(), embedded.serve()
    with requests.Session() as browser:
        browser.trust_env = False
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(f"{first.url}/admin/login/").text)[1]
        form = {"username": "admin", "password": "my-mistyped-secret", "csrfmiddlewaretoken": token}
        replies = [browser.post(f"{server.url}/admin/login/", form) for server in [first, second] * 3]
    assert [each.status_code for each in replies] == [200] * 5 + [429]
    assert "my-mistyped-secret" not in first.log.read_text() + second.log.read_text()


def test_it_leads_back_only_to_this_server(ada):
    assert attempt(PASSWORD, query="?next=/admin/profile/").url == "/admin/profile/"
    assert attempt(PASSWORD, query="?next=//example.com/").url == "/admin/"


def test_attempts_are_audited_on_the_persons_own_sites(api, ada, new_site):
    other = new_site("other")
    attempt()
    attempt(PASSWORD)
    attempt(name="my-mistyped-secret")
    assert [each["action"] for each in data(api.get("audit?search=sign"))] == ["sign in", "fail to sign in"]
    assert data(other.get("audit?search=sign")) == []


def _save(user):
    user.is_active = False
    user.save()


def _bulk_update(user):
    user.is_active = False
    User.objects.bulk_update([user], ["is_active"])


@pytest.mark.parametrize(
    "end_access",
    [
        _save,
        _bulk_update,
        lambda user: User.objects.update(is_active=False),
        lambda user: User._base_manager.filter(memberships__site="demo").update(is_active=False),
        lambda user: User.objects.update_or_create(pk=user.pk, defaults={"is_active": False}),
        lambda user: User.objects.all().delete(),
        lambda user: user.memberships.all().delete(),
        lambda user: Membership.objects.get().delete(),
    ],
)
def test_any_orm_route_ends_access_on_the_next_request(api, end_access):
    browser = member()
    preview = f"?preview={make_token(Actor.of_user('demo', browser.user))}"
    assert browser.get("/admin/sites/demo/").status_code == api.visitor.deliver("pages", preview).status_code == 200
    end_access(browser.user)
    assert browser.get("/admin/sites/demo/").status_code in (302, 404)
    assert api.visitor.deliver("pages", preview).status_code == 401
    with pytest.raises(Forbidden):
        Actor.of_user("demo", browser.user)


def test_a_demoted_superuser_loses_every_site(api):
    browser = Client()
    browser.force_login(User.objects.create_superuser("root"))
    assert browser.get("/admin/sites/demo/").status_code == 200
    User.objects.update(is_superuser=False)
    assert browser.get("/admin/sites/demo/").status_code == 404
