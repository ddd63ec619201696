import gzip

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.query.reading import Reader
from tests.support.api import data, error, layer


def test_an_item_is_flat_and_found_by_id_or_slug(blog):
    item_id = blog.publish("articles", title="One", slug="één/deel-1", views=3)
    by_slug = data(blog.visitor.deliver("items", "articles/één/deel-1"))
    assert by_slug == data(blog.visitor.deliver("items", f"articles/{item_id}"))
    times = {name: by_slug.pop(name) for name in ("createdAt", "updatedAt", "publishedAt")}
    assert by_slug == {"id": item_id, "title": "One", "slug": "één/deel-1", "body": None, "views": 3, "author": None}
    assert all(time.endswith("Z") for time in times.values())


def test_a_list_is_newest_first_and_pages_by_offset_or_cursor(blog):
    for n in range(5):
        blog.publish("articles", title=f"T{n}")
    first = blog.visitor.deliver("items", "articles?limit=2").json()
    assert [item["title"] for item in first["data"]] == ["T4", "T3"]
    assert first["meta"]["total"] == 5
    by_cursor = data(blog.visitor.deliver("items", f"articles?limit=2&cursor={first['meta']['nextCursor']}"))
    assert by_cursor == data(blog.visitor.deliver("items", "articles?limit=2&offset=2"))
    assert [item["title"] for item in by_cursor] == ["T2", "T1"]
    assert blog.visitor.deliver("items", "articles?total=false").json()["meta"] == {"nextCursor": None}


def test_a_relation_is_an_id_until_expanded_and_null_once_unpublished(blog):
    author = blog.publish("authors", name="Ada", bio="Writes.")
    blog.publish("articles", title="One", slug="one", author=author)
    assert data(blog.visitor.deliver("items", "articles/one"))["author"] == author
    expanded = "articles/one?fields=title,author.name"
    assert data(blog.visitor.deliver("items", expanded))["author"] == {"id": author, "name": "Ada"}
    data(blog.post(f"items/authors/{author}/unpublish"))
    assert data(blog.visitor.deliver("items", expanded))["author"] is None


def test_a_page_has_no_envelope_and_holds_the_items_of_its_sources(blog):
    for views in (1, 30, 20):
        blog.publish("articles", title=f"Seen {views}", views=views)
    source = {"collection": "articles", "orderBy": "-views", "limit": 2, "fields": ["title"]}
    section = {
        "id": "top",
        "component": "Grid",
        "data": {"heading": "Top"},
        "styleConfig": {"wide": True},
        "source": source,
    }
    blog.publish_page("home", section, title="Home")
    page = blog.visitor.deliver("page", "home").json()
    assert (page["page"]["title"], page["page"]["slug"]) == ("Home", "home")
    [delivered] = page["sections"]
    assert [item["title"] for item in delivered["data"].pop("items")] == ["Seen 30", "Seen 20"]
    assert delivered == {"id": "top", "component": "Grid", "data": {"heading": "Top"}, "styleConfig": {"wide": True}}
    assert [each["slug"] for each in data(blog.visitor.deliver("pages"))] == ["home"]


def test_public_responses_carry_the_caching_headers_on_200_and_304(blog):
    item_id = blog.publish("articles", title="One", slug="one")
    first = blog.visitor.deliver("items", "articles/one")
    again = blog.visitor.deliver("items", "articles/one", {"If-None-Match": "W/" + first["ETag"]})
    assert (layer(first), layer(again), again.status_code, again.content) == ("miss", "process", 304, b"")
    for response in (first, again):
        assert response["Cache-Control"] == "public, max-age=0, s-maxage=60"
        assert response["CDN-Cache-Control"] == "max-age=60, stale-while-revalidate=300, stale-if-error=300"
        assert response["Vary"] == "Authorization"
        assert response["Access-Control-Allow-Origin"] == "*"
        assert {"deliver:demo", "items:demo:articles", f"item:demo:articles:{item_id}"} < set(
            response["Cache-Tag"].split(",")
        )


def test_a_private_collection_needs_a_key_and_is_never_stored_downstream(api):
    api.collection("notes", public=False, title="string")
    api.publish("notes", title="Secret")
    keyed = api.as_role("reader").deliver("items", "notes")
    assert data(keyed)[0]["title"] == "Secret"
    assert keyed["Cache-Control"] == "private, no-store"
    assert "Cache-Tag" not in keyed
    assert api.visitor.deliver("items", "notes").status_code == 404


def test_every_kind_of_404_looks_the_same(blog):
    blog.collection("notes", public=False, title="string")
    blog.draft("articles", title="Draft", slug="draft")
    paths = ["items/demo/notes", "items/demo/nothing", "items/demo/articles/draft", "items/demo/articles/draft"]
    paths += ["items/nowhere/articles", "page/demo/bad..slug", "page/Demo/home", "items/demo/_pages", "other/demo"]
    responses = [blog.visitor.get(f"deliver/{path}") for path in paths]
    assert len({(each.status_code, each.content, tuple(each.headers.items())) for each in responses}) == 1
    assert (responses[0].status_code, responses[0]["Cache-Control"]) == (404, "no-store")


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("fields=nope", "nope"),
        ("fields=author.nope", "author.nope"),
        ("fields=title.x", "title"),
        ("sort=-nope", "nope"),
        ("filter[nope][_eq]=1", "nope"),
        ("filter[views][_near]=1", "_near"),
        ("filter[views][_gte]=many", "views"),
        ("filter[title][_eq]=%00", "NUL"),
        ("filter={", "JSON"),
        ("filter=[1]", "filter"),
        ("limit=201", "limit"),
        ("offset=-1", "offset"),
        ("cursor=abc", "cursor"),
        ("locale=xx", "xx"),
        ("filter=" + '{"_and":[' * 20 + "{}" + "]}" * 20, "limit of 16"),
        ("search=" + "a" * 201, "limit of 200"),
    ],
)
def test_a_bad_parameter_is_named(blog, query, named):
    assert named in str(error(blog.visitor.deliver("items", f"articles?{query}"), 400))


