"""Images made on the spot, and short ways to upload and fetch them."""

from urllib.parse import quote, urlsplit

import pyvips

from tests.support.api import data

RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]


def plain(colour=RED, width=60, height=40):
    return (pyvips.Image.black(width, height) + colour).cast("uchar").copy(interpretation="srgb")


def quarters(width=120, height=80):
    """Red and green above, blue and white below."""
    return pyvips.Image.arrayjoin(
        [plain(each, width // 2, height // 2) for each in (RED, GREEN, BLUE, WHITE)], across=2
    )


def png(colour=RED, width=60, height=40):
    return plain(colour, width, height).pngsave_buffer()


def upload(api, key, content, query="", content_type="application/octet-stream"):
    return data(api.post(f"media/{quote(key)}{query}", content, {"Content-Type": content_type}), 201)


def path_of(url):
    return "{0.path}?{0.query}".format(urlsplit(url))


def fetch(api, asset, query="", headers=None):
    return api.get(path_of(asset["url"]) + query, headers)


def body(response, status=200):
    content = response.getvalue() if hasattr(response, "getvalue") else response.content
    assert response.status_code == status, content[:300]
    return content


def decoded(response, **options):
    return pyvips.Image.new_from_buffer(body(response), "", **options).copy_memory()


def near(pixel, colour, tolerance=24):
    return all(abs(got - wanted) <= tolerance for got, wanted in zip(pixel[:3], colour, strict=True))
