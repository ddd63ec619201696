"""Who may manage webhooks and hooks, and where a webhook may point."""

import ssl
import subprocess
from ipaddress import ip_network

import pytest

from cms.models import AuditEntry
from cms.webhooks import addresses, transport
from cms.webhooks.tasks import send_webhooks
from tests.support import services
from tests.support.api import Api, data, error
from tests.support.webhooks import Hook, Receiver


def reads(collection, **rule):
    return {"collection": collection, "action": "read", **rule}


def test_a_secret_is_shown_once(blog, receiver):
    path, hook = receiver.subscribe(blog), Hook(blog)
    assert receiver.secret.startswith("whsec_") and hook.url.endswith(f"/api/v1/hooks/{hook.id}")
    sent_back = blog.patch(path, data(blog.get(path)) | {"name": "Renamed"})
    assert data(sent_back)["name"] == "Renamed"
    for response in [sent_back, *map(blog.get, ["webhooks", path, "publish-hooks", hook.path])]:
        assert data(response) and b"whsec_" not in response.content
    assert "whsec_" not in str(list(AuditEntry.objects.values()))


def test_other_roles_and_other_sites_reach_nothing(blog, new_site, receiver):
    path, hook = receiver.subscribe(blog), Hook(blog).path
    calls = [
        *((method, path) for method in ("GET", "PATCH", "DELETE")),
        *(("POST", f"{path}/{verb}") for verb in ("rotate", "test", "resend")),
        ("GET", f"{path}/deliveries"),
        *((method, hook) for method in ("GET", "DELETE")),
        ("POST", f"{hook}/rotate"),
        ("GET", f"{hook}/receipts"),
    ]
    lists = [(method, each) for method in ("GET", "POST") for each in ("webhooks", "publish-hooks")]
    editor, stranger = blog.as_role("editor"), new_site("other")
    assert {editor.request(*call, {}).status_code for call in calls + lists} == {403}
    assert {stranger.request(*call, {}).status_code for call in calls} == {404}
    assert data(stranger.get("webhooks")) == data(stranger.get("publish-hooks")) == []


def test_managing_webhooks_tells_nothing_of_content_that_the_role_cannot_read(blog, receiver):
    rules = [reads("articles"), reads("authors", filter={"name": {"_eq": "Ann"}}), reads("_pages", fields=["title"])]
    manager = blog.as_role("integrator", rules, manage=["webhooks"])
    for collections in ([], ["authors"], ["_pages"], ["articles", "_media"], ["nothing"]):
        assert error(manager.post("webhooks", {"name": "N", "url": receiver.url, "collections": collections}), 403)
    with Receiver() as admins:
        wide = admins.subscribe(blog)
        own = receiver.subscribe(manager, collections=["articles"])
        entries = [{"collection": "authors", "id": blog.draft("authors", name="Hidden", slug="hidden")}]
        entries.append({"collection": "articles", "id": blog.draft("articles", title="Shown", slug="shown")})
        release = data(blog.post("releases", {"name": "Hidden", "items": entries}))["id"]
        data(blog.post(f"releases/{release}/publish"))
        send_webhooks()
    assert receiver.heard() == [("item.published", "shown")] and b"authors" not in receiver.requests[0].body
    assert error(manager.patch(own, {"collections": []}), 403)
    # Narrowed, it still has the log of its wider days.
    data(blog.patch(wide, {"collections": ["articles"]}))
    assert [f"webhooks/{each['id']}" for each in data(manager.get("webhooks"))] == [own]
    assert error(manager.get(f"{wide}/deliveries"), 404) and error(manager.patch(wide, {"url": receiver.url}), 404)


def test_a_new_collection_under_an_old_name_is_not_told_to_those_who_read_the_old_one(api, receiver):
    api.collection("notes", slug="slug")
    path = receiver.subscribe(api.as_role("narrow", [reads("notes")], ["webhooks"]), collections=["notes"])
    with Receiver() as admins:
        admins.subscribe(api, collections=["notes"], events=["item.published"])
        api.delete("collections/notes")
        api.collection("notes", public=False, slug="slug")
        api.publish("notes", slug="secret")
        send_webhooks()
    assert (receiver.heard(), admins.heard()) == ([], [("item.published", "secret")])
    assert "created anew" in data(api.get(path))["disabledBecause"]


