from urllib.parse import parse_qs, urlsplit

import pytest

from tests.cms.publishing.conftest import edit, release_of, titles
from tests.support.api import data, error, layer


def link(api, **wanted):
    return data(api.post("preview-links", wanted), 201)


def previewed(api, **wanted):
    return titles(api, f"&preview={link(api, **wanted)['token']}")


def opened(api, url):
    parts = urlsplit(url)
    return api.visitor.get(f"{parts.path}?{parts.query}")


@pytest.fixture
def drafts(blog):
    """A live article with a newer draft, and one that was never published."""
    changed = blog.publish("articles", title="Live")
    edit(blog, changed, title="Changed")
    return changed, blog.draft("articles", title="New")


def test_a_link_shows_the_site_an_item_or_a_release(blog, drafts):
    changed, new = drafts
    assert previewed(blog) == ["Changed", "New"]
    assert previewed(blog, collection="articles", id=changed) == ["Changed"]
    assert previewed(blog, release=release_of(blog, new)) == ["Live", "New"]
    assert previewed(blog, release=release_of(blog)) == ["Live"]
    assert titles(blog) == ["Live"]


def test_a_release_link_follows_the_release_and_ends_with_it(blog, drafts):
    release = release_of(blog, *drafts)
    query = f"articles?preview={link(blog, release=release)['token']}"
    data(blog.patch(f"releases/{release}", {"items": [{"collection": "articles", "id": drafts[0]}]}))
    assert [item["title"] for item in data(blog.visitor.deliver("items", query))] == ["Changed"]
    blog.delete(f"releases/{release}")
    error(blog.visitor.deliver("items", query), 401)


def test_a_release_opens_at_its_page_with_its_items_in_place(blog, drafts):
    section = {"id": "list", "component": "list", "source": {"collection": "articles"}}
    page = data(blog.post("pages", {"slug": "sale", "title": "Sale", "layoutConfig": {"sections": [section]}}))["id"]
    html = opened(blog, link(blog, release=release_of(blog, drafts[1], pages=[page]))["url"]).content.decode()
    assert all(text in html for text in ("Sale", "New", "Live")) and "Changed" not in html


def test_a_scheduled_release_shows_what_will_go_live(blog, clock):
    blog.publish("articles", title="Live", views=2)
    item = blog.draft("articles", title="Scheduled", slug="scheduled", views=1)
    page = data(blog.post("pages", {"slug": "sale", "title": "Sale"}))["id"]
    release = release_of(blog, item, pages=[page], publishAt=clock.after(60))
    edit(blog, item, title="Later", slug="later", views=3)
    data(blog.patch(f"pages/{page}", {"slug": "later", "title": "Later"}))
    made = link(blog, release=release)

    def shown(query):
        return data(blog.visitor.deliver("items", f"articles{query}&preview={made['token']}"))

    assert "Sale" in opened(blog, made["url"]).text
    assert [each["title"] for each in shown("?sort=views")] == ["Scheduled", "Live"]
    assert [each["title"] for each in shown("?filter[views][_lt]=2")] == ["Scheduled"]
    assert shown("/scheduled?fields=title")["title"] == "Scheduled"


def test_previews_are_never_cached_and_see_past_tombstones(blog, drafts):
    path = f"articles/{drafts[1]}"
    assert blog.visitor.deliver("items", path).status_code == 404
    token = link(blog)["token"]
    for title in ("Second", "Third"):
        edit(blog, drafts[1], title=title)
        response = blog.visitor.deliver("items", f"{path}?preview={token}")
        assert (data(response)["title"], layer(response)) == (title, "miss")
        assert response.headers["Cache-Control"] == "private, no-store"
        assert not {"Cache-Tag", "CDN-Cache-Control"} & set(response.headers)
    assert blog.visitor.deliver("items", path).status_code == 404


def test_a_token_ends_with_its_time_or_its_maker_and_stays_on_its_site(blog, drafts, clock, new_site):
    editor, other = blog.as_role("editor"), new_site("other")
    brief, lasting = (link(editor, expiresIn=seconds)["token"] for seconds in (10, 1000))
    clock.advance(11)
    assert titles(blog, f"&preview={lasting}") == ["Changed", "New"]
    error(other.visitor.deliver("pages", f"?preview={lasting}"), 401)
    for token in (brief, lasting[:-1], "", "é:%00:x"):
        error(blog.visitor.deliver("pages", f"?preview={token}"), 401)
    data(blog.post(f"api-keys/{editor.key_id}/revoke"))
    error(blog.visitor.deliver("pages", f"?preview={lasting}"), 401)


def test_a_link_shows_only_the_drafts_that_its_maker_may_see(blog, drafts):
    author = blog.as_role("author")
    own = author.draft("articles", title="Own")
    assert previewed(author) == previewed(author, release=release_of(blog, own, *drafts)) == ["Live", "Own"]
    error(author.post("preview-links", {"collection": "articles", "id": drafts[0]}), 403)
    error(author.post("preview-links", {"collection": "articles", "id": drafts[1]}), 404)
    error(blog.as_role("reader").post("preview-links"), 403)


def test_a_link_to_one_entry_opens_no_other_private_content(blog):
    for name in ("memos", "salaries"):
        blog.collection(name, public=False, text="string", note="string")
        blog.publish(name, text="Confidential", note="Margin")
    query = f"?preview={link(blog, collection='memos', id=blog.draft('memos', text='Shared'))['token']}"

    assert [memo["text"] for memo in data(blog.visitor.deliver("items", f"memos{query}"))] == ["Shared"]
    assert blog.visitor.deliver("items", f"salaries{query}").status_code == 404
    frontend = blog.as_role("frontend", [{"collection": "memos", "action": "read", "fields": ["text"]}])
    memos = data(frontend.deliver("items", f"memos{query}"))
    assert [memo["text"] for memo in memos] == ["Shared", "Confidential"] and "note" not in memos[1]


def test_the_link_leads_to_the_frontend_if_the_site_has_a_preview_address(blog):
    settings = {"frontendUrl": "https://example.com", "previewUrl": "https://example.com/api/preview?from=cms"}
    data(blog.patch("site", settings))
    data(blog.patch("collections/articles", {"urlPattern": "/blog/{slug}"}))
    item = blog.draft("articles", title="New", slug="new")
    made = link(blog, collection="articles", id=item)
    assert made["url"].startswith("https://example.com/api/preview?from=cms&")
    query = {name: value for name, [value] in parse_qs(urlsplit(made["url"]).query).items()}
    about = {"collection": "articles", "id": item, "locale": "en"}
    assert query == {"from": "cms", "preview": made["token"], "path": "/blog/new", **about}


@pytest.mark.parametrize(
    ("wanted", "path"),
    [({"id": "x"}, "collection"), ({"expiresIn": 10**7}, "expiresIn"), ({"locale": "xx"}, "locale")],
)
def test_bad_input_is_named(blog, wanted, path):
    assert error(blog.post("preview-links", wanted), 400)["path"] == path
