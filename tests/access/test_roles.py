import time
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.access.conftest import allow
from tests.support.api import data, error, layer

OWN = {"createdBy": {"_eq": "$CURRENT_USER"}}


def titles(response):
    return sorted(entry.get("data", entry)["title"] for entry in data(response))


def test_nothing_is_allowed_unless_granted(blog):
    item = blog.publish("articles", title="Live")
    nobody = blog.as_role("nobody", [])
    assert nobody.deliver("items", "articles").status_code == 404
    assert nobody.get("items/articles").status_code == 403
    assert nobody.post("items/articles", {"data": {"title": "New"}}).status_code == 403
    assert nobody.delete(f"items/articles/{item}").status_code == 403
    assert data(nobody.get("collections")) == []


def test_a_reader_gets_private_collections_and_no_drafts(api):
    api.collection("memos", public=False, title="string")
    live, draft = api.publish("memos", title="Live"), api.draft("memos", title="Draft")
    data(api.patch(f"items/memos/{live}", {"data": {"title": "Changed"}}))
    reader = api.as_role("reader")
    assert api.visitor.deliver("items", "memos").status_code == 404
    assert titles(reader.deliver("items", "memos")) == titles(reader.get("items/memos")) == ["Live"]
    assert reader.get(f"items/memos/{draft}").status_code == 404
    assert reader.get(f"items/memos/{live}/revisions").status_code == 403
    assert data(reader.get("items/memos?status=changed")) == []
    assert not data(reader.get(f"items/memos/{live}"))["hasDraft"]


def test_an_author_edits_their_own_drafts_and_cannot_change_what_is_live(blog):
    ann, bob = blog.as_role("author"), blog.as_role("author")
    own, other, live = (
        ann.draft("articles", title="Ann"),
        bob.draft("articles", title="Bob"),
        blog.publish("articles", title="Live"),
    )
    change = {"data": {"title": "Ann 2"}}
    assert [ann.patch(f"items/articles/{each}", change).status_code for each in (own, other, live)] == [200, 404, 403]
    assert titles(ann.get("items/articles")) == ["Ann 2", "Live"]
    for body in ({"status": "published"}, {"publishAt": "2099-01-01T00:00:00Z"}):
        assert ann.patch(f"items/articles/{own}", body).status_code == 403
        assert ann.post("items/articles", change | body).status_code == 403
    data(blog.post(f"items/articles/{own}/publish"))
    assert ann.delete(f"items/articles/{own}").status_code == 403
    assert ann.post(f"items/articles/{own}/unpublish").status_code == 403
    assert titles(blog.visitor.deliver("items", "articles")) == ["Ann 2", "Live"]


def test_a_collections_own_rule_replaces_the_one_for_everything(blog):
    blog.publish("articles", title="Live", body="Hidden")
    blog.publish("authors", name="Ada", bio="Shown")
    narrow = blog.as_role("narrow", allow("*", "read") + allow("articles", "read", fields=["title"]))
    assert "body" not in data(narrow.deliver("items", "articles"))[0]
    assert data(narrow.deliver("items", "authors"))[0]["bio"] == "Shown"


def test_writes_keep_to_their_fields_and_rows(blog):
    low = {"views": {"_lt": 10}}
    rules = allow("articles", "read") + allow("articles", "create", "update", fields=["title", "views"], filter=low)
    desk, item = blog.as_role("desk", rules), blog.draft("articles", title="One", views=1, body="Kept")
    assert error(desk.patch(f"items/articles/{item}", {"data": {"body": "Mine"}}), 403)["path"] == "data.body"
    assert desk.patch(f"items/articles/{item}", {"data": {"views": 50}}).status_code == 403
    assert desk.post("items/articles", {"data": {"title": "Two", "views": 50}}).status_code == 403
    data(blog.patch(f"items/articles/{item}", {"data": {"title": "Later", "body": "Also kept"}}))
    reverted = data(desk.post(f"items/articles/{item}/revert/1"))["data"]
    assert (reverted["title"], reverted["body"], reverted["views"]) == ("One", "Also kept", 1)
    assert len(data(blog.get("items/articles"))) == 1


def test_publishing_keeps_to_its_fields(blog):
    item = blog.publish("articles", title="One", body="Agreed")
    subeditor = blog.as_role(
        "sub", allow("articles", "read", "update") + allow("articles", "publish", fields=["title"])
    )
    subeditor.publish("articles", item, title="Two")
    assert (
        subeditor.patch(f"items/articles/{item}", {"data": {"body": "Not"}, "status": "published"}).status_code == 403
    )


