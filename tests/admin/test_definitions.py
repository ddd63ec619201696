"""The forms for collections, block types, roles and settings, sent as a browser would send them."""

from html.parser import HTMLParser

import pytest
from django.test import Client

from cms.models import Site, User
from tests.support.admin import member
from tests.support.api import data

SITE = "/admin/sites/demo/"
MARKUP = '"><script>alert(1)</script>'


class Filled(HTMLParser):
    """What the page's form would post untouched."""

    def __init__(self, response):
        super().__init__()
        self.values, self.templates, self.select, self.textarea = {}, 0, None, None
        self.feed(response.text.partition('id="definition"')[2])

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        self.templates += tag == "template"
        if self.templates:
            return
        if tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.values.setdefault(given["name"], []).append(given.get("value", "on" if "checked" in given else ""))
        elif tag in ("select", "textarea"):
            setattr(self, tag, given["name"])
        elif tag == "option" and ("selected" in given or self.select not in self.values):
            self.values[self.select] = [given["value"]]

    def handle_data(self, text):
        if self.textarea:
            self.values[self.textarea] = [text.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self.templates -= tag == "template"
        self.textarea = None


@pytest.fixture
def admin(blog):
    return member()


def submit(browser, path, changes=None):
    return browser.post(SITE + path, Filled(browser.get(SITE + path)).values | (changes or {}))


def test_saving_a_collection_untouched_keeps_every_option(api, admin):
    data(api.post("block-types", {"name": "Hero", "label": MARKUP, "fields": [{"name": "line", "type": "string"}]}))
    fields = {
        "title": {"type": "string", "required": True, "localized": True, "searchable": True, "min": 1, "max": 80},
        "code": {"type": "slug", "unique": False, "pattern": "[a-z]+", "help": MARKUP},
        "intro": {"type": "text", "default": " Two\nlines "},
        "price": {"type": "decimal", "min": "0", "default": "9.90", "indexed": True},
        "rank": {"type": "integer", "min": 0, "default": 0},
        "open": {"type": "boolean", "default": False},
        "day": {"type": "date", "max": "2099-01-01"},
        "tags": {"type": "choice", "many": True, "choices": ["a, b", MARKUP], "default": ["a, b"]},
        "extra": {"type": "json", "default": "42"},
        "parent": {"type": "relation", "collection": "things"},
        "page": {"type": "relation", "collection": "_pages"},
        "parts": {"type": "blocks", "components": ["Hero"], "max": 3},
    }
    before = api.collection("things", options={"label": MARKUP, "urlPattern": "/t/{id}"}, **fields)
    assert submit(admin, "model/collections/things/").status_code == 302
    assert submit(admin, "model/block-types/Hero/").status_code == 302
    after = data(api.get("collections/things"))
    assert [field.pop("label") for field in after["fields"]][:2] == ["Title", "Code"]
    assert after == before


def test_the_largest_collection_can_be_saved(api, admin):
    api.collection("wide", **{f"field{n}": "string" for n in range(200)})
    assert submit(admin, "model/collections/wide/").status_code == 302


@pytest.mark.parametrize(
    "limits",
    [
        {"fields": []},
        {"fields": ["title", "id"], "filter": {"createdBy": {"_eq": "$CURRENT_USER"}}},
        {"filter": {"views": {"_gte": 1, "_lt": 9}, "author.name": "Ada"}},
        {"filter": {"_or": [{"title": {"_in": ["a", "b"]}}, {"body": {"_null": True}}]}},
        {"filter": {"_or": [{"title": "a", "views": 1}, {"author": {"name": {"_in": ["x, y"]}}}]}},
        {"filter": {"_or": []}},
        {"filter": {"title": {"_eq": " padded "}, "body": {"_null": False}}},
    ],
)
def test_saving_a_role_untouched_keeps_its_rules(api, admin, limits):
    rules = [{"collection": "articles", "action": action, **limits} for action in ("read", "update")]
    before = data(api.post("roles", {"name": "desk", "permissions": rules, "manage": ["keys"]}))
    assert submit(admin, "roles/desk/").status_code == 302
    assert data(api.get("roles/desk")) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"permissions-0-conditions": []}, "Complete at least one condition"),
        ({"permissions-0-conditions-0-value": "many"}, "Must be a whole number"),
        ({"permissions-0-conditions-0-value": ""}, "This test needs a value"),
        ({"permissions-0-conditions-0-operator": "_contains"}, "does not apply to views"),
        ({"permissions-0-reach": "json", "permissions-0-filter": "{"}, "valid JSON"),
        ({"permissions-0-reach": "json", "permissions-0-filter": "[1]"}, "Expected a dictionary"),
        ({"permissions-0-reach": "json", "permissions-0-filter": '{"views": 1' + "0" * 30 + "}"}, "whole number"),
        ({"permissions-0-reach": "json", "permissions-0-filter": "[" * 100_000}, "valid JSON"),
        ({"permissions-0-actions": []}, "is required"),
        ({"name": "editor"}, "exists already"),
    ],
)
def test_a_wrong_rule_is_explained_and_never_widens_the_role(api, admin, changes, message):
    rules = [{"collection": "articles", "action": "read", "filter": {"views": {"_gt": 5}}}]
    before = data(api.post("roles", {"name": "desk", "permissions": rules}))
    assert message in submit(admin, "roles/desk/", changes).text
    assert data(api.get("roles/desk")) == before


