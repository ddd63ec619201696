import time
from datetime import timedelta

from django.utils import timezone

from cms.models import ApiKey
from tests.support.api import Api, data, error


def key(api, **options):
    created = data(api.post("api-keys", {"name": "App", "role": "admin"} | options), 201)
    return created, Api(api.site, created["token"])


def statuses(client):
    return {client.deliver("pages").status_code, client.get("site").status_code}


def test_a_token_is_shown_once_and_stored_nowhere(api):
    created, _ = key(api)
    secret = created["token"][10:]
    assert secret not in api.get("api-keys").text + api.get("audit").text + str(list(ApiKey.objects.values()))


def test_a_revoked_key_is_refused_even_with_its_etag(api):
    created, app = key(api)
    etag = app.deliver("pages")["ETag"]
    data(api.post(f"api-keys/{created['id']}/revoke"))
    assert app.deliver("pages", "", {"If-None-Match": etag}).status_code == 401
    assert api.post(f"api-keys/{created['id']}/rotate").status_code == 409


def test_a_warm_key_stops_at_its_expiry_and_an_old_token_after_its_grace(api, monkeypatch):
    _, expiring = key(api, expiresAt=(timezone.now() + timedelta(seconds=60)).isoformat())
    rotated, old = key(api)
    new = Api("demo", data(api.post(f"api-keys/{rotated['id']}/rotate", {"graceSeconds": 60}))["token"])
    assert [statuses(each) for each in (expiring, old, new)] == [{200}] * 3
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 61)
    assert [statuses(each) for each in (expiring, old, new)] == [{401}, {401}, {200}]


def test_rotation_ends_the_old_token_at_once_and_keeps_the_keys_drafts(blog):
    old = blog.as_role("author")
    draft = old.draft("articles", title="Mine")
    new = Api("demo", data(blog.post(f"api-keys/{old.key_id}/rotate"))["token"])
    assert statuses(old) == {401}
    data(new.patch(f"items/articles/{draft}", {"data": {"title": "Still mine"}}))


def test_revoking_ends_the_old_tokens_grace_too(api):
    created, old = key(api)
    data(api.post(f"api-keys/{created['id']}/rotate", {"graceSeconds": 600}))
    assert statuses(old) == {200}
    data(api.post(f"api-keys/{created['id']}/revoke"))
    assert statuses(old) == {401}


def test_a_key_that_expires_gets_none_that_outlives_it(api):
    lasting, _ = key(api)
    created, brief = key(api, expiresAt="2099-01-01T00:00:00Z")
    assert key(brief)[0]["expiresAt"] == created["expiresAt"]
    assert brief.post(f"api-keys/{lasting['id']}/rotate").status_code == 403
    assert (
        error(api.post("api-keys", {"name": "Old", "role": "admin", "expiresAt": "2020-01-01"}), 400)["path"]
        == "expiresAt"
    )


def test_another_sites_key_cannot_be_touched(api, new_site):
    created, _ = key(new_site("other"))
    assert {api.post(f"api-keys/{created['id']}/{verb}").status_code for verb in ("revoke", "rotate")} == {404}
