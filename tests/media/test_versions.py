from hashlib import sha256
from io import BytesIO
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from caching.edge import url_index
from cms.access.actors import Actor
from cms.actions import assets as actions
from media import renditions
from media.models import Asset, Rendition
from media.serving import responses
from tests.support.api import data, error
from tests.support.media import BLUE, GREEN, RED, body, decoded, fetch, path_of, png, upload

IMMUTABLE = "public, max-age=31536000, immutable"
REVALIDATE = "public, max-age=0, must-revalidate"


def test_an_upload_is_served_under_its_pinned_url(api):
    asset = upload(api, "docs/prix d’été #1?.txt", b"hello")
    assert (asset["size"], asset["contentType"]) == (5, "text/plain")
    assert asset["version"] == asset["contentHash"] == sha256(b"hello").hexdigest()[:32]
    response = fetch(api.visitor, asset)
    assert body(response) == b"hello"
    assert response["ETag"] == f'W/"{asset["version"]}"'
    assert response["Cache-Tag"] == f"deliver:demo,items:demo:_media,item:demo:_media:{asset['id']}"
    assert "Vary" not in response and not response.cookies


@pytest.mark.parametrize(
    ("pin", "fingerprint", "transform", "resizer"),
    list(product(["matching", "stale", "empty", "none"], [True, False], [False, True], ["", "cloudflare", "imgproxy"])),
)
def test_only_a_matching_pin_is_immutable(api, settings, pin, fingerprint, transform, resizer):
    settings.IMAGE_RESIZER, settings.IMGPROXY_URL = resizer, "https://images.example"
    stale, asset = upload(api, "a.png", png(BLUE)), upload(api, "a.png", png(RED))
    if not fingerprint:
        Asset.objects.update(content_hash="")
    url = "media/a.png?site=demo" + ("&width=30&format=webp" if transform else "")
    url += {"matching": f"&v={asset['version']}", "stale": f"&v={stale['version']}", "empty": "&v=", "none": ""}[pin]

    response = api.visitor.get(url)

    assert response["Cache-Control"] == (IMMUTABLE if pin == "matching" and fingerprint else REVALIDATE)
    assert response.get("X-Lumi-Media-Version") == (asset["version"] if fingerprint else None)
    assert f"item:demo:_media:{asset['id']}" in response["Cache-Tag"]
    if transform and resizer and fingerprint:
        assert response.status_code == 302
        return
    assert decoded(response).width == (30 if transform else 60)
    assert ("ETag" in response) == fingerprint
    again = api.visitor.get(url, {"If-None-Match": response.get("ETag", f'W/"{asset["version"]}"')})
    assert again.status_code == (304 if fingerprint else 200)
    assert (again["Cache-Control"], again["Cache-Tag"]) == (response["Cache-Control"], response["Cache-Tag"])


CONTENTS = [png(colour, 40, 20) for colour in (RED, GREEN, BLUE)]
STEPS = st.one_of(
    st.tuples(st.just("upload"), st.sampled_from(CONTENTS)),
    st.tuples(st.just("race"), st.sampled_from(CONTENTS)),
    st.tuples(st.just("edit"), st.sampled_from([{"private": True}, {"private": False}, {"focus": {"x": 0, "y": 1}}])),
    st.tuples(st.sampled_from(["delete", "lose renditions", "lose fingerprint"]), st.none()),
)


def test_no_url_is_ever_immutable_with_two_contents(api, monkeypatch):
    promised, racing = {}, []
    respond = responses.for_asset

    def overwrite_after_the_lookup(*arguments):
        if racing:
            actions.upload(Actor.system("demo"), "a.png", BytesIO(racing.pop()))
        return respond(*arguments)

    monkeypatch.setattr(responses, "for_asset", overwrite_after_the_lookup)
    pins = ["", *(upload(api, "a.png", content)["version"] for content in CONTENTS)]
    urls = [f"media/a.png?site=demo&v={pin}{query}" for pin in pins for query in ("", "&width=9&height=9")]

    @settings(max_examples=12, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.tuples(STEPS, st.permutations(urls)), min_size=2, max_size=6))
    def run(steps):
        for (step, value), order in steps:
            {
                "upload": lambda content: upload(api, "a.png", content),
                "race": racing.append,
                "edit": lambda details: api.patch("media/a.png", details),
                "delete": lambda _: api.delete("media/a.png"),
                "lose renditions": lambda _: Rendition.objects.all().delete(),
                "lose fingerprint": lambda _: Asset.objects.update(content_hash=""),
            }[step](value)
            for url in order:
                if "immutable" in (response := api.visitor.get(url))["Cache-Control"]:
                    assert promised.setdefault(url, content := body(response)) == content

    run()
    assert len(promised) == 6


