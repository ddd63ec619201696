import pytest

from tests.support.api import data, error

TITLE = {"name": "title", "type": "string"}


@pytest.fixture
def things(api):
    api.collection("things", title="string", code="string")
    api.ids = [api.publish("things", title="Same", code=code) for code in ("10", "9", "n/a")]
    return api


def change(api, *fields, query=""):
    return api.patch(f"collections/things{query}", {"fields": [TITLE, *fields]})


def delivered(api, name, query="sort=createdAt"):
    return [item[name] for item in data(api.visitor.deliver("items", f"things?{query}"))]


def test_adding_a_field_needs_no_confirming_and_shows_at_once(things):
    delivered(things, "code")
    data(change(things, {"name": "code", "type": "string"}, {"name": "extra", "type": "boolean"}))
    assert delivered(things, "extra") == [None] * 3


def test_retyping_reports_first_and_keeps_lost_values_in_history(things):
    as_number = {"name": "code", "type": "integer", "indexed": True}
    effects = change(things, as_number, query="?dryRun=true").json()["meta"]["effects"]
    assert effects == [
        {"field": "things.code", "change": "converted", "entries": 2},
        {"field": "things.code", "change": "lost", "entries": 1},
    ]
    assert "loses its value in 1 entry" in change(things, as_number).content.decode()
    assert delivered(things, "code") == ["10", "9", "n/a"]
    data(change(things, as_number, query="?confirm=true"))
    assert delivered(things, "code", "sort=-code") == [10, 9, None]
    data(change(things, {"name": "code", "type": "string"}, query="?confirm=true"))
    assert data(things.post(f"items/things/{things.ids[2]}/revert/1"))["data"]["code"] == "n/a"


def test_renaming_moves_drafts_live_data_history_and_grants(things):
    narrow = things.as_role("narrow", [{"collection": "things", "action": "read", "fields": ["code"]}])
    data(things.patch(f"items/things/{things.ids[0]}", {"data": {"code": "draft"}}))
    renamed = {"name": "ref", "type": "string", "renamedFrom": "code"}
    assert change(things, renamed).status_code == 409
    data(change(things, renamed, {"name": "code", "type": "string"}, query="?confirm=true"))
    assert (delivered(things, "ref"), delivered(things, "code")) == (["10", "9", "n/a"], [None] * 3)
    assert [each["data"]["ref"] for each in data(things.get(f"items/things/{things.ids[0]}/revisions"))] == [
        "draft",
        "10",
    ]
    assert {"ref"} == {"ref", "code", "title"} & set(data(narrow.deliver("items", "things"))[0])


def test_an_option_that_does_not_fit_names_the_types_that_take_it(things):
    refusal = change(things, {"name": "code", "type": "text", "pattern": "a", "choices": ["a"]})
    assert refusal.json()["errors"][0]["message"] == "Does not apply to fields of type text, only to choice."


def test_removing_a_field_that_holds_data_needs_confirming(things):
    refusal = change(things)
    assert refusal.status_code == 409 and "?confirm=true" in refusal.json()["errors"][0]["message"]
    data(change(things, query="?confirm=true"))
    assert "code" not in data(things.visitor.deliver("items", "things"))[0]
    assert data(things.visitor.deliver("items", "things?search=10")) == []


def test_a_field_cannot_become_unique_over_duplicates(things):
    refused = things.patch(
        "collections/things", {"fields": [TITLE | {"unique": True}, {"name": "code", "type": "string"}]}
    )
    assert "Same" in error(refused, 409)["message"]
    things.publish("things", title="Same")


def test_a_change_that_would_break_a_page_or_a_rule_is_refused(things):
    page = things.publish_page(
        "home", {"component": "L", "source": {"collection": "things", "orderBy": "code"}}, title="Home"
    )
    assert "Home" in error(change(things, query="?confirm=true"), 409)["message"]
    assert "Home" in error(things.delete("collections/things?confirm=true"), 409)["message"]
    things.delete(f"pages/{page}")
    things.as_role("nines", [{"collection": "things", "action": "read", "filter": {"code": {"_eq": "9"}}}])
    assert "nines" in error(change(things, query="?confirm=true"), 409)["message"]


def test_deleting_a_collection_needs_confirming_and_leaves_nothing_for_its_successor(things):
    narrow = things.as_role("narrow", [{"collection": "things", "action": "read"}])
    things.collection("links", thing={"type": "relation", "collection": "things"})
    assert "links.thing" in error(things.delete("collections/things"), 409)["message"]
    assert things.delete("collections/links").status_code == 204
    assert "3 entries" in things.delete("collections/things").content.decode()
    assert things.delete("collections/things?confirm=true").status_code == 204
    assert things.visitor.deliver("items", "things").status_code == 404
    things.collection("things", title="string")
    assert data(things.visitor.deliver("items", "things")) == []
    assert narrow.deliver("items", "things").status_code == 404


