from urllib.parse import urlencode

import pytest

from tests.support.api import data, error, layer


@pytest.fixture
def translated(api):
    locales = [{"code": "en"}, {"code": "fr"}, {"code": "fr-CA", "fallback": "fr"}]
    data(api.patch("site", {"locales": locales, "frontendUrl": "https://site.example"}))
    localized = {"localized": True, "indexed": True}
    options = {"urlPattern": "/{locale}/{slug}"}
    api.collection(
        "posts",
        options=options,
        title={"type": "string", **localized},
        slug={"type": "slug", **localized},
        body="richtext",
    )
    return api


def test_locales_fall_back_along_their_chain_and_never_share_an_entry(translated):
    translated.publish("posts", title={"en": "Bread", "fr": "Pain"}, slug={"en": "bread", "fr": "pain"})
    translated.publish("posts", title="Cake", slug="cake")

    def titles(query):
        return [item["title"] for item in data(translated.visitor.deliver("items", f"posts?sort=title&{query}"))]

    assert (titles(""), titles("locale=fr"), titles("locale=fr-CA")) == (
        ["Bread", "Cake"],
        ["Cake", "Pain"],
        ["Cake", "Pain"],
    )
    assert (titles("search=pain"), titles("search=pain&locale=fr-CA")) == ([], ["Pain"])
    assert translated.visitor.deliver("items", "posts/pain").status_code == 404
    assert data(translated.visitor.deliver("items", "posts/pain?locale=fr"))["title"] == "Pain"
    assert error(translated.post("items/posts", {"data": {"title": {"de": "Brot"}}}), 400)["path"] == "data.title.de"


def test_a_page_and_its_sections_are_translated(translated):
    data(
        translated.post(
            "block-types", {"name": "hero", "fields": [{"name": "text", "type": "string", "localized": True}]}
        )
    )
    section = {"component": "hero", "data": {"text": {"en": "Welcome", "fr": "Bienvenue"}}}
    translated.publish_page("home", section, title={"en": "Home", "fr": "Accueil"})
    page = translated.visitor.deliver("page", "home?locale=fr-CA").json()
    assert (page["page"]["title"], page["sections"][0]["data"]) == ("Accueil", {"text": "Bienvenue"})


def test_a_link_in_rich_text_follows_its_target(translated):
    target = translated.publish("posts", title="Target", slug="before")
    translated.publish("posts", title="Linking", slug="linking", body=f'<a href="item:posts/{target}">there</a>')

    def body():
        return data(translated.visitor.deliver("items", "posts/linking"))["body"]

    assert body() == '<a href="https://site.example/en/before">there</a>'
    translated.publish("posts", target, slug="after")
    assert body() == '<a href="https://site.example/en/after">there</a>'
    assert translated.delete(f"items/posts/{target}").status_code == 409
    data(translated.post(f"items/posts/{target}/unpublish"))
    assert body() == "<a>there</a>"


def test_a_relation_inside_a_block_expands_and_stays_fresh(blog):
    by = {"name": "by", "type": "relation", "collection": "authors", "required": True}
    data(blog.post("block-types", {"name": "quote", "fields": [by]}))
    blog.collection("posts", slug="slug", body={"type": "blocks", "components": ["quote"]})
    authors = {name: blog.publish("authors", name=name) for name in ("ada", "other")}
    for slug, author in authors.items():
        blog.publish("posts", slug=slug, body=[{"component": "quote", "data": {"by": author}}])
        blog.visitor.deliver("items", f"posts/{slug}?fields=body.by.name")
    blog.publish("authors", authors["ada"], name="Renamed")
    assert (
        data(blog.visitor.deliver("items", "posts/ada?fields=body.by.name"))["body"][0]["data"]["by"]["name"]
        == "Renamed"
    )
    assert layer(blog.visitor.deliver("items", "posts/other?fields=body.by.name")) == "process"
    assert data(blog.visitor.deliver("items", "posts/ada"))["body"][0]["data"]["by"] == authors["ada"]
    assert (
        error(blog.post("items/posts", {"data": {"body": [{"component": "quote"}]}}), 400)["path"]
        == "data.body.0.data.by"
    )


def test_expansion_has_limits_that_name_themselves(api):
    api.collection("nodes", next={"type": "relation", "collection": "nodes", "many": True})
    node = api.publish("nodes")
    api.publish("nodes", node, next=[node] * 20)
    assert len(data(api.visitor.deliver("items", "nodes?fields=next.next.id"))[0]["next"][0]["next"]) == 20
    assert "limit of 10,000" in error(api.visitor.deliver("items", "nodes?fields=*.*.*.*.*"), 400)["message"]
    assert "limit of 4" in error(api.visitor.deliver("items", "nodes?fields=*.*.*.*.*.*"), 400)["message"]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("CREME", ["Crème brûlée", "Soup"]),
        ("creme brul", ["Crème brûlée"]),
        ("lodz strasse", ["Łódź"]),
        ("東京", ["東京都の天気"]),
        ("京", ["京都", "東京都の天気"]),
        ("都の天", ["東京都の天気"]),
        ("ขนม", ["Thai"]),
        ("strong", []),
        ("\"' & | ! :* ( OR", []),
    ],
)
def test_search_ignores_case_and_accents_and_ranks_titles_first(api, search, found):
    api.collection("posts", title="string", body="richtext")
    entries = {
        "Crème brûlée": "",
        "Soup": "<strong>crème</strong>",
        "Łódź": "Straße",
        "東京都の天気": "",
        "京都": "",
        "Thai": "ทำขนมปัง",
    }
    for title, body in entries.items():
        api.publish("posts", title=title, body=body)
    query = "posts?" + urlencode({"search": search, "limit": 1})
    titles, cursor = [], ""
    while cursor is not None:
        page = api.visitor.deliver("items", f"{query}&cursor={cursor}").json()
        titles, cursor = titles + [item["title"] for item in page["data"]], page["meta"]["nextCursor"]
    assert titles == found


def test_marking_a_field_searchable_leaves_the_others_out(api):
    api.collection("posts", title={"type": "string", "searchable": True}, notes="text")
    api.publish("posts", title="Bread", notes="Cake")
    assert [len(data(api.visitor.deliver("items", f"posts?search={word}"))) for word in ("bread", "cake")] == [1, 0]
