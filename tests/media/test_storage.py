import os
import random
from datetime import timedelta
from io import BytesIO, StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from caching.problems import Invalid
from cms.access.actors import Actor
from cms.actions import assets as actions
from cms.models import Site
from lumibase.settings.media import bucket_options
from media.cleanup import clean_up_media
from media.models import Asset, Leftover, Rendition
from media.storage import store
from tests.support.api import data, error
from tests.support.media import BLUE, RED, body, decoded, fetch, png, upload
from tests.support.s3 import BUCKET


def stored_files():
    return sorted(store().walk("_lumibase"))


def clean_up_after(**span):
    Leftover.objects.update(since=timezone.now() - timedelta(**span))
    Rendition.objects.update(created_at=timezone.now() - timedelta(**span))
    clean_up_media()


@pytest.fixture
def place(storage, tmp_path):
    """Puts a file in storage behind LumiBase's back."""

    def put(name, content):
        (tmp_path / "placed").write_bytes(content)
        storage.put(name, tmp_path / "placed", "application/octet-stream")

    return put


def test_a_large_file_comes_back_whole_and_in_parts(api, storage):
    content = random.Random(1).randbytes(9 << 20)
    asset = data(api.request("PUT", "files/upload/film.mp4", content), 201)
    assert body(fetch(api.visitor, asset)) == content
    part = fetch(api.visitor, asset, headers={"Range": "bytes=1000000-1999999"})
    assert body(part, 206) == content[1_000_000:2_000_000]
    head = api.visitor.request("HEAD", "media/film.mp4?site=demo")
    assert (head["Content-Length"], head["Content-Type"], body(head)) == (str(9 << 20), "video/mp4", b"")


def test_the_bucket_holds_the_fingerprint_too(api, bucket, settings):
    asset = upload(api, "a.txt", b"one")
    found = bucket.client.head_object(
        Bucket=BUCKET, Key=f"{settings.MEDIA_BUCKET['location']}/{Asset.objects.get().file}"
    )
    assert {name.lower(): value for name, value in found["Metadata"].items()} == {"contenthash": asset["version"]}


def test_a_bucket_that_refuses_gives_a_message_and_changes_nothing(api, bucket, settings, caplog):
    asset = upload(api, "a.txt", b"one")
    settings.MEDIA_BUCKET = bucket_options(bucket.url(settings.MEDIA_BUCKET["location"], secret="mistyped"))
    store.cache_clear()
    assert "storage failed" in error(api.post("media/a.txt", b"two"), 503)["message"]
    refused = fetch(api.visitor, asset)
    assert (refused.status_code, refused["Cache-Control"]) == (503, "no-store")
    assert Asset.objects.get().content_hash == asset["version"] and "mistyped" not in caplog.text


def test_storage_work_happens_outside_transactions(api, monkeypatch):
    put, inside = store().put, []
    monkeypatch.setattr(store(), "put", lambda *given: inside.append(connection.in_atomic_block) or put(*given))
    body(fetch(api, upload(api, "a.png", png()), "&width=9"))
    assert inside == [False, False]


def test_a_short_body_leaves_the_old_file_whole(api, settings):
    asset = upload(api, "a.txt", b"whole")
    with pytest.raises(Invalid, match="cut off"):
        actions.upload(Actor.system("demo"), "a.txt", BytesIO(b"ha"), size=4)
    assert body(fetch(api, asset)) == b"whole"
    assert len([path for path in settings.UPLOAD_DIR.rglob("*") if path.is_file()]) == 1


def test_superseded_files_and_their_renditions_go_after_a_while(api, storage):
    for key, colour in (("kept.png", RED), ("kept.png", BLUE), ("gone.png", RED)):
        body(fetch(api, upload(api, key, png(colour)), "&width=9"))
    assert api.delete("media/gone.png").status_code == 204
    clean_up_media()
    assert len(stored_files()) == 6
    clean_up_after(hours=25)
    assert len(stored_files()) == 2 and not Leftover.objects.exists()
    for query in ("", "&width=9"):
        assert decoded(api.visitor.get(f"media/kept.png?site=demo{query}"))(0, 0) == BLUE