@pytest.mark.parametrize("query", ["", "&width=10"])
def test_an_overwrite_during_a_read_never_puts_new_bytes_under_the_old_pin(api, monkeypatch, query):
    old, respond = upload(api, "a.png", png(RED)), responses.for_asset

    def overwrite_after_the_lookup(*arguments):
        upload(api, "a.png", png(BLUE))
        return respond(*arguments)

    monkeypatch.setattr(responses, "for_asset", overwrite_after_the_lookup)
    monkeypatch.setattr(responses, "SLOW_SECONDS", 600)
    response = fetch(api.visitor, old, query)
    assert (response["Cache-Control"], decoded(response)(1, 1)) == (IMMUTABLE, RED)
    response = fetch(api.visitor, old, query)
    assert (response["Cache-Control"], decoded(response)(1, 1)) == (REVALIDATE, BLUE)


def test_a_slow_rendition_of_a_file_that_went_private_meanwhile_is_not_stored(api, monkeypatch):
    asset, make = upload(api, "a.png", png()), renditions.make
    monkeypatch.setattr(responses, "SLOW_SECONDS", 0)
    assert fetch(api.visitor, asset, "&width=8")["Cache-Control"] == IMMUTABLE
    monkeypatch.setattr(renditions, "make", lambda *given: Asset.objects.update(private=True) and make(*given))
    assert fetch(api.visitor, asset, "&width=9")["Cache-Control"] == "no-store"


def test_the_url_that_a_purge_would_name_is_the_one_delivered(api, monkeypatch):
    remembered = []
    monkeypatch.setattr(url_index, "remember", lambda site, url, *_: remembered.append(url))
    body(fetch(api.visitor, asset := upload(api, "photo (1), é.png", png()), "&width=9"))
    assert remembered == [path_of(asset["url"]) + "&width=9"]


def test_an_overwrite_keeps_the_id_and_the_details(api):
    old = upload(api, "a.txt", b"one", "?private=true&alt=First")
    new = data(api.request("PUT", "files/upload/a.txt", b"two"), 201)
    assert (new["id"], new["alt"], new["private"]) == (old["id"], "First", True)
    assert body(fetch(api, old, headers={"If-None-Match": f'W/"{old["version"]}"'})) == b"two"
    assert error(api.post("media/a.txt", b"three", {"If-None-Match": "*"}), 409)["path"] == "key"
    assert upload(api, "a.txt", b"four", "?private=false")["private"] is False


def test_a_site_from_a_header_is_kept_from_shared_caches(api):
    asset = upload(api, "a.txt", b"one")
    for pin in (asset["version"], ""):
        response = api.visitor.get(f"media/a.txt?v={pin}", {"X-Lumi-Site": "demo"})
        assert response["Cache-Control"].startswith("private,") and "Cache-Tag" not in response
    assert error(api.visitor.get("media/a.txt"), 400)["path"] == "site"


@pytest.mark.parametrize(
    ("asked", "status", "content", "content_range"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-99", 206, b"89", "bytes 8-9/10"),
        ("bytes=-99", 206, b"0123456789", "bytes 0-9/10"),
        ("bytes=10-", 416, None, "bytes */10"),
        ("bytes=-0", 416, None, "bytes */10"),
        *((odd, 200, b"0123456789", None) for odd in ("bytes=5-2", "bytes=0-1,4-5", "bytes=-", "lines=1-2")),
    ],
)
def test_ranges(api, asked, status, content, content_range):
    response = fetch(api.visitor, upload(api, "a.bin", b"0123456789"), headers={"Range": asked})
    assert (response.status_code, response.get("Content-Range")) == (status, content_range)
    if content:
        assert (body(response, status), response["Content-Length"]) == (content, str(len(content)))


def test_a_resumed_rendition_starts_over_since_it_may_have_been_made_again(api):
    asset = upload(api, "a.png", png())
    whole = fetch(api, asset, "&width=20")
    assert body(fetch(api, asset, "&width=20", {"Range": "bytes=5-"}), 206) == body(whole)[5:]
    assert body(fetch(api, asset, "&width=20", {"Range": "bytes=5-", "If-Range": whole["ETag"]})) == body(whole)


def test_a_resumed_download_starts_over_if_the_file_changed(api):
    old = upload(api, "a.bin", b"0123456789")
    resume = {"Range": "bytes=5-", "If-Range": fetch(api, old)["ETag"]}
    assert body(fetch(api, old, headers=resume), 206) == b"56789"
    upload(api, "a.bin", b"abcdefghij")
    assert body(fetch(api, old, headers=resume)) == b"abcdefghij"
