from datetime import UTC, datetime, timedelta

import pytest

from caching import pointer
from caching.models import SiteVersion
from cms.models import AuditEntry, Item, Receipt
from cms.webhooks.tasks import prune_webhook_logs, send_webhooks
from tests.support.api import data, error, layer
from tests.support.threads import together
from tests.support.webhooks import Hook, signed_headers

BODY = b'{"action": "publish", "collection": "articles", "slug": "a", "data": {"title": "A"}}'


@pytest.fixture
def hook(blog):
    return Hook(blog)


def live(api, rest):
    response = api.visitor.deliver("items", rest)
    return response.json()["data"]["title"] if response.status_code == 200 else response.status_code


def test_it_creates_updates_and_unpublishes_by_slug_and_each_shows_on_the_next_read(blog, hook, receiver):
    receiver.subscribe(blog)
    assert live(blog, "articles/café") == 404
    created = data(hook.send(collection="articles", slug="café", data={"title": "One"}), 200)
    assert created["created"] and created["version"] == SiteVersion.objects.get().version
    assert live(blog, "articles/café") == "One" and layer(blog.visitor.deliver("items", "articles/café")) == "process"
    updated = data(hook.send(collection="articles", slug="cafe\u0301", data={"title": "Two"}))
    assert (updated["id"], updated["created"], live(blog, "articles/café")) == (created["id"], False, "Two")
    data(hook.send(action="unpublish", collection="articles", slug="café"))
    assert live(blog, "articles/café") == 404
    data(hook.send(collection="articles", id=created["id"]))
    assert live(blog, "articles/café") == "Two"
    send_webhooks()
    assert [kind for kind, _ in receiver.heard()] == ["item.published"] * 2 + ["item.unpublished", "item.published"]
    entry = AuditEntry.objects.filter(action="unpublish").get()
    assert (entry.via, entry.actor_name) == ("hook", "Newsroom")


def test_it_publishes_pages_singletons_and_releases(blog, hook):
    data(hook.send(page="about/us", data={"title": "About"}))
    assert blog.visitor.deliver("page", "about/us").json()["page"]["title"] == "About"
    data(hook.send(action="unpublish", page="about/us"))
    assert blog.visitor.deliver("page", "about/us").status_code == 404

    blog.collection("banner", options={"singleton": True}, title="string")
    for title in ("First", "Second"):
        data(hook.send(collection="banner", data={"title": title}))
        assert live(blog, "banner") == title

    items = [{"collection": "articles", "id": blog.draft("articles", title=slug, slug=slug)} for slug in "ab"]
    release = data(blog.post("releases", {"name": "Launch", "items": items}))["id"]
    data(hook.send(release=release))
    assert [live(blog, f"articles/{slug}") for slug in "ab"] == ["a", "b"]
    data(hook.send(action="unpublish", release=release))
    assert [live(blog, f"articles/{slug}") for slug in "ab"] == [404, 404]


def test_a_live_slug_finds_an_item_whose_draft_was_renamed(blog, hook):
    item = blog.publish("articles", title="Old", slug="old")
    data(blog.patch(f"items/articles/{item}", {"data": {"slug": "new"}}))
    assert data(hook.send(collection="articles", slug="old", data={"title": "Fresh"}))["id"] == item
    assert live(blog, "articles/old") == "Fresh"


def test_a_localized_slug_keeps_its_other_locales(api):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    api.collection("notes", title="string", slug={"type": "slug", "localized": True})
    data(Hook(api).send(collection="notes", slug="bread", data={"title": "T", "slug": {"de": "brot"}}))
    assert live(api, "notes/bread") == live(api, "notes/brot?locale=de") == "T"


def test_a_repeated_id_applies_once_and_waits_until_the_change_shows(blog, hook, monkeypatch):
    first = hook.send("once", collection="articles", slug="a", data={"title": "From the hook"})
    blog.publish("articles", data(first)["id"], title="Edited since")
    settled = []
    monkeypatch.setattr(pointer, "settle", settled.append)
    again = hook.send("once", collection="articles", slug="a", data={"title": "From the hook"})
    assert (data(again, 200), again.json()["meta"], settled) == (data(first), {"repeated": True}, ["demo"])
    assert live(blog, "articles/a") == "Edited since"
    assert [receipt["repeats"] for receipt in data(blog.get(f"{hook.path}/receipts"))] == [1]


@pytest.mark.parametrize(("ids", "repeats"), [("aaaa", 3), ("abcd", 0)])
def test_requests_that_arrive_together_create_one_item(hook, ids, repeats):
    answers = together(*(lambda each=each: hook.post(BODY, signed_headers(hook.secret, BODY, each)) for each in ids))
    assert len({data(answer, 200)["id"] for answer in answers}) == Item.objects.count() == 1
    assert sum(answer.json()["meta"]["repeated"] for answer in answers) == repeats


def test_a_bad_signature_or_time_is_401_and_changes_nothing(blog, hook):
    good, now = signed_headers(hook.secret, BODY), datetime.now(UTC)
    version = SiteVersion.objects.get().version
    for headers in [
        {},
        signed_headers(Hook(blog).secret, BODY),
        signed_headers(hook.secret, BODY + b" "),
        good | {"webhook-id": "another"},
        good | {"webhook-signature": "v1,é"},
        good | {"webhook-signature": "nonsense"},
        *(good | {"webhook-timestamp": stamp} for stamp in ("nan", "1e99", "soon")),
        signed_headers(hook.secret, BODY, at=now + timedelta(minutes=6)),
        signed_headers(hook.secret, BODY, at=now - timedelta(minutes=6)),
    ]:
        assert error(hook.post(BODY, headers), 401)["code"] == "UNAUTHENTICATED"
    assert (Item.objects.count(), Receipt.objects.count(), SiteVersion.objects.get().version) == (0, 0, version)
    assert "too old" in data(blog.get(hook.path))["refusedBecause"]


