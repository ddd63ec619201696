import time
from base64 import b64decode, urlsafe_b64decode
from concurrent.futures import ThreadPoolExecutor

import pytest
import pyvips
from django.db import connections

from media import renditions, resizers
from media.images import engine
from media.models import Rendition
from media.storage import store
from tests.support.api import error
from tests.support.media import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    body,
    decoded,
    fetch,
    near,
    path_of,
    plain,
    png,
    quarters,
    upload,
)

FORMATS = ["jpeg", "png", "webp", "avif"]


@pytest.mark.parametrize(
    ("query", "size"),
    [
        ("width=60", (60, 40)),
        ("height=20", (30, 20)),
        ("width=40&height=40", (40, 40)),
        ("width=30&height=30&fit=contain", (30, 20)),
        ("width=30&height=30&fit=outside", (45, 30)),
        ("width=20&height=70&fit=fill", (20, 70)),
        ("width=4096", (120, 80)),
        ("width=1000&height=1000", (80, 80)),
        ("width=1000&height=500&fit=fill", (120, 60)),
        ("width=1&height=4096", (1, 80)),
        ("format=webp", (120, 80)),
    ],
)
def test_sizes_are_as_asked_but_never_enlarged(api, query, size):
    image = decoded(fetch(api.visitor, upload(api, "a.png", quarters().pngsave_buffer()), f"&{query}"))
    assert (image.width, image.height) == size


def turned(upright, orientation):
    """The pixels as a camera with that orientation would store them."""
    mirrored = upright.fliphor()
    stored = [upright, mirrored, upright.rot180(), mirrored.rot180(), mirrored.rot270(), upright.rot270()]
    image = [*stored, mirrored.rot90(), upright.rot90()][orientation - 1].copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return image.jpegsave_buffer(Q=95)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_upright_with_the_focus_on_the_same_subject(api, orientation):
    asset = upload(api, "a.jpg", turned(quarters(), orientation))
    assert (asset["width"], asset["height"]) == (120, 80)
    for name in FORMATS:
        response = fetch(api.visitor, asset, f"&width=60&format={name}")
        image = decoded(response).autorot()
        assert (response["Content-Type"], image.width, image.height) == (f"image/{name}", 60, 40)
        assert all(map(near, [image(8, 8), image(52, 8), image(8, 32), image(52, 32)], [RED, GREEN, BLUE, WHITE]))
    for query, colour in (("width=20&height=80&focus=0.9,0.1", GREEN), ("width=120&height=10&focus=0.1,0.9", BLUE)):
        assert near(decoded(fetch(api.visitor, asset, f"&{query}"))(4, 4), colour)


@pytest.mark.parametrize("profile", ["cmyk", "p3"])
@pytest.mark.parametrize("name", FORMATS)
def test_colours_come_out_in_srgb(api, profile, name):
    colour = [200, 70, 50]
    original = plain(colour).icc_transform(profile, input_profile="srgb")
    assert not near(original(0, 0), colour, 10)
    image = decoded(fetch(api.visitor, upload(api, "a.jpg", original.jpegsave_buffer(Q=98)), f"&format={name}"))
    assert image.interpretation == "srgb" and near(image(5, 5), colour, 8)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("space", ["srgb", "rgb16", "b-w", "grey16"])
def test_transparency_is_kept_or_becomes_white(api, space, name):
    clear = plain([0, 0, 0]).bandjoin(0).colourspace(space).pngsave_buffer()
    pixel = decoded(fetch(api.visitor, upload(api, "a.png", clear), f"&width=30&format={name}"))(5, 5)
    assert min(pixel) > 250 if name == "jpeg" else len(pixel) in (2, 4) and pixel[-1] < 3


@pytest.mark.parametrize("source", ["gif", "webp"])
@pytest.mark.parametrize("name", ["", "gif", "webp"])
def test_animation_keeps_its_frames_and_timing(api, source, name):
    film = plain(RED).pagejoin([plain(GREEN), plain(BLUE)]).copy()
    film.set_type(pyvips.GValue.array_int_type, "delay", [100, 250, 50])
    film.set_type(pyvips.GValue.gint_type, "loop", 3)
    asset = upload(api, f"a.{source}", film.write_to_buffer(f".{source}"))
    image = decoded(fetch(api.visitor, asset, f"&width=21&height=21&format={name}"), n=-1)
    assert (image.width, image.get_page_height(), image.get("delay"), image.get("loop")) == (21, 21, [100, 250, 50], 3)
    assert all(near(frame(9, 9), colour) for frame, colour in zip(image.pagesplit(), (RED, GREEN, BLUE), strict=True))
    assert decoded(fetch(api.visitor, asset, "&format=jpeg")).height == asset["height"] == 40


def test_an_svg_passes_through(api):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" width="100%" viewBox="-5e-06 0 30 2e1"/>'
    asset = upload(api, "a.svg", drawing)
    assert (asset["width"], asset["height"]) == (30, 20)
    assert body(fetch(api.visitor, asset, "&width=10&format=png")) == drawing


def test_the_placeholder_is_a_tiny_likeness(api):
    placeholder = upload(api, "a.jpg", turned(quarters(1200, 800), 6))["placeholder"]
    image = pyvips.Image.new_from_buffer(b64decode(placeholder.removeprefix("data:image/webp;base64,")), "")
    assert len(placeholder) < 400 and (image.width, image.height) == (16, 11) and near(image(1, 1), RED, 70)


def test_every_public_sample_comes_out_like_its_original(api, shared_data):
    for path in sorted((shared_data / "images").iterdir()):
        asset = upload(api, path.name, path.read_bytes())
        if path.suffix == ".svg":
            continue
        expected = pyvips.Image.thumbnail(str(path), 64, height=4096, output_profile="srgb").copy_memory()
        for name in FORMATS:
            image = decoded(fetch(api, asset, f"&width=64&format={name}&quality=95"))
            seen = [each.flatten(background=255) if each.hasalpha() else each for each in (image, expected)]
            assert (seen[0] - seen[1]).abs().avg() < 9, (path.name, name)


