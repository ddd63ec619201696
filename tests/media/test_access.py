import time

import pytest

from media import links
from media.models import Asset
from tests.support.api import data, error
from tests.support.media import body, decoded, fetch, png, upload


def rule(action, **options):
    return {"collection": "_media", "action": action, **options}


def seen(response):
    return response.content, {name: value for name, value in response.items() if name.lower() != "x-request-id"}


def keys_in(response):
    return [asset["key"] for asset in data(response)]


def test_a_private_file_needs_a_key_that_may_read_it(api, new_site):
    asset = upload(api, "a.png", png(), "?private=true")
    unknown = api.visitor.get("media/b.png?site=demo")
    for caller in (api.visitor, api.as_role("pages", [{"collection": "_pages", "action": "read"}])):
        for query in ("", "&width=9", "&width=bad"):
            refused = fetch(caller, asset, query, {"If-None-Match": "*"})
            assert refused.status_code == 404 and seen(refused) == seen(unknown)
    assert fetch(new_site("other"), asset).status_code == 403
    for query in ("", "&width=9"):
        response = fetch(api.as_role("reader"), asset, query)
        assert (response.status_code, response["Cache-Control"]) == (200, "private, no-store")
        assert "Cache-Tag" not in response


def test_a_signed_url_opens_one_file_until_it_expires(api):
    asset, other = (upload(api, key, png(), "?private=true") for key in ("a.png", "b.png"))
    signed = data(api.post(f"assets/{asset['id']}/signed-url", {"expiresIn": 60}))
    response = fetch(api.visitor, signed, "&width=9")
    assert (decoded(response).width, response["Cache-Control"]) == (9, "private, no-store")
    for url in (
        signed["url"].replace("a.png", other["key"]),
        signed["url"].replace("expires=", "expires=1"),
        signed["url"] + "é",
        links.signed(Asset.objects.get(key="a.png"), int(time.time()) - 1),
    ):
        assert fetch(api.visitor, {"url": url}).status_code == 404


def test_sites_have_their_own_keys(api, new_site):
    other = new_site("other")
    own, theirs = upload(api, "a.txt", b"own"), upload(other, "a.txt", b"theirs")
    assert (body(fetch(api.visitor, own)), body(fetch(api.visitor, theirs))) == (b"own", b"theirs")
    for response in (api.get(f"assets/{theirs['id']}"), api.delete(f"assets/{theirs['id']}")):
        error(response, 404)


def test_an_author_changes_only_their_own_files(api):
    author = api.as_role("author")
    upload(api, "theirs.txt", b"one")
    upload(author, "own.txt", b"one")
    for key, statuses in (("theirs.txt", [403, 403, 403]), ("own.txt", [201, 200, 204])):
        path = f"media/{key}"
        responses = [author.post(path, b"two"), author.patch(path, {"alt": "x"}), author.delete(path)]
        assert [response.status_code for response in responses] == statuses
    error(api.visitor.post("media/new.txt", b"one"), 401)
    error(api.as_role("reader").post("media/new.txt", b"one"), 403)


def test_a_row_rule_confines_a_role_to_a_folder(api):
    folder = {"key": {"_starts_with": "press/"}}
    press = api.as_role("press", [rule(action, filter=folder) for action in ("read", "create", "delete")])
    hidden = upload(api, "Press/plan.txt", b"one", "?private=true")
    upload(press, "press/kit.txt", b"one", "?private=true")
    error(press.post("media/other/kit.txt", b"one"), 403)
    assert keys_in(press.get("media")) == ["press/kit.txt"]
    for response in (fetch(press, hidden), press.get(f"assets/{hidden['id']}"), press.delete("media/Press/plan.txt")):
        error(response, 404)


def test_field_rules_limit_what_is_read_searched_and_changed(api):
    asset = upload(api, "a.png", png(), "?private=true&alt=Merger")
    narrow = api.as_role("narrow", [rule("read", fields=["file"]), rule("update", fields=["focus"])])
    assert "alt" not in data(narrow.patch("media/a.png", {"focus": {"x": 0, "y": 1}}))
    assert keys_in(narrow.get("media?search=merger")) == [] and body(fetch(narrow, asset)) == png()
    assert error(narrow.patch("media/a.png", {"private": False}), 403)["path"] == "private"
    assert error(narrow.post("media/a.png", png()), 403)["path"] == "file"


@pytest.mark.parametrize("options", [{"filter": {"slug": {"_neq": "x"}}}, {"fields": ["title"]}])
def test_a_rule_on_everything_that_does_not_fit_media_grants_none(api, options):
    asset = upload(api, "a.txt", b"one", "?private=true")
    caller = api.as_role("partial", [{"collection": "*", "action": "read", **options}])
    assert keys_in(caller.get("media")) == [] and fetch(caller, asset).status_code == 404


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({"fields": ["title"]}, "fields"),
        ({"filter": {"size": 1}}, "filter.size"),
        ({"filter": {"key": {"_gt": "a"}}}, "filter.key._gt"),
        ({"filter": {"_or": [{"private": "yes"}]}}, "filter._or.0.private._eq"),
    ],
)
def test_a_media_rule_is_checked_when_it_is_saved(api, options, path):
    refused = api.post("roles", {"name": "odd", "permissions": [rule("read", **options)]})
    assert error(refused, 400)["path"] == f"permissions.0.{path}"


def test_the_list_pages_and_filters(api):
    for key in ("docs/a.txt", "docs/b.pdf", "c.txt"):
        upload(api, key, b"one")
    first = api.get("media?limit=2")
    assert (keys_in(first), first.json()["meta"]["total"]) == (["c.txt", "docs/b.pdf"], 3)
    assert keys_in(api.get(f"media?cursor={first.json()['meta']['nextCursor']}")) == ["docs/a.txt"]
    assert keys_in(api.get("media?prefix=docs/&type=text/")) == ["docs/a.txt"]
    assert keys_in(api.get("media?prefix=DOCS/")) == []
    assert keys_in(api.get("media?search=%25")) == []
    for query in ("limit=0", "cursor=x", "search=%00"):
        assert error(api.get(f"media?{query}"), 400)["path"] == query.partition("=")[0]


@pytest.mark.parametrize(
    "given", [{"focus": {"x": 2, "y": 0}}, {"focus": {"x": "nan", "y": 0}}, {"key": "b"}, {"alt": "\0"}, []]
)
def test_bad_details_are_refused(api, given):
    upload(api, "a.png", png())
    error(api.patch("media/a.png", given), 400)