def test_nobody_gets_the_secret_of_a_hook_that_can_do_more_than_they_can(blog):
    manager, hook = blog.as_role("integrator", [reads("*")], manage=["webhooks"]), Hook(blog)
    assert error(manager.post("publish-hooks", {"name": "N", "role": "editor"}), 403)
    assert error(manager.post(f"{hook.path}/rotate"), 403) and error(manager.get(f"{hook.path}/receipts"), 403)
    own = Hook(manager, "reader")
    assert [each["id"] for each in data(manager.get("publish-hooks"))] == [own.id]


def test_a_hook_is_no_way_to_anothers_rows_or_past_a_keys_expiry(blog):
    own_rows = [reads("articles", filter={"createdBy": {"_eq": "$CURRENT_USER"}})]
    data(blog.post("roles", {"name": "own", "permissions": own_rows}))
    manager, hook = blog.as_role("integrator", own_rows, manage=["webhooks"]), Hook(blog, "own")
    assert error(manager.post(f"{hook.path}/rotate"), 403) and error(manager.get(f"{hook.path}/receipts"), 403)
    key = data(blog.post("api-keys", {"name": "Contractor", "role": "admin", "expiresAt": "2999-01-01T00:00:00Z"}))
    contractor = Api("demo", key["token"])
    for call in [("publish-hooks", {"name": "N", "role": "editor"}), (f"{hook.path}/rotate", {})]:
        assert "expires" in error(contractor.post(*call), 403)["message"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("url", url) for url in ("ftp://127.0.0.1/", "localhost", "http://", "http://localhost:99999", "http://[")),
        ("url", "http://local host/"),
        ("url", "http://localhost:0/"),
        ("events", ["item.exploded"]),
        ("collections", ["nothing"]),
        ("collections", ["*"]),
        ("mergeSeconds", -1),
        ("secret", "mine"),
    ],
)
def test_a_bad_definition_is_refused_by_name(api, key, value):
    refusal = error(api.post("webhooks", {"name": "N", "url": "http://localhost/", key: value}), 400)
    assert refusal["path"].startswith(key)


def test_loopback_is_refused_by_default_whether_spelled_out_or_behind_a_name(api):
    with Receiver() as receiver:
        refusal = error(api.post("webhooks", {"name": "N", "url": receiver.url}), 400)
        assert "LUMIBASE_WEBHOOK_ALLOWED_NETWORKS" in refusal["message"]
        for host in ("localhost", "127.1", "2130706433"):
            path = receiver.subscribe(api, url=f"http://{host}:{receiver.port}/")
            assert "is not a public address" in data(api.post(f"{path}/test"))["attempts"][0]["outcome"]
        assert receiver.requests == []


def test_an_address_is_judged_again_at_each_attempt(api, receiver, settings):
    path = receiver.subscribe(api, url=f"http://localhost:{receiver.port}/")
    assert data(api.post(f"{path}/test"))["state"] == "delivered"
    settings.WEBHOOK_ALLOWED_NETWORKS = []
    assert data(api.post(f"{path}/test"))["state"] == "failed" and len(receiver.requests) == 1


def test_only_public_and_listed_addresses_pass_the_check(settings):
    """Only the check is called. Nothing connects."""
    internal = (
        "0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255"
        " 192.0.0.192 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1"
        " 64:ff9b::a00:1 2002:a00:1::"
    )
    assert list(filter(addresses.is_allowed, internal.split())) == []
    assert all(map(addresses.is_allowed, ["1.1.1.1", "2606:4700::1111", "::ffff:1.1.1.1", "64:ff9b::101:101"]))
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
    assert list(filter(addresses.is_allowed, internal.split())) == ["10.1.2.3"]


def test_https_checks_the_certificate_against_the_name(api, receiver, tmp_path, monkeypatch):
    pem = tmp_path / "localhost.pem"
    openssl = services.program("openssl", "apt-get install openssl")
    subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    options = f"req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 {subject}".split()
    subprocess.run([openssl, *options, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    def outcome(host):
        path = secure.subscribe(api, url=f"https://{host}:{secure.port}/")
        return data(api.post(f"{path}/test"))["attempts"][0]["outcome"]

    with Receiver(tls) as secure:
        assert "certificate was refused" in outcome("localhost")
        monkeypatch.setattr(transport, "_tls", lambda: ssl.create_default_context(cafile=pem))
        assert "certificate was refused" in outcome("127.0.0.1")
        assert outcome("localhost") == "The receiver answered 200."
