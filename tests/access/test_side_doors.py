"""What a caller may not see makes no difference to any answer that they get."""

import re

import pytest

from tests.access.conftest import allow
from tests.support.admin import member
from tests.support.api import data

OPEN = {"desk": {"_eq": "open"}}
SHOWN = ["title", "slug", "desk", "lead", "memo", "body"]
READS = (
    allow("stories", "read", fields=SHOWN, filter=OPEN)
    + allow("people", "read", fields=["name"], filter=OPEN)
    + allow("_pages", "read")
)
QUERIES = [
    "",
    "fields=*.*.*",
    "fields=*,lead.*,memo.*",
    "sort=title&limit=1",
    "sort=-lead.name&limit=1",
    "sort=memo.text",
    "limit=0",
    "offset=1",
    "search=hush",
    "search=hu",
    "filter[title][_contains]=hush",
    "filter[lead][name][_contains]=hush",
    "filter[lead][name][_nnull]=true",
    "filter[memo][text][_contains]=hush",
    "filter[memo][text][_neq]=x",
    'filter={"_or":[{"desk":"closed"},{"desk":{"_null":true}}]}',
]


class Newsroom:
    """Two stories that the caller sees in part, among rows, fields and a collection that they do not."""

    def __init__(self, api):
        self.api = api
        api.collection("memos", False, text="string")
        api.collection("people", name="string", desk="string", phone="string")
        relations = {name: {"type": "relation", "collection": "people"} for name in ("lead", "tipster")}
        self.fields = {
            "title": "string",
            "slug": "slug",
            "desk": "string",
            "body": "richtext",
            "notes": "text",
            **relations,
        }
        self.fields |= {
            "fee": {"type": "integer", "indexed": True},
            "memo": {"type": "relation", "collection": "memos"},
        }
        api.collection("stories", options={"urlPattern": "/{slug}"}, **self.fields)
        self.memo = api.publish("memos", text="plain")
        self.ada, self.mole = (
            api.publish("people", name=name, desk=desk) for name, desk in (("Ada", "open"), ("Mole", "closed"))
        )
        self.closed = api.publish("stories", title="Closed", slug="closed", desk="closed")
        self.one = api.publish("stories", title="One", slug="one", desk="open", lead=self.ada, memo=self.memo, fee=1)
        self.two = api.publish("stories", title="Two", slug="two", desk="open", lead=self.mole, fee=2)
        sources = [
            {"collection": "memos"},
            {"collection": "stories", "fields": "*.*"},
            {"collection": "stories", "orderBy": "fee"},
            {"collection": "stories", "filter": {"fee": {"_gt": 5}}},
        ]
        api.publish_page(
            "home", *({"id": f"s{n}", "component": "List", "source": each} for n, each in enumerate(sources))
        )

    def change_hidden_rows(self):
        api = self.api
        api.publish("memos", self.memo, text="hush")
        api.publish("memos", text="hush too")
        api.publish("people", self.mole, name="Aaa hush")
        api.publish("stories", self.closed, title="A hush", slug="hush", lead=self.ada)
        api.publish("stories", title="hush", desk="closed", lead=self.ada)
        api.draft("stories", title="hush", desk="closed", lead=self.ada)

    def change_hidden_fields(self):
        self.api.publish("stories", self.one, notes="hush", fee=9)
        self.api.publish("stories", self.two, tipster=self.ada)
        self.api.publish("people", self.ada, phone="hush")

    def change_drafts(self):
        data(self.api.patch(f"items/stories/{self.two}", {"data": {"title": "hush", "lead": self.ada}}))
        self.api.draft("stories", title="hush", desk="open", lead=self.ada)

    def api_paths(self):
        entries = (self.one, self.two, self.closed)
        return [
            *(f"{base}?{query}" for base in ("deliver/items/demo/stories", "items/stories") for query in QUERIES),
            *(f"deliver/items/demo/stories/{key}?fields=*.*" for key in (*entries, "closed", "hush")),
            *(f"items/stories/{key}" for key in entries),
            *(f"/view/demo/~stories/{key}" for key in entries),
            *(f"items/people/{key}/usage" for key in (self.ada, self.mole)),
            f"items/stories/{self.closed}/revisions",
            "items/stories?status=draft",
            "items/stories?status=changed",
            "deliver/page/demo/home",
            "/view/demo/home",
        ]

    def admin_paths(self):
        ends = ["", "?q=hush", "pick/?q=hush", "pick/?q=o", f"{self.one}/", f"{self.two}/", f"{self.closed}/"]
        return [*(f"stories/{end}" for end in ends), "people/pick/?q=hush", "memos/pick/", f"people/{self.ada}/"]


