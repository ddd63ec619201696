import pytest

from caching.models import Change
from media.models import Asset
from tests.support.api import data, error, layer
from tests.support.media import BLUE, fetch, png, upload


@pytest.fixture
def photo(api):
    """Shown by the post `with`, through its author and in its text. The post `without` has another."""
    asset, other = upload(api, "a.png", png(), "?alt=Before"), upload(api, "b.png", png())
    api.collection("authors", photo="media")
    api.collection("posts", slug="slug", text="richtext", author={"type": "relation", "collection": "authors"})
    for slug, shown in (("with", asset), ("without", other)):
        author = api.publish("authors", photo=shown["id"])
        api.publish("posts", slug=slug, author=author, text=f'<p><a href="asset:{shown["id"]}">A</a></p>')
        for _ in range(2):
            post(api.visitor, slug)
    return asset


def post(api, slug="with"):
    return api.deliver("items", f"posts/{slug}?fields=text,author.*")


def test_a_media_field_delivers_all_that_a_page_needs(api, photo):
    delivered = data(post(api.visitor))
    assert delivered["author"]["photo"] == {
        **{name: photo[name] for name in ("id", "url", "version", "placeholder", "size")},
        "key": "a.png",
        "contentType": "image/png",
        "width": 60,
        "height": 40,
        "alt": "Before",
        "focus": None,
        "private": False,
    }
    assert f"v={photo['version']}" in delivered["text"]


WRITES = {
    "replace": (lambda api: upload(api, "a.png", png(BLUE, 70)), {"width": 70}),
    "alt": (lambda api: api.patch("media/a.png", {"alt": "After"}), {"alt": "After"}),
    "focus": (lambda api: api.patch("media/a.png", {"focus": {"x": 0.2, "y": 1}}), {"focus": {"x": 0.2, "y": 1}}),
    "orm": (lambda api: Asset.objects.filter(key="a.png").update(alt="After"), {"alt": "After"}),
    "private": (lambda api: api.patch("media/a.png", {"private": True}), None),
    "delete": (lambda api: api.delete("media/a.png?confirm=true"), None),
}


@pytest.mark.parametrize("name", WRITES)
def test_a_change_refreshes_exactly_what_embeds_the_file_and_purges_it(api, photo, name):
    write, expected = WRITES[name]
    carried = fetch(api.visitor, photo)["Cache-Tag"].split(",")
    assert layer(post(api.visitor)) == "process"
    write(api)
    shown = data(post(api.visitor))["author"]["photo"]
    assert shown.items() >= expected.items() if expected else shown is None
    assert (photo["version"] in post(api.visitor).content.decode()) == (name in ("alt", "focus", "orm"))
    assert layer(post(api.visitor, "without")) == "process"
    change = Change.objects.latest("version")
    assert set(carried) & set(change.tags) == {f"item:demo:_media:{photo['id']}"}
    kind = "media.deleted" if name == "delete" else "media.updated"
    assert change.events == [{"type": kind, "collection": "_media", "id": photo["id"], "slug": "a.png"}]


def test_the_same_bytes_and_details_evict_nothing(api, photo):
    changes = Change.objects.count()
    upload(api, "a.png", png())
    api.patch("media/a.png", {"alt": "Before"})
    assert Change.objects.count() == changes and layer(post(api.visitor)) == "process"


def test_a_private_file_is_delivered_to_keys_only_and_unsigned(api, photo):
    api.patch("media/a.png", {"private": True})
    assert data(post(api))["author"]["photo"]["url"] == photo["url"]
    assert b"a.png" not in post(api.visitor).content
    api.patch("media/a.png", {"private": False})
    assert data(post(api.visitor))["author"]["photo"]["id"] == photo["id"]


def test_deleting_a_file_in_use_says_where(api, photo):
    uses = data(api.get(f"assets/{photo['id']}/usage"))
    assert sorted((use["collection"], use["field"]) for use in uses) == [("authors", "photo"), ("posts", "text")]
    assert "is used in" in error(api.delete("media/a.png"), 409)["message"]
    assert fetch(api.visitor, photo).status_code == 200