def test_a_rule_with_now_follows_the_clock_and_is_never_cached(api):
    api.collection("news", public=False, title="string", embargo="datetime")
    press = api.as_role("press", allow("news", "read", filter={"embargo": {"_lte": "$NOW"}}))
    api.publish("news", title="Out", embargo="2020-01-01T00:00:00Z")
    api.publish("news", title="Held", embargo="2099-01-01T00:00:00Z")
    assert [layer(press.deliver("items", "news")) for _ in range(2)] == ["miss", "miss"]
    moment = timezone.now() + timedelta(seconds=0.5)
    api.publish("news", title="Soon", embargo=moment.isoformat())
    press.deliver("items", "news")
    time.sleep(max(0, (moment - timezone.now()).total_seconds()))
    assert titles(press.deliver("items", "news")) == ["Out", "Soon"]


def test_a_rule_across_a_relation_follows_the_related_row(blog):
    author = blog.publish("authors", name="Ada", bio="staff")
    blog.publish("articles", title="One", author=author)
    staff = blog.as_role("staff", allow("articles", "read", filter={"author": {"bio": {"_eq": "staff"}}}))
    assert titles(staff.deliver("items", "articles")) == ["One"]
    blog.publish("authors", author, bio="guest")
    assert titles(staff.deliver("items", "articles")) == []


def test_narrowing_a_role_trims_the_next_conditional_request(blog):
    blog.publish("articles", title="One", body="Soon hidden")
    app = blog.as_role("app", allow("articles", "read"))
    etag = app.deliver("items", "articles")["ETag"]
    data(blog.patch("roles/app", {"permissions": allow("articles", "read", fields=["title"])}))
    assert "body" not in data(app.deliver("items", "articles", {"If-None-Match": etag}), 200)[0]


def test_equal_rights_share_cached_answers_and_others_never_do(blog):
    blog.publish("articles", title="One", body="Wide only")
    first, second = blog.as_role("reader"), blog.as_role("editor")
    narrow = blog.as_role("narrow", allow("articles", "read", fields=["title"]))
    callers = [first, second, narrow, blog.visitor]
    assert [layer(each.deliver("items", "articles")) for each in callers] == ["miss", "process", "miss", "miss"]
    warm = [each.deliver("items", "articles") for each in callers]
    assert [b"Wide only" in each.content for each in warm] == [True, True, False, True]
    assert all(each["Cache-Control"] == "private, no-store" and "Cache-Tag" not in each for each in warm[:3])


def test_one_role_with_current_user_gives_each_holder_their_own_answer(blog):
    ann = blog.as_role(
        "diarist", allow("articles", "read", "update", "publish", filter=OWN) + allow("articles", "create")
    )
    bob = blog.as_role("diarist")
    ann.publish("articles", title="Ann")
    bob.publish("articles", title="Bob")
    assert [titles(each.deliver("items", "articles")) for each in (ann, bob, ann, bob)] == [["Ann"], ["Bob"]] * 2
    mine = data(ann.get("permissions/me"))
    assert mine["permissions"]["articles"]["read"]["filter"] == {"createdBy": {"_eq": mine["principal"]}}


def test_a_field_never_inherits_the_grant_of_a_renamed_or_removed_one(api):
    api.collection("staff", public=False, name="string", note="string")
    app = api.as_role("app", allow("staff", "read", fields=["name", "note"]))
    renamed = {"name": "fullName", "type": "string", "renamedFrom": "name"}
    data(api.patch("collections/staff", {"fields": [renamed]}))
    data(
        api.patch(
            "collections/staff", {"fields": [{"name": each, "type": "string"} for each in ("fullName", "name", "note")]}
        )
    )
    api.publish("staff", fullName="Ada", name="hidden", note="hidden")
    assert data(app.deliver("items", "staff"))[0].keys() & {"fullName", "name", "note"} == {"fullName"}


@pytest.mark.parametrize(
    ("permissions", "path"),
    [
        (allow("nope", "read"), "permissions.0.collection"),
        (allow("articles", "fly"), "permissions.0.action"),
        (allow("articles", "read", fields=["nope"]), "permissions.0.fields"),
        (allow("articles", "read", filter={"nope": 1}), "permissions.0.filter.nope"),
        (allow("*", "read", filter={"_or": 5}), "permissions.0.filter._or"),
        (allow("articles", "read", "read"), "permissions.1"),
    ],
)
def test_a_wrong_rule_is_named(blog, permissions, path):
    assert error(blog.post("roles", {"name": "bad", "permissions": permissions}), 400)["path"] == path


def test_the_admin_role_and_a_held_role_stay(api):
    assert api.patch("roles/admin", {"manage": []}).status_code == api.delete("roles/admin").status_code == 403
    reader = api.as_role("reader")
    assert api.delete("roles/reader").status_code == 409
    data(api.post(f"api-keys/{reader.key_id}/revoke"))
    assert api.delete("roles/reader").status_code == 204