def test_localizing_a_field_and_dropping_a_locale_carry_the_values(things):
    data(things.patch("site", {"locales": [{"code": "en"}, {"code": "fr"}]}))
    data(change(things, {"name": "code", "type": "string", "localized": True}, query="?confirm=true"))
    things.publish("things", things.ids[0], code={"fr": "dix"})
    assert delivered(things, "code", "sort=createdAt&locale=fr") == ["dix", "9", "n/a"]
    assert things.patch("site", {"locales": [{"code": "en"}]}).status_code == 409
    data(things.patch("site?confirm=true", {"locales": [{"code": "en"}]}))
    assert data(things.get(f"items/things/{things.ids[0]}"))["data"]["code"] == {"en": "10"}


def test_a_block_type_change_reaches_blocks_and_sections(api):
    data(api.post("block-types", {"name": "quote", "fields": [{"name": "text", "type": "text"}]}))
    api.collection("posts", body="blocks")
    quote = {"component": "quote", "data": {"text": "Hello"}}
    api.publish("posts", body=[quote])
    api.publish_page("home", quote)
    api.visitor.deliver("page", "home")
    data(
        api.patch(
            "block-types/quote?confirm=true", {"fields": [{"name": "words", "type": "text", "renamedFrom": "text"}]}
        )
    )
    assert data(api.visitor.deliver("items", "posts?search=hello"))[0]["body"][0]["data"] == {"words": "Hello"}
    assert api.visitor.deliver("page", "home").json()["sections"][0]["data"] == {"words": "Hello"}
    assert api.delete("block-types/quote").status_code == 409
    assert api.delete("block-types/quote?confirm=true").status_code == 204
    assert data(api.visitor.deliver("items", "posts"))[0]["body"] == []


def test_swapping_the_names_of_two_fields_refreshes_responses_and_the_index(api):
    api.collection("things", title="string", left="string", right="string")
    api.publish("things", left="apple", right="pear")
    fields = [{"name": name, "type": "string", "indexed": True} for name in ("left", "right")]
    data(change(api, *fields))
    assert delivered(api, "left") == ["apple"]
    data(change(api, fields[0] | {"renamedFrom": "right"}, fields[1] | {"renamedFrom": "left"}, query="?confirm=true"))
    assert delivered(api, "left") == ["pear"]
    assert delivered(api, "right", "filter[left]=pear") == ["apple"]


def first_section(api):
    return api.visitor.deliver("page", "home").json()["sections"][0]["data"]


def test_swapping_the_names_of_a_blocks_fields_refreshes_pages(api):
    left, right = ({"name": name, "type": "string"} for name in ("left", "right"))
    data(api.post("block-types", {"name": "pair", "fields": [left, right]}))
    api.publish_page("home", {"component": "pair", "data": {"left": "apple", "right": "pear"}})
    assert first_section(api)["left"] == "apple"
    swapped = [left | {"renamedFrom": "right"}, right | {"renamedFrom": "left"}]
    data(api.patch("block-types/pair?confirm=true", {"fields": swapped}))
    assert first_section(api)["left"] == "pear"


def test_a_new_label_of_a_blocks_field_shows_in_the_built_in_view(api):
    price = {"name": "price", "type": "integer"}
    data(api.post("block-types", {"name": "offer", "fields": [price]}))
    api.publish_page("home", {"component": "offer", "data": {"price": 5}})
    assert b"Price" in api.visitor.get("/view/demo/home").content
    data(api.patch("block-types/offer", {"fields": [price | {"label": "Cost"}]}))
    assert b"Cost" in api.visitor.get("/view/demo/home").content


def test_a_block_type_for_existing_sections_takes_over_their_values(api):
    api.publish_page("home", {"component": "hero", "data": {"heading": "Open", "note": None}})
    fields = [{"name": "heading", "type": "string", "localized": True}, {"name": "note", "type": "string"}]
    data(api.post("block-types", {"name": "hero", "fields": fields}))
    assert first_section(api) == {"heading": "Open", "note": None}


def test_json_that_becomes_blocks_is_checked_against_their_types(api):
    fields = [{"name": "text", "type": "string"}, {"name": "by", "type": "media", "many": True}]
    data(api.post("block-types", {"name": "quote", "fields": fields}))
    api.collection("things", title="string", body="json")
    api.publish("things", body=[{"id": "a", "component": "quote", "data": {"text": 7, "by": 5}}])
    data(change(api, {"name": "body", "type": "blocks"}, query="?confirm=true"))
    assert delivered(api, "body") == [[{"id": "a", "component": "quote", "data": {"text": "7", "by": []}}]]


