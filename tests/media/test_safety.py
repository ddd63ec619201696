import random
import zlib
from urllib.parse import quote

import pytest
import pyvips

from media.models import Asset
from tests.support.api import data, error
from tests.support.media import body, decoded, fetch, plain, png, quarters, upload

XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="48,51.4937N">'
    b"<exif:GPSLongitude>2,17.6681E</exif:GPSLongitude></rdf:Description></rdf:RDF></x:xmpmeta>"
)
SECONDS = 294_817


def located(suffix):
    image = quarters().copy()
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd3-GPSLatitude", f"48/1 51/1 {SECONDS}/10000")
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-Copyright", "The bakery")
    image.set_type(pyvips.GValue.blob_type, "xmp-data", XMP)
    return image.write_to_buffer(suffix)


def metadata(content):
    image = pyvips.Image.new_from_buffer(content, "", fail_on="error")
    return repr({name: image.get(name) for name in image.get_fields() if name.startswith(("exif-ifd", "xmp"))})


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif"])
def test_location_is_erased_and_the_rest_kept(api, suffix):
    original = located(suffix)
    assert all(part in metadata(original) for part in (str(SECONDS), "51.4937", "17.6681"))
    asset = upload(api, f"a{suffix}", original)
    for query in ("&width=50", ""):
        served = body(fetch(api.visitor, asset, query))
        assert not any(part in metadata(served) for part in (str(SECONDS), "51.4937", "17.6681"))
        assert SECONDS.to_bytes(4, "little") not in served and SECONDS.to_bytes(4, "big") not in served
    assert "The bakery" in metadata(served)
    assert (decoded(fetch(api, asset)) - pyvips.Image.new_from_buffer(original, "")).abs().max() == 0
    assert (
        upload(api, f"again{suffix}", served)["version"] == asset["version"] != upload(api, "b.png", png())["version"]
    )


def test_packed_png_metadata_is_erased(api):
    chunk = b"zTXtRaw profile type exif\0\0" + (packed := zlib.compress(b"\nexif\n4\n0a0b0c0d"))
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    served = body(fetch(api, upload(api, "a.png", png()[:33] + framed + png()[33:])))
    assert packed not in served and pyvips.Image.new_from_buffer(served, "", fail_on="warning").avg() == 85


def test_location_can_be_kept(api, settings):
    settings.MEDIA_KEEP_LOCATION = True
    assert body(fetch(api, upload(api, "a.jpg", original := located(".jpg")))) == original


@pytest.mark.parametrize(
    "key", ["../other/a", "a/../../b", "/etc/a", "a//b", "a/", "a/./b", "a\\b", "a\nb", "a\0b", "é" * 251]
)
def test_a_key_cannot_name_anything_but_itself(api, key):
    assert api.post(f"media/{quote(key)}", b"text").status_code in (400, 404)
    assert api.visitor.get(f"media/{quote(key)}?site=demo").status_code == 404
    assert not Asset.objects.exists()


def test_keys_are_normalised_and_may_nest_under_each_other(api):
    first = upload(api, "cafe\u0301", b"one")
    upload(api, "café/menu", b"two")
    assert (first["key"], body(api.visitor.get("media/caf%C3%A9?site=demo"))) == ("café", b"one")


@pytest.mark.parametrize(
    ("key", "declared"),
    [("a.svg", ""), ("a.html", "image/png"), ("a", "text/html"), ("a.xml", ""), ("a", "video/x+xml"), ("a", "x/y\tz")],
)
def test_documents_are_sandboxed(api, key, declared):
    response = fetch(api.visitor, upload(api, key, b"<script>alert(1)</script>", content_type=declared))
    assert response["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert response["X-Content-Type-Options"] == "nosniff"


def test_limits_of_bytes_and_pixels_are_stated(api, settings):
    settings.MEDIA_MAX_BYTES, settings.MEDIA_MAX_PIXELS = 1 << 20, 1_000_000
    assert "limit of 1 MiB" in error(api.post("media/a.bin", bytes((1 << 20) + 1)), 413)["message"]
    assert "1,001 × 1,000" in error(api.post("media/a.bin", png(width=1001, height=1000)), 413)["message"]
    film = plain(width=800, height=800).pagejoin([plain([0, 0, 9], 800, 800)]).gifsave_buffer()
    assert "2 frames" in error(api.post("media/a.gif", film), 413)["message"]
    assert data(api.get("media")) == []


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif", ".gif"])
def test_a_damaged_image_gets_a_message_and_never_a_crash(api, suffix):
    chance, whole = random.Random(7), located(suffix)
    old = upload(api, f"a{suffix}", whole)
    for broken in (whole[: len(whole) * 9 // 10], whole[:20], b"no image", b""):
        message = error(api.post(f"media/a{suffix}", broken), 400)["message"]
        assert ("damaged" in message or "empty" in message) and "/uploads" not in message
    assert fetch(api, old)["X-Lumi-Media-Version"] == old["version"]
    for _ in range(12):
        mangled = bytearray(whole)
        mangled[chance.randrange(min(400, len(whole)))] = chance.randrange(256)
        assert api.post(f"media/a{suffix}", bytes(mangled)).status_code in (201, 400, 413)
        assert api.get(f"media/a{suffix}?width=9").status_code in (200, 400)


def test_a_form_is_not_stored_as_a_file(api):
    assert "own bytes" in error(api.post("media/a", b"--x", {"Content-Type": "multipart/form-data"}), 400)["message"]


@pytest.mark.parametrize("start", [b"GIFT", b"BMW"])
def test_a_text_that_begins_like_an_image_is_stored_as_it_is(api, start):
    text = start + b' ideas, car:GPSUnit="fitted"'
    assert body(fetch(api, upload(api, "a.txt", text))) == text