def test_strangers_spend_their_own_budget_and_not_the_hooks(hook, settings):
    settings.DELIVER_RATE_LIMIT = 2
    assert [hook.post(BODY, {}).status_code for _ in range(3)] == [401, 401, 429]
    data(hook.post(BODY, signed_headers(hook.secret, BODY)))


@pytest.mark.parametrize(
    ("order", "status", "words"),
    [
        ({}, 400, "exactly one"),
        ({"action": "delete", "page": "a"}, 400, "not a valid choice"),
        ({"collection": "articles", "page": "a"}, 400, "exactly one"),
        ({"collection": "articles"}, 400, "id or its slug"),
        ({"collection": "articles", "id": "x", "slug": "a"}, 400, "either its id or its slug"),
        ({"collection": "articles", "slug": "a b", "data": {"title": "T"}}, 400, "Must be a slug"),
        ({"collection": "articles", "slug": "a", "data": {}}, 400, "required"),
        ({"collection": "articles", "slug": "a", "data": []}, 400, "dictionary"),
        ({"collection": "articles", "slug": "a", "data": {"title": "T", "x\0": 1}}, 400, "no field"),
        ({"collection": "articles", "slug": "a", "data": {"title": "T", "slug": "b"}}, 400, "name it by id"),
        ({"collection": "articles", "slug": "a"}, 404, "no such entry"),
        ({"collection": "articles", "id": "x", "data": {"title": "T"}}, 404, "no entry"),
        ({"action": "unpublish", "page": "a", "data": {"title": "T"}}, 404, "no such entry"),
        ({"collection": "nothing", "id": "x"}, 404, "no collection"),
        ({"release": "x"}, 404, "no release"),
        ({"release": "x", "data": {}}, 400, "no data"),
    ],
)
def test_a_refusal_names_its_cause_leaves_a_receipt_and_frees_the_id(blog, hook, order, status, words):
    assert words in error(hook.send("retried", **order), status)["message"]
    [receipt] = data(blog.get(f"{hook.path}/receipts"))
    assert (receipt["status"], Item.objects.count()) == (status, 0) and words in receipt["summary"]
    assert data(hook.post(BODY, signed_headers(hook.secret, BODY, "retried")))["created"]


def test_a_signed_body_that_is_no_order_is_refused(hook):
    for body in (b"{", b"\xff", b"[]", b"null", b"[" * 2000):
        assert error(hook.post(body, signed_headers(hook.secret, body)), 400)
    assert error(hook.post(BODY, signed_headers(hook.secret, BODY, "x" * 256)), 400)["path"] == "webhook-id"
    assert error(hook.post(b" " * (11 << 20), {}), 413)
    assert error(hook.caller.post("hooks/%00", BODY), 404) and error(hook.caller.get(f"hooks/{hook.id}"), 405)


def test_a_hook_has_its_roles_rights_as_they_are_now(blog):
    rules = [
        {"collection": "articles", "action": action, "filter": {"views": {"_lt": 10}}}
        for action in ("read", "create", "update", "publish")
    ]
    data(blog.post("roles", {"name": "feed", "permissions": rules}))
    hook, hidden = Hook(blog, "feed"), blog.publish("articles", title="Hidden", slug="hidden", views=99)
    data(hook.send(collection="articles", slug="a", data={"title": "A", "views": 1}))
    assert error(hook.send(collection="articles", slug="b", data={"title": "B", "views": 50}), 403)
    assert error(hook.send(page="home", data={"title": "Home"}), 403)
    assert error(hook.send(action="unpublish", collection="articles", id=hidden), 404)
    refusals = [hook.send(action="unpublish", collection="articles", slug=slug) for slug in ("hidden", "absent")]
    assert error(refusals[0], 404) == error(refusals[1], 404)
    assert "Newsroom" in error(blog.delete("roles/feed"), 409)["message"]
    data(blog.patch("roles/feed", {"permissions": rules[:-1]}))
    assert error(hook.send(collection="articles", slug="a", data={"title": "Changed"}), 403)
    assert Item.objects.count() == 2 and live(blog, "articles/a") == "A"


def test_secrets_rotate_without_downtime_and_a_deleted_hook_is_gone(blog, hook):
    def accepted(*secrets):
        return [hook.post(BODY, signed_headers(secret, BODY)).status_code for secret in secrets]

    second = data(blog.post(f"{hook.path}/rotate"))["secret"]
    assert accepted(hook.secret, second) == [200, 200]
    third = data(blog.post(f"{hook.path}/rotate", {"graceSeconds": 0}))["secret"]
    assert accepted(hook.secret, second, third) == [401, 401, 200]
    assert blog.delete(hook.path).status_code == 204 and accepted(third) == [404]


def test_receipts_are_kept_for_thirty_days(hook):
    for message_id, days in [("old", 31), ("recent", 29)]:
        data(hook.post(BODY, signed_headers(hook.secret, BODY, message_id)))
        Receipt.objects.filter(message_id=message_id).update(at=datetime.now(UTC) - timedelta(days=days))
    prune_webhook_logs()
    assert Receipt.objects.get().message_id == "recent"