def test_a_field_renamed_over_a_removed_one_leaves_that_one_in_history(things):
    data(things.patch("collections/things?confirm=true", {"fields": [TITLE | {"renamedFrom": "code"}]}))
    data(change(things, {"name": "title_removed", "type": "string"}))
    assert data(things.get(f"items/things/{things.ids[0]}/revisions"))[0]["data"] == {
        "title": "10",
        "title_removed": "Same",
    }


@pytest.mark.parametrize("kind", [{"type": "json", "localized": True}, {"type": "text"}])
def test_an_object_in_history_is_not_taken_for_translations(api, kind):
    api.collection("things", title="string", extra="json")
    thing = api.publish("things", extra={"colour": "red"})
    data(change(api, {"name": "extra", **kind}, query="?confirm=true"))
    converted = data(api.get(f"items/things/{thing}"))["data"]
    api.publish("things", thing, extra=None)
    assert data(api.post(f"items/things/{thing}/revert/1"))["data"] == converted


JSON, TRANSLATED_JSON = {"type": "json"}, {"type": "json", "localized": True}
LOOKS_TRANSLATED = {"en": "one", "fr": "un"}


@pytest.mark.parametrize(
    ("first", "changes", "expected"),
    [
        (JSON, [TRANSLATED_JSON], {"en": LOOKS_TRANSLATED}),
        (TRANSLATED_JSON, [JSON], "one"),
        (TRANSLATED_JSON, [JSON, TRANSLATED_JSON], LOOKS_TRANSLATED),
        (JSON, [TRANSLATED_JSON, JSON], LOOKS_TRANSLATED),
        ({"type": "string", "localized": True}, [JSON], "one"),
        (TRANSLATED_JSON, [None, JSON], "one"),
        (JSON, [None, TRANSLATED_JSON], {"en": LOOKS_TRANSLATED}),
    ],
)
def test_a_revision_keeps_its_meaning_when_json_is_localized_or_no_longer(api, first, changes, expected):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "fr"}]}))
    api.collection("things", title="string", extra=first)
    thing = api.publish("things", extra=LOOKS_TRANSLATED)
    api.publish("things", thing, extra=None)
    for kind in changes:
        data(change(api, *([{"name": "extra", **kind}] if kind else []), query="?confirm=true"))
    data(change(api, {"name": "more", "renamedFrom": "extra", **changes[-1]}, query="?confirm=true"))
    assert data(api.post(f"items/things/{thing}/revert/1"))["data"]["more"] == expected


def test_a_rollback_keeps_json_in_a_block_that_is_no_longer_localized(api):
    data(api.post("block-types", {"name": "map", "fields": [{"name": "at", **TRANSLATED_JSON}]}))
    page = api.publish_page("home", {"component": "map", "data": {"at": {"en": {"lat": 1}}}})
    data(api.patch(f"pages/{page}", {"layoutConfig": {"sections": []}}))
    release = data(api.post("releases", {"name": "Launch", "pages": [page]}))["id"]
    data(api.post(f"releases/{release}/publish"))
    data(api.patch("block-types/map?confirm=true", {"fields": [{"name": "at", **JSON}]}))
    data(api.post(f"releases/{release}/rollback"))
    assert first_section(api) == {"at": {"lat": 1}}


def test_a_field_that_a_section_filters_on_across_a_relation_can_be_retyped(things):
    things.collection("notes", title="string", about={"type": "relation", "collection": "things"})
    things.publish("notes", title="On ten", about=things.ids[0])
    source = {"collection": "notes", "filter": {"about": {"code": "10"}}}
    things.publish_page("home", {"component": "list", "source": source})
    data(change(things, {"name": "code", "type": "integer"}, query="?confirm=true"))
    assert [note["title"] for note in first_section(things)["items"]] == ["On ten"]


def test_a_section_whose_block_type_is_gone_is_reverted_to_what_it_held(api):
    data(api.post("block-types", {"name": "map", "fields": [{"name": "at", **JSON}]}))
    page = api.publish_page("home", {"component": "map", "data": {"at": {"lat": 1}}})
    data(api.patch(f"pages/{page}", {"layoutConfig": {"sections": []}, "status": "published"}))
    data(api.patch("block-types/map?confirm=true", {"fields": [TITLE]}))
    assert api.delete("block-types/map?confirm=true").status_code < 300
    [section] = data(api.post(f"pages/{page}/revert/1"))["layoutConfig"]["sections"]
    assert section["data"] == {"at": {"lat": 1}}
