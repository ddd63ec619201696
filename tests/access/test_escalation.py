"""Nobody can grant more than they hold."""

import pytest

from tests.access.conftest import allow
from tests.support.api import data

LOW = {"views": {"_lt": 10}}
HELD = (
    allow("articles", "read", fields=["title", "views", "author"])
    + allow("articles", "update", filter=LOW)
    + allow("articles", "publish", filter={"createdBy": {"_neq": "$CURRENT_USER"}})
)


@pytest.fixture
def manager(blog):
    return blog.as_role("manager", HELD, manage=["roles", "keys"])


@pytest.mark.parametrize(
    "more",
    [
        {"manage": ["schema"]},
        {"permissions": allow("*", "read", fields=["title"])},
        {"permissions": allow("authors", "read")},
        {"permissions": allow("articles", "read")},
        {"permissions": allow("articles", "read", fields=["title", "body"])},
        {"permissions": allow("articles", "delete")},
        {"permissions": allow("articles", "update")},
        {"permissions": allow("articles", "update", filter={"_or": [LOW, {"views": 50}]})},
        # The rows that match would spell out a hidden value.
        {"permissions": allow("articles", "read", fields=["title"], filter={"body": {"_starts_with": "a"}})},
        {"permissions": allow("articles", "read", fields=["title"], filter={"_or": [{"author": {"name": "Ada"}}]})},
        # A second key would publish what the first wrote.
        {"permissions": allow("articles", "publish", filter={"createdBy": {"_neq": "$CURRENT_USER"}})},
    ],
)
def test_a_wider_role_cannot_be_made_changed_or_handed_out(blog, manager, more):
    assert manager.post("roles", {"name": "wide"} | more).status_code == 403
    data(manager.post("roles", {"name": "narrow"}))
    assert manager.patch("roles/narrow", more).status_code == 403
    data(blog.post("roles", {"name": "wide"} | more))
    key = blog.as_role("wide").key_id
    refused = [
        manager.post("api-keys", {"name": "Mine", "role": "wide"}),
        manager.post("members", {"email": "me@example.com", "role": "wide"}),
        manager.post(f"api-keys/{key}/rotate"),
        manager.post(f"api-keys/{key}/revoke"),
        manager.patch("roles/wide", {"permissions": [], "manage": []}),
        manager.delete("roles/wide"),
    ]
    assert {each.status_code for each in refused} == {403}


def test_a_narrower_role_can(manager):
    rules = allow("articles", "read", fields=["title"], filter=LOW) + allow("articles", "update", filter=LOW, fields=[])
    narrow = manager.as_role("narrow", rules, manage=["keys"])
    data(manager.post(f"api-keys/{narrow.key_id}/rotate"))


def test_rotating_a_peers_key_is_no_way_into_their_drafts(blog):
    ann = blog.as_role("writer", data(blog.get("roles/author"))["permissions"], manage=["keys"])
    bob = ann.as_role("author")
    assert ann.post(f"api-keys/{bob.key_id}/rotate").status_code == 403
    data(ann.post(f"api-keys/{bob.key_id}/revoke"))
    data(ann.post(f"api-keys/{ann.key_id}/rotate"))


def test_a_modeller_cannot_make_public_what_they_cannot_read(api):
    api.collection("payroll", public=False, name="string")
    modeller = api.as_role("modeller", [], manage=["schema"])
    assert modeller.patch("collections/payroll", {"public": True}).status_code == 403
    data(modeller.patch("collections/payroll", {"label": "Pay"}))