@pytest.fixture
def newsroom(api):
    return Newsroom(api)


def answers(client, paths):
    """Any save moves an entry's time and revision, and says nothing of what was saved."""
    replies = {path: client.get(path) for path in paths}
    return {
        path: (each.status_code, re.sub(r'"(updatedAt|revision)":[^,}]+', "", each.text))
        for path, each in replies.items()
    }


@pytest.mark.parametrize("actions", [(), ("update", "publish", "delete")])
def test_hidden_rows_fields_and_drafts_change_no_answer(newsroom, actions):
    caller = newsroom.api.as_role("narrow", READS + allow("stories", *actions, fields=SHOWN, filter=OPEN))
    before = answers(caller, newsroom.api_paths())
    assert "One" in before["deliver/page/demo/home"][1] and "Ada" in before["items/stories?fields=*.*.*"][1]
    assert "One" in before[f"items/people/{newsroom.ada}/usage"][1]
    newsroom.change_hidden_rows()
    newsroom.change_hidden_fields()
    if not actions:
        newsroom.change_drafts()
    assert answers(caller, newsroom.api_paths()) == before
    assert "hush" not in caller.get(f"items/stories/{newsroom.one}/revisions").text


def test_the_admin_shows_nothing_hidden(newsroom):
    newsroom.api.as_role("narrow", READS + allow("stories", "update", "delete", fields=SHOWN, filter=OPEN))
    browser = member("narrow")
    newsroom.change_hidden_rows()
    newsroom.change_hidden_fields()
    more = [f"stories/{newsroom.one}/history/", f"stories/delete/?id={newsroom.two}", "stories/bin/"]
    newsroom.api.delete(f"items/stories/{newsroom.api.draft('stories', title='hush', desk='closed')}")
    pages = {path: browser.get(f"/admin/sites/demo/content/{path}") for path in newsroom.admin_paths() + more}
    pages["dashboard"] = browser.get("/admin/sites/demo/")
    assert "One" in pages["stories/"].text and "One" not in pages["stories/?q=hush"].text
    assert pages["stories/pick/?q=hush"].json()["data"] == pages["people/pick/?q=hush"].json()["data"] == []
    for path, page in pages.items():
        text = page.text.replace('"hush"', "").replace("q=hush", "") if "?q=" in path else page.text
        assert page.status_code < 500 and not re.search(r"hush|(?i:tipster)|Closed", text), path


def test_a_public_page_or_item_never_exposes_a_private_collection(newsroom):
    paths = [path for path in newsroom.api_paths() if path.startswith(("deliver", "/view"))]
    paths += ["deliver/llms.txt/demo"]
    before = answers(newsroom.api.visitor, paths)
    assert newsroom.api.visitor.deliver("page", "home").json()["sections"][0]["data"]["items"] == []
    newsroom.api.publish("memos", newsroom.memo, text="hush")
    newsroom.api.publish("memos", text="hush too")
    assert answers(newsroom.api.visitor, paths) == before


@pytest.mark.parametrize(
    "path",
    [
        "deliver/items/demo/stories?filter[{}][_gt]=5",
        "deliver/items/demo/stories?filter[{}][_contains]=x",
        "deliver/items/demo/stories?sort={}",
        "deliver/items/demo/stories?fields={}.name",
        "items/stories?filter[{}][_null]=true",
    ],
)
def test_a_hidden_field_is_refused_in_the_words_for_an_unknown_one(newsroom, path):
    caller = newsroom.api.as_role("narrow", READS)
    assert len({caller.get(path.format(name)).text.replace(name, "?") for name in ("fee", "tipster", "nope")}) == 1


