import pytest

from caching import changes, tags
from caching.models import Change
from cms.models import LiveItem
from tests.support.api import data, error, layer


@pytest.fixture
def warm(blog):
    """Gives a function that runs a write, and names the responses that it evicted."""
    blog.ada, other = (blog.publish("authors", name=name, slug=name) for name in ("ada", "other"))
    blog.one = blog.publish("articles", title="One", slug="one", views=1, author=blog.ada)
    blog.publish("articles", title="Two", slug="two", views=2, author=other)
    blog.publish_page("home", {"component": "List", "source": {"collection": "articles"}})
    paths = {
        "one": "items/demo/articles/one?fields=*,author.*",
        "two": "items/demo/articles/two?fields=*,author.*",
        "all": "items/demo/articles",
        "top": "items/demo/articles?sort=-views&limit=1",
        "ada": "items/demo/authors/ada",
        "home": "page/demo/home",
        "pages": "pages/demo",
    }

    def evicted(write):
        for path in paths.values():
            blog.visitor.get(f"deliver/{path}")
        write()
        return {name for name, path in paths.items() if layer(blog.visitor.get(f"deliver/{path}")) != "process"}

    return evicted


def test_each_kind_of_write_evicts_only_what_it_can_have_changed(blog, warm, new_site):
    assert warm(lambda: blog.patch(f"items/articles/{blog.one}", {"data": {"title": "Draft"}})) == set()
    assert warm(lambda: blog.draft("articles", title="New")) == set()
    assert warm(lambda: blog.as_role("reader")) == set()
    assert warm(lambda: new_site("other").publish_page("home")) == set()
    assert warm(lambda: blog.collection("unrelated", title="string")) == set()
    assert warm(lambda: blog.publish("articles", blog.one, body="Edited")) == {"one", "all", "home"}
    assert warm(lambda: blog.publish("articles", blog.one, views=0)) == {"one", "all", "home", "top"}
    assert warm(lambda: blog.publish("articles", blog.one, slug="uno")) == {"one", "all", "home"}
    assert warm(lambda: blog.publish("articles", blog.one, slug="one")) == {"one", "all", "home"}
    assert warm(lambda: blog.publish("authors", blog.ada, bio="Edited")) == {"one", "ada"}
    assert warm(lambda: blog.publish("articles", title="Three", slug="three")) == {"all", "top", "home"}
    assert warm(lambda: blog.publish_page("about")) == {"pages"}


def test_a_manual_purge_goes_by_tag_by_url_or_everything(blog, warm):
    def purge(**body):
        return warm(lambda: data(blog.post("utils/cache/purge", body)))

    assert purge(tags=["items:demo:authors"]) == {"one", "two", "ada"}
    assert purge(tags=["page:demo:home"]) == {"home"}
    assert purge(urls=["https://cms.example/api/v1/deliver/items/demo/articles?limit=1&utm=x&sort=-views"]) == {"top"}
    assert len(purge(everything=True)) == 7
    for body, status in [
        ({"tags": ["deliver:other"]}, 403),
        ({"urls": ["/api/v1/deliver/pages/other"]}, 403),
        ({"tags": ["x y"]}, 400),
        ({}, 400),
    ]:
        error(blog.post("utils/cache/purge", body), status)


def test_an_overflowing_header_gets_coarser_tags_while_the_origin_stays_precise(blog):
    entries = [{"data": {"title": f"T{n}", "views": n}, "status": "published"} for n in range(201)]
    ids = [each["id"] for each in data(blog.post("items/articles/bulk", {"op": "create", "items": entries}))]
    path = "articles?limit=200&sort=views"
    response = blog.visitor.deliver("items", path)
    assert response["Cache-Tag"] == "any:demo:articles,deliver:demo,items:demo:articles"
    blog.publish("articles", ids[200], title="Not in the list")
    assert layer(blog.visitor.deliver("items", path)) == "process"
    blog.publish("articles", ids[199], title="Last in the list")
    assert "any:demo:articles" in Change.objects.latest("version").tags
    assert data(blog.visitor.deliver("items", path))[-1]["title"] == "Last in the list"


def test_a_header_of_very_many_collections_falls_back_to_the_site():
    carried = [tag for n in range(60) for tag in (tags.collection("demo", f"c{n}"), tags.members("demo", f"c{n}"))]
    assert tags.for_header("demo", carried) == "any:demo,deliver:demo"


def test_a_change_too_large_to_name_evicts_its_collection_and_no_other(blog, warm, monkeypatch):
    monkeypatch.setattr(changes, "MAX_TAGS", 2)
    monkeypatch.setattr(changes, "MAX_EVENTS", 1)
    assert warm(lambda: LiveItem.objects.filter(collection__name="authors").update(data={})) == {"one", "two", "ada"}
    assert Change.objects.filter(site="demo").latest("version").events == [
        {"type": "collection.changed", "collection": "authors"}
    ]