def test_the_file_of_an_upload_that_never_committed_goes_too(api, settings):
    only_texts = [{"collection": "_media", "action": "create", "filter": {"contentType": "text/plain"}}]
    error(api.as_role("texts", only_texts).post("media/a.png", png()), 403)
    abandoned = settings.UPLOAD_DIR / "_incoming" / "killed"
    abandoned.write_bytes(b"half")
    os.utime(abandoned, (0, 0))
    assert len(stored_files()) == 1
    clean_up_after(hours=25)
    assert stored_files() == [] and not abandoned.exists()


def test_deleting_a_site_deletes_its_files(api, new_site):
    asset = upload(api, "a.txt", b"one")
    Site.objects.get().delete()
    new_site("demo")
    assert fetch(api.visitor, asset).status_code == 404
    clean_up_after(hours=25)
    assert stored_files() == []


def test_a_lost_rendition_is_made_again_and_a_lost_original_is_not_found(api, storage):
    asset = upload(api, "a.png", png())
    first = body(fetch(api, asset, "&width=9"))
    storage.delete(Rendition.objects.get().file)
    assert body(fetch(api, asset, "&width=9")) == first
    storage.delete(Asset.objects.get().file)
    assert [fetch(api, asset, query).status_code for query in ("", "&width=8")] == [404, 404]
    assert body(fetch(api, upload(api, "a.png", png()))) == png()


def adopt(*options):
    call_command("adoptmedia", "demo", *options, stdout=(said := StringIO()), stderr=said)
    return said.getvalue()


def test_adopting_fingerprints_a_copy_that_nobody_else_can_rewrite(api, place):
    place("demo/old/a.png", png(RED))
    place("demo/taken.txt", b"older")
    place("demo2/b.txt", b"another site's")
    upload(api, "taken.txt", b"newer")
    assert api.visitor.get("media/old/a.png?site=demo").status_code == 404
    assert "Adopted 1 files below demo/; 1 were known" in adopt()
    place("demo/old/a.png", png(BLUE))
    adopted, taken = data(api.get("media"))
    assert (adopted["key"], adopted["width"], body(fetch(api, taken))) == ("old/a.png", 60, b"newer")
    response = fetch(api.visitor, adopted)
    assert "immutable" in response["Cache-Control"] and body(response) == png(RED)


def test_a_file_without_a_fingerprint_is_served_as_it_is_now(api, place, storage):
    place("demo/a.png", png(RED))
    adopt("--no-fingerprint")
    [asset] = data(api.get("media"))
    assert asset["version"] is None and decoded(fetch(api.visitor, asset, "&width=9"))(0, 0) == RED
    place("demo/a.png", png(BLUE, 300, 200))
    assert body(fetch(api.visitor, asset)) == png(BLUE, 300, 200)
    assert decoded(fetch(api.visitor, asset, "&width=9"))(0, 0) == BLUE
    adopt()
    [pinned] = data(api.get("media"))
    assert (pinned["id"], pinned["width"]) == (asset["id"], 300) and pinned["version"]
    clean_up_after(hours=25)
    assert list(storage.walk("demo")) == ["a.png"]


def test_adopting_goes_on_past_a_bad_file_and_follows_no_link(api, settings, tmp_path):
    (folder := settings.UPLOAD_DIR / "demo").mkdir(parents=True)
    (folder / "bad.jpg").write_bytes(b"no image")
    (folder / "good.txt").write_bytes(b"text")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret.txt").write_bytes(b"secret")
    (folder / "link.txt").symlink_to(tmp_path / "outside" / "secret.txt")
    (folder / "linked").symlink_to(tmp_path / "outside")
    with pytest.raises(CommandError, match="1 could not be adopted"):
        adopt("--private")
    assert list(Asset.objects.values_list("key", "private")) == [("good.txt", True)]


@pytest.mark.parametrize(
    "url", ["https://bucket", "s3://", "s3://b?endpoint=host", "s3://b?colour=red", "s3://k:s/x@b"]
)
def test_a_malformed_storage_url_is_refused(url):
    with pytest.raises((ValueError, KeyError)):
        bucket_options(url)