def test_errors_of_writes_do_not_tell_hidden_from_missing(newsroom):
    caller = newsroom.api.as_role(
        "narrow", READS + allow("stories", "update", "delete", "publish", fields=SHOWN, filter=OPEN)
    )
    missing, one = "0" * 20, f"items/stories/{newsroom.one}"
    for send, names in [
        (lambda name: caller.patch(one, {"data": {name: "x"}}), ("fee", "nope")),
        (lambda key: caller.patch(one, {"data": {"lead": key}}), (newsroom.mole, missing)),
        (lambda key: caller.patch(f"items/stories/{key}", {"data": {"title": "x"}}), (newsroom.closed, missing)),
        (lambda key: caller.delete(f"items/stories/{key}", {"If-Match": "9"}), (newsroom.closed, missing)),
        (lambda key: caller.post(f"items/stories/{key}/revert/9"), (newsroom.closed, missing)),
        (lambda name: caller.patch(f"items/{name}/{missing}", {"data": {}}), ("memos", "nope")),
        (lambda name: caller.delete(f"items/{name}/{missing}"), ("memos", "nope")),
        (lambda name: caller.get(f"collections/{name}"), ("memos", "nope")),
    ]:
        hidden, unknown = ((send(name).status_code, send(name).text.replace(name, "?")) for name in names)
        assert hidden == unknown and hidden[0] >= 400


def test_restoring_shows_no_draft_to_someone_who_may_only_delete(blog):
    item = blog.draft("articles", title="hush")
    blog.delete(f"items/articles/{item}")
    cleaner = blog.as_role("cleaner", allow("articles", "read", "delete"))
    assert data(cleaner.post(f"items/articles/{item}/restore"))["data"]["title"] is None


def test_usage_finds_what_is_visible_behind_many_hidden_rows(newsroom):
    api = newsroom.api
    hidden = [{"data": {"desk": "closed", "lead": newsroom.ada}}] * 250
    data(api.post("items/stories/bulk", {"op": "create", "items": hidden}))
    api.publish("stories", title="Last", desk="open", lead=newsroom.ada)
    usage = api.as_role("narrow", READS).get(f"items/people/{newsroom.ada}/usage").json()
    assert sorted(use["title"] for use in usage["data"]) == ["Last", "One"] and not usage["meta"]["more"]
    assert api.get(f"items/people/{newsroom.ada}/usage").json()["meta"]["more"]


def test_the_changes_feed_names_nothing_hidden(newsroom):
    caller = newsroom.api.as_role("narrow", READS)
    since = {
        each: each.deliver("changes", "?since=1").json()["meta"]["nextSince"] for each in (caller, newsroom.api.visitor)
    }
    newsroom.api.publish("memos", newsroom.memo, text="hush")
    assert [data(each.deliver("changes", f"?since={mark}")) for each, mark in since.items()] == [[], []]
    newsroom.change_hidden_rows()
    assert data(caller.deliver("changes", f"?since={since[caller]}")) == []


def test_a_release_does_not_name_its_hidden_entries(newsroom):
    entries = [{"collection": "memos", "id": newsroom.memo}, {"collection": "stories", "id": newsroom.one}]
    release = data(newsroom.api.post("releases", {"name": "Launch", "items": entries}))["id"]
    caller = newsroom.api.as_role("narrow", READS + allow("stories", "update", "publish"))
    assert data(caller.get(f"releases/{release}"))["items"] == entries[1:]
    assert "memos" not in caller.post(f"releases/{release}/publish").text


def test_exports_and_the_apis_description_hold_nothing_hidden(newsroom):
    caller, browser = newsroom.api.as_role("narrow", READS), member("narrow")
    newsroom.change_hidden_rows()
    newsroom.change_hidden_fields()
    newsroom.change_drafts()
    export = "/admin/sites/demo/content/{}/file/export/".format
    files = [browser.post(export("stories"), {"format": kind}).getvalue().decode() for kind in ("csv", "json")]
    assert all("Two" in each for each in files)
    descriptions = [caller.get(path).text for path in ("openapi.json", "types.ts")]
    assert all("lead" in each for each in descriptions)
    assert not [found for text in files + descriptions for found in re.findall(r"hush|tipster|phone|Closed", text)]
    assert browser.post(export("memos"), {"format": "csv"}).status_code in (403, 404)
