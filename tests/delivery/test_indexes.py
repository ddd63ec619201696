from xml.etree import ElementTree

import pytest

from delivery import sitemap
from tests.support.api import data, layer

NS = {"": "http://www.sitemaps.org/schemas/sitemap/0.9", "xhtml": "http://www.w3.org/1999/xhtml"}


@pytest.fixture
def site(blog):
    data(blog.patch("site", {"name": "Crumb", "frontendUrl": "https://example.com"}))
    data(blog.patch("collections/articles", {"urlPattern": "/blog/{slug}"}))
    blog.collection("secrets", public=False, options={"urlPattern": "/secrets/{id}"}, title="string")
    blog.publish("secrets", title="Secret")
    blog.publish_page("about", title="About us")
    blog.draft("articles", title="Secret draft", slug="secret")
    blog.article = blog.publish("articles", title="Rye", slug="rye")
    return blog


def locations(response):
    assert response.status_code == 200, response.content
    return [each.text for each in ElementTree.fromstring(response.content).iterfind("*/loc", NS)]


def test_the_sitemap_names_the_frontends_addresses(site):
    site.publish("articles", title="No slug, so no address")
    site.publish("articles", title="Baguette", slug="pain/blé")
    expected = ["https://example.com/about", "https://example.com/blog/rye", "https://example.com/blog/pain/bl%C3%A9"]
    assert locations(site.visitor.deliver("sitemap.xml")) == expected


def test_without_a_frontend_every_link_still_opens(site):
    data(site.patch("site", {"frontendUrl": ""}))
    listed = [line.partition("](")[2][:-1] for line in site.deliver("llms.txt").text.splitlines() if "](" in line]
    urls = locations(site.deliver("sitemap.xml")) + listed
    assert [site.visitor.get("/" + url.split("/", 3)[3]).status_code for url in urls] == [200] * 7


@pytest.mark.parametrize("kind", ["sitemap.xml", "llms.txt"])
def test_nothing_private_shows_even_with_a_key(site, kind):
    public = site.visitor.deliver(kind)
    assert "secret" not in (public.text + public.headers["Cache-Tag"]).lower()
    assert site.deliver(kind).content == public.content


def test_translations_name_each_other(site):
    data(site.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    localized = {"title": {"type": "string", "localized": True}, "slug": {"type": "slug", "localized": True}}
    site.collection("guides", options={"urlPattern": "/{locale}/{slug}?a=1&b=2"}, **localized)
    site.publish("guides", title={"en": "Bread", "de": "Brot"}, slug={"en": "bread", "de": "brot"})
    both = {"en": "https://example.com/en/bread?a=1&b=2", "de": "https://example.com/de/brot?a=1&b=2"}
    response = site.visitor.deliver("sitemap.xml")
    assert locations(response)[2:] == list(both.values())
    for url in ElementTree.fromstring(response.content)[2:]:
        assert {link.get("hreflang"): link.get("href") for link in url.iterfind("xhtml:link", NS)} == both
    assert f"- [Brot]({both['de']})" in site.visitor.deliver("llms.txt", "?locale=de").text


@pytest.mark.parametrize(("limit", "value"), [("MAX_URLS", 5), ("MAX_BYTES", 300)])
def test_a_large_site_gets_an_index_whose_parts_cover_everything_once(site, monkeypatch, limit, value):
    for n in range(4):
        site.publish("articles", title="More", slug=f"more-{n}")
    whole = locations(site.deliver("sitemap.xml"))
    monkeypatch.setattr(sitemap, limit, value)
    monkeypatch.setattr(sitemap, "PART_SIZE", 2)
    parts = [url.partition("?")[2] for url in locations(site.visitor.deliver("sitemap.xml"))]
    assert parts == ["part=_pages-1", "part=articles-1", "part=articles-2", "part=articles-3"]
    for missing in ("articles-4", "secrets-1", "authors-1", "articles-0", "", "%00-1"):
        assert site.visitor.deliver("sitemap.xml", f"?part={missing}").status_code == 404
    assert [url for part in parts for url in locations(site.visitor.deliver("sitemap.xml", f"?{part}"))] == whole


def test_llms_txt_keeps_titles_as_text(site):
    site.collection("notes", title="string", summary="text")
    site.publish("notes", title="x](https://example.org)\n# Heading", summary="<b>Two\nlines</b>")
    text = site.visitor.deliver("llms.txt").text
    assert text.startswith("# Crumb\n\n> ") and "\n- [About us](https://example.com/about)\n" in text
    assert "- [x\\](https://example.org) # Heading](http" in text and "): \\<b\\>Two lines\\</b\\>\n" in text


@pytest.mark.parametrize(
    ("change", "evicted"),
    [
        (lambda api: api.draft("articles", title="Draft"), []),
        (lambda api: api.publish("secrets", title="Another"), []),
        (lambda api: api.publish("authors", name="Ada"), ["llms.txt"]),
        (lambda api: api.publish("articles", api.article, body="Text"), ["sitemap.xml"]),
        (lambda api: api.publish("articles", api.article, slug="spelt"), ["llms.txt", "sitemap.xml"]),
        (lambda api: api.post(f"items/articles/{api.article}/unpublish"), ["llms.txt", "sitemap.xml"]),
        (lambda api: api.patch("collections/secrets", {"public": True}), ["llms.txt", "sitemap.xml"]),
        (lambda api: api.patch("site", {"frontendUrl": "https://example.org"}), ["llms.txt", "sitemap.xml"]),
    ],
)
def test_only_what_shows_in_them_evicts_them(site, change, evicted):
    kinds = ["llms.txt", "sitemap.xml"]
    for kind in kinds:
        site.visitor.deliver(kind)
    change(site)
    assert [kind for kind in kinds if layer(site.visitor.deliver(kind)) == "miss"] == evicted