def test_unknown_parameters_make_no_new_entry(blog):
    blog.visitor.deliver("items", "articles?limit=3&sort=title")
    assert layer(blog.visitor.deliver("items", "articles?utm_source=x&sort=title&v=9&limit=3")) == "process"


def test_head_preflight_and_compression(blog):
    blog.publish("articles", title="One", body="long " * 500)
    path = "deliver/items/demo/articles"
    plain, packed = blog.visitor.get(path), blog.visitor.get(path, {"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(packed.content) == plain.content
    assert "Accept-Encoding" in packed["Vary"]
    for refusal in ("gzip;q=0", "gzip; q=0.0, br"):
        assert blog.visitor.get(path, {"Accept-Encoding": refusal}).content == plain.content
    assert blog.visitor.get(path, {"Accept-Encoding": "gzip;q=0.5"}).content == packed.content
    head = blog.visitor.request("HEAD", path)
    assert (head.content, head["Content-Length"]) == (b"", str(len(plain.content)))
    assert "Authorization" in blog.visitor.request("OPTIONS", path)["Access-Control-Allow-Headers"]
    assert blog.visitor.post(path).status_code == 405


@pytest.mark.parametrize("count", [1, 12])
def test_a_list_with_its_authors_and_total_is_one_statement(blog, count):
    for n in range(count):
        blog.publish("articles", title="T", views=n, author=blog.publish("authors", name=f"A{n}"))
    with CaptureQueriesContext(connection) as queries:
        items = data(blog.visitor.deliver("items", "articles?fields=*,author.*&sort=views"))
    assert [item["author"]["name"] for item in items] == [f"A{n}" for n in range(count)]
    assert len([query for query in queries if "cms_" in query["sql"]]) == 1


def test_a_filter_across_a_relation_takes_one_statement_more(blog):
    for name in ("Ada", "Ada", "Bo"):
        blog.publish("articles", title=name, author=blog.publish("authors", name=name))
    with CaptureQueriesContext(connection) as queries:
        items = data(blog.visitor.deliver("items", "articles?filter[author][name]=Ada"))
    assert [item["title"] for item in items] == ["Ada", "Ada"]
    assert len([query for query in queries if "cms_" in query["sql"]]) == 2


def test_a_former_slug_redirects_without_chains_until_it_is_taken(blog):
    page = blog.publish_page("first")
    for slug in ("second", "third"):
        data(blog.patch(f"pages/{page}", {"slug": slug, "status": "published"}))
    for slug in ("first", "second"):
        moved = blog.visitor.deliver("page", f"{slug}?locale=en")
        assert (moved.status_code, moved["Location"]) == (301, "/api/v1/deliver/page/demo/third?locale=en")
        assert "max-age=0" in moved["Cache-Control"] and f"item:demo:_pages:{page}" in moved["Cache-Tag"]
    data(blog.patch(f"pages/{page}", {"slug": "first", "status": "published"}))
    assert blog.visitor.deliver("page", "first").status_code == 200
    assert blog.visitor.deliver("page", "second")["Location"].endswith("/first")
    blog.publish_page("second", title="New")
    assert blog.visitor.deliver("page", "second").json()["page"]["title"] == "New"
    data(blog.post(f"pages/{page}/unpublish"))
    assert blog.visitor.deliver("page", "third").status_code == 404


def test_the_built_in_view_shows_users_text_as_text(blog):
    item_id = blog.publish("articles", title="<script>one</script>", body="<b>two</b>")
    blog.publish_page("home", {"component": "List", "source": {"collection": "articles"}}, title="<i>Home</i>")
    for path in ("/view/demo/home", f"/view/demo/~articles/{item_id}"):
        markup = blog.visitor.get(path).content.decode()
        assert "&lt;script&gt;one" in markup and "&lt;b&gt;two" in markup
        assert "<script" not in markup and "<i>" not in markup


def test_a_slug_changed_while_unpublished_redirects_once_published_again(blog):
    item = blog.publish("articles", title="A", slug="old")
    data(blog.post(f"items/articles/{item}/unpublish"))
    assert blog.visitor.deliver("items", "articles/old").status_code == 404
    blog.publish("articles", item, slug="new")
    assert blog.visitor.deliver("items", "articles/old").headers["Location"].endswith("/articles/new")


def test_a_string_named_slug_may_hold_what_no_url_can_name(api):
    api.collection("notes", slug="string")
    item = api.publish("notes", slug="x" * 300)
    api.publish("notes", item, slug="first")
    api.publish("notes", item, slug="No slug at all")
    moved = api.visitor.deliver("items", "notes/first")
    assert data(api.visitor.get(moved.headers["Location"]))["id"] == item


def test_a_former_slug_taken_in_the_middle_of_a_read_is_never_absent(blog, monkeypatch):
    blog.publish("articles", blog.publish("articles", title="A", slug="old"), slug="new")
    by_slug = Reader.by_slug

    def then_taken(*args):
        monkeypatch.undo()
        found = by_slug(*args)
        blog.publish("articles", title="B", slug="old")
        return found

    monkeypatch.setattr(Reader, "by_slug", then_taken)
    assert data(blog.visitor.deliver("items", "articles/old"))["title"] == "B"