@pytest.mark.parametrize(
    "query",
    [
        "width=0",
        "width=4097",
        "height=-1",
        "width=²",
        "fit=zoom",
        "format=bmp",
        "quality=101",
        "focus=2,0",
        "focus=nan,0",
    ],
)
def test_a_bad_parameter_is_named(api, query):
    assert error(fetch(api.visitor, upload(api, "a.png", png()), f"&{query}"), 400)["path"] == query.partition("=")[0]


def test_only_images_are_transformed(api):
    assert "application/pdf" in error(fetch(api, upload(api, "a.pdf", b"%PDF-1.4"), "&width=9"), 400)["message"]


def test_concurrent_requests_and_equal_urls_make_one_rendition(api, monkeypatch):
    asset, render, made = upload(api, "a.png", png(width=900, height=600)), engine.render, []
    # It takes longer than its lease.
    monkeypatch.setattr(renditions, "_LEASE_SECONDS", 1.5)
    monkeypatch.setattr(engine, "render", lambda *given: made.append(given) or time.sleep(2) or render(*given))

    def get(query):
        try:
            return body(fetch(api.visitor, asset, query))
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        images = set(pool.map(get, ["&width=600", "&height=400&focus=0,0", "&width=600&format=png&utm=1"] * 4))
    assert len(images) == len(made) == 1


def test_a_stored_rendition_costs_two_queries(api, django_assert_num_queries):
    asset = upload(api, "a.png", png())
    body(fetch(api.visitor, asset, "&width=9"))
    with django_assert_num_queries(2):
        body(fetch(api.visitor, asset, "&width=9"))


@pytest.mark.parametrize(("limit", "value"), [("RENDITIONS_PER_ASSET", 2), ("RENDITION_BYTES_PER_ASSET", 350)])
def test_the_quota_bounds_the_disk_and_still_serves(api, settings, limit, value):
    setattr(settings, limit, value)
    asset = upload(api, "a.png", png())
    assert [decoded(fetch(api.visitor, asset, f"&width={n}")).width for n in range(10, 16)] == list(range(10, 16))
    assert Rendition.objects.count() == len(list(store().walk("_lumibase/demo/renditions"))) <= 3


def test_only_new_renditions_of_visitors_are_rate_limited(api, settings):
    settings.RENDITION_RATE_LIMIT = 2
    asset = upload(api, "a.png", png())
    responses = [fetch(api.visitor, asset, f"&width={n}") for n in (10, 11, 12, 10, "")]
    assert [response.status_code for response in responses] == [200, 200, 429, 200, 200]
    assert responses[2]["Cache-Control"] == "no-store" and int(responses[2]["Retry-After"]) > 0
    assert decoded(fetch(api, asset, "&width=12")).width == 12


def test_imgproxy_gets_a_signed_url_whose_source_never_changes(api, settings):
    settings.IMAGE_RESIZER, settings.IMGPROXY_URL = "imgproxy", "https://images.example"
    settings.IMGPROXY_KEY, settings.IMGPROXY_SALT = b"secret", b"hello"
    # The example in imgproxy's manual.
    example = "/rs:fill:300:400:0/g:sm/aHR0cDovL2V4YW1w/bGUuY29tL2ltYWdl/cy9jdXJpb3NpdHku/anBn.png"
    assert resizers.imgproxy_signature(example) == "oKfUtW34Dvo2BGQehJFR4Nr0_rIjOtdtzJ3QFsUcXH8"

    location = fetch(api.visitor, upload(api, "a.png", png()), "&width=20&height=20&focus=0.2,1&format=jpg")["Location"]
    signature, _, path = location.removeprefix("https://images.example/").partition("/")
    options, _, source = path.rpartition("/")
    assert (signature, options) == (resizers.imgproxy_signature(f"/{path}"), "rs:fill:20:20:0/g:fp:0.200:1.000/q:82")
    source = path_of(urlsafe_b64decode(source.removesuffix(".jpg") + "==").decode())
    assert body(api.visitor.get(source)) == png()
    upload(api, "a.png", png(BLUE))
    assert api.visitor.get(source).status_code == 404


def test_cloudflare_gets_only_what_it_may_see_and_can_make(api, settings):
    settings.IMAGE_RESIZER = "cloudflare"
    asset = upload(api, "a.png", png())
    assert fetch(api.visitor, asset, "&width=30&format=avif")["Location"] == (
        f"{settings.PUBLIC_URL}/cdn-cgi/image/width=30,height=20,fit=cover,gravity=0.500x0.500,format=avif,quality=55,"
        f"metadata=none/{asset['url']}&exact=true"
    )
    assert decoded(fetch(api.visitor, asset, "&width=30&format=png")).width == 30
    assert decoded(fetch(api, upload(api, "b.png", png(), "?private=true"), "&width=30&format=webp")).width == 30


@pytest.mark.parametrize(
    ("query", "corners"),
    [("width=120&height=20&focus=0,1", [BLUE, WHITE]), ("width=30&height=80&focus=1,0", [GREEN, WHITE])],
)
def test_every_frame_is_cropped_around_the_focus(api, query, corners):
    film = quarters().pagejoin([quarters().invert()]).gifsave_buffer()
    first, second = decoded(fetch(api, upload(api, "a.gif", film), f"&{query}"), n=-1).pagesplit()
    for frame in (first, second.invert()):
        assert all(map(near, [frame(0, 0), frame(frame.width - 1, frame.height - 1)], corners))
