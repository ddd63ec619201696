from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cms.admin.entries import listing
from tests.admin.entries.steps import ROOT
from tests.support.api import data


def titles(client, query=""):
    response = client.get(f"{ROOT}/articles/?{query}")
    assert response.status_code == 200
    return [entry.title for entry, _ in response.context["rows"]]


def test_search_filters_sorting_and_status(blog, editor):
    mill = blog.publish("authors", name="The mill")
    blog.publish("articles", title="Rye", views=30, author=mill)
    blog.draft("articles", title="Spelt", views=20)
    data(blog.patch(f"items/articles/{blog.publish('articles', title='Oat', views=10)}", {"data": {"title": "Oats"}}))
    later = (timezone.now() + timedelta(days=1)).isoformat()
    data(blog.post("items/articles", {"data": {"title": "Barley", "views": 40}, "publishAt": later}))
    assert titles(editor) == ["Barley", "Oats", "Spelt", "Rye"]
    assert titles(editor, "sort=views") == ["Oats", "Spelt", "Rye", "Barley"]
    assert titles(editor, "q=spe") == ["Spelt"]
    assert titles(editor, "from.views=15&to.views=30") == ["Spelt", "Rye"]
    assert titles(editor, f"is.author={mill}") == ["Rye"]
    assert (titles(editor, "status=changed"), titles(editor, "status=scheduled")) == (["Oats"], ["Barley"])
    assert b"The mill" in editor.get(f"{ROOT}/articles/").content


def test_a_broad_search_keeps_title_matches_and_is_complete_once_narrowed(blog, editor, monkeypatch):
    monkeypatch.setattr(listing, "SEARCH_DEPTH", 2)
    blog.publish("articles", title="Rye")
    for n in range(4):
        blog.draft("articles", title=f"Loaf {n}", body="With rye.", views=n)
    assert titles(editor, "q=rye") == ["Rye", "Loaf 3", "Loaf 2"]
    assert "many matches" in editor.get(f"{ROOT}/articles/?q=rye").text
    assert titles(editor, "q=rye&to.views=0") == ["Loaf 0"]
    assert len(titles(editor, "q=rye&sort=views")) == 5


def test_chosen_columns_are_remembered(editor, article):
    assert b"Less rise." not in editor.get(f"{ROOT}/articles/").content
    editor.get(f"{ROOT}/articles/?column=body")
    assert b"Less rise." in editor.get(f"{ROOT}/articles/").content


@pytest.mark.parametrize(
    "query", ["sort=nothing", "status=x", "from.views=x", "page=0", "page=x", "q=%00", "q=" + "a" * 300]
)
def test_a_bad_address_is_explained(editor, article, query):
    response = editor.get(f"{ROOT}/articles/?{query}")
    assert response.status_code in (200, 400) and response.context["problem"]


def test_the_number_of_queries_does_not_grow_with_the_items(blog, editor):
    def add(count):
        authors = data(blog.post("items/authors/bulk", {"op": "create", "items": [{"data": {"name": "A"}}] * count}))
        items = [{"data": {"title": "Rye", "author": author["id"]}} for author in authors]
        return data(blog.post("items/articles/bulk", {"op": "create", "items": items}))[0]["id"]

    def queries(path):
        # Now and then a request also renews the site's pointer.
        return min(queries_once(path) for _ in range(3))

    def queries_once(path):
        with CaptureQueriesContext(connection) as captured:
            assert b"Rye" in editor.get(path).content
        return len(captured)

    screens = [
        "/admin/sites/demo/",
        *(f"{ROOT}/articles/{rest}" for rest in ("", "?q=rye", "pick/?q=rye", f"{add(2)}/")),
    ]
    few = list(map(queries, screens))
    add(60)
    assert list(map(queries, screens)) == few
    assert (len(titles(editor)), len(titles(editor, "page=2"))) == (50, 12)


def test_bulk_publishing_is_all_or_nothing_and_names_the_entry(blog, editor):
    ids = [blog.draft("articles", title=title, **more) for title, more in (("Rye", {"slug": "rye"}), ("Oat", {}))]
    fields = [
        field | {"required": field["name"] == "slug"} for field in data(blog.get("collections/articles"))["fields"]
    ]
    data(blog.patch("collections/articles?confirm=true", {"fields": fields}))
    address = f"{ROOT}/articles/publish/?id={ids[0]}&id={ids[1]}"
    assert "“Oat”, Slug: This field is required." in editor.post(address).text
    assert data(blog.visitor.deliver("items", "articles")) == []
    data(blog.patch(f"items/articles/{ids[1]}", {"data": {"slug": "oat"}}))
    assert "?live=" in editor.post(address).url
    assert len(data(blog.visitor.deliver("items", "articles"))) == 2


def test_unpublishing_and_deleting_say_where_it_is_used_and_the_bin_gives_it_back(blog, editor):
    mill = blog.publish("authors", name="The mill")
    blog.publish("articles", title="On rye", author=mill)
    for verb in ("unpublish", "delete"):
        blog.publish("authors", mill)
        assert data(blog.visitor.deliver("items", f"authors/{mill}"))
        assert "On rye" in editor.get(f"{ROOT}/authors/{verb}/?id={mill}").text
        editor.post(f"{ROOT}/authors/{verb}/?id={mill}")
        assert blog.visitor.deliver("items", f"authors/{mill}").status_code == 404
    assert [entry.title for entry in editor.get(f"{ROOT}/authors/bin/").context["rows"]] == ["The mill"]
    editor.post(f"{ROOT}/authors/bin/", {"id": mill})
    assert data(blog.get(f"items/authors/{mill}"))["status"] == "draft"
    assert editor.post(f"{ROOT}/authors/bin/erase/?id={mill}").status_code == 404
    editor.post(f"{ROOT}/authors/delete/?id={mill}")
    editor.post(f"{ROOT}/authors/bin/erase/?id={mill}")
    assert editor.get(f"{ROOT}/authors/bin/").context["rows"] == []


def test_history_shows_the_words_that_changed(blog, editor, article):
    blog.publish("articles", article, body="Less fuss.")
    [difference] = editor.get(f"{ROOT}/articles/{article}/history/").context["differences"]
    assert difference.label == "Body"
    assert difference.pieces == [("same", "Less "), ("del", "rise"), ("ins", "fuss"), ("same", ".")]