@pytest.mark.parametrize(
    ("changes", "row", "field"),
    [
        ({"fields-1-name": "title"}, 1, "name"),
        ({"fields-3-default": "many"}, 3, "default"),
        ({"fields-3-min": "5", "fields-3-max": "1"}, 3, "max"),
        ({"fields-2-type": "json", "fields-2-default": "{"}, 2, "default"),
        ({"fields-0-pattern": "("}, 0, "pattern"),
        ({"fields-4-collection": ""}, 4, "collection"),
    ],
)
def test_an_error_stands_beside_its_field_and_keeps_the_typing(admin, changes, row, field):
    refused = submit(admin, "model/collections/articles/", changes | {"label": "Typed"})
    assert Filled(refused).values["label"] == ["Typed"]
    assert list(refused.context_data["form"].rows.forms[row].errors) == [field]


def test_a_confirmation_holds_only_for_the_change_that_was_reported(blog, admin):
    blog.publish("articles", title="One", body="Text", views=1)
    path, without_body = "model/collections/articles/", {"fields": ["0", "1", "3", "4"]}
    confirm = {"confirm": submit(admin, path, without_body).context_data["view"].confirmation}
    assert "articles.views loses its value" in submit(admin, path, {"fields": ["0", "1", "4"]} | confirm).text
    assert submit(admin, path, without_body | confirm).status_code == 302
    assert data(blog.deliver("items", "articles"))[0].keys() & {"body", "views"} == {"views"}


def test_removing_a_translated_locale_is_confirmed(api, admin):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    api.collection("notes", text={"type": "string", "localized": True})
    api.publish("notes", text={"en": "Yes", "de": "Ja"})
    assert "notes.text loses its value" in submit(admin, "settings/", {"locales": ["0"]}).text
    assert data(api.deliver("items", "notes?locale=de"))[0]["text"] == "Ja"


def test_a_form_does_not_undo_what_someone_else_saved(blog, admin):
    opened = Filled(admin.get(f"{SITE}model/collections/authors/")).values
    data(blog.patch("collections/authors", {"public": False}))
    assert "Someone else has changed this" in admin.post(f"{SITE}model/collections/authors/", opened).text
    assert not data(blog.get("collections/authors"))["public"]


def test_deleting_a_collection_takes_its_name(blog, admin):
    path = f"{SITE}model/collections/articles/delete/"
    assert admin.post(path, {"name": "yes"}).status_code == blog.get("collections/articles").status_code == 200
    admin.post(path, {"name": "articles"})
    assert blog.get("collections/articles").status_code == 404


def test_an_empty_installation_leads_to_its_first_site(database):
    root = Client()
    root.force_login(User.objects.create_superuser("root"))
    assert "/admin/new-site/" in root.get("/admin/").text.partition("<main")[2]
    assert "id" in root.post("/admin/new-site/", {"name": "Shop", "id": "My shop"}).context_data["form"].errors
    assert root.post("/admin/new-site/", {"name": "Shop", "id": "shop"}).status_code == 302
    assert "exists already" in root.post("/admin/new-site/", {"name": "Other", "id": "shop"}).text
    assert Site.objects.get().name == "Shop"


def test_markup_in_any_name_shows_as_text(api):
    root = member(is_superuser=True, first_name=MARKUP)
    data(api.patch("site", {"name": MARKUP}))
    data(api.post("block-types", {"name": "Hero", "label": MARKUP}))
    api.collection("things", options={"label": MARKUP}, title={"type": "choice", "label": MARKUP, "choices": [MARKUP]})
    rule = {"collection": "things", "action": "read", "fields": ["title"], "filter": {"title": MARKUP}}
    api.as_role("desk", [rule])
    key = data(api.post("api-keys", {"name": MARKUP, "role": "desk"}))["id"]
    link = data(api.post("members", {"email": "new@example.com", "role": "desk"}))["link"]
    screens = ["settings/", "roles/", "roles/desk/", "members/", "keys/", f"keys/{key}/revoke/", f"audit/?q={MARKUP}"]
    screens += [f"members/{root.user.principal}/{end}" for end in ("", "remove/", "reset/")]
    for kind, name in (("collections", "things"), ("block-types", "Hero")):
        screens += [f"model/{kind}/{end}" for end in ("", f"{name}/", f"{name}/delete/")]
    for address in [*(SITE + each for each in screens), "/admin/users/", f"/admin/users/{root.user.pk}/", link]:
        page = root.get(address)
        assert page.status_code == 200 and "&lt;script&gt;" in page.text and "<script>alert" not in page.text, address
