from datetime import timedelta

import pytest
from django.utils import timezone

from cms.models import Revision
from tests.admin.entries.forms import Form, every_kind, stored
from tests.admin.entries.steps import ROOT
from tests.support.admin import member
from tests.support.api import data, layer


def paths(answer):
    return [error.get("path") for error in answer["errors"]]


def test_sending_back_every_value_changes_nothing(api):
    client = member(time_zone="Europe/Berlin")
    for collection, item_id in zip(("things", "_pages"), every_kind(api), strict=True):
        before, form = stored(api, collection, item_id), Form(client, collection, item_id)
        assert form.send(everything=True)["entry"]["revision"] == 1
        assert stored(api, collection, item_id) == before


def test_a_draft_evicts_nothing_and_publishing_shows_at_once(blog, editor, article):
    form = Form(editor, "articles", article)
    blog.visitor.deliver("items", "articles/rye")
    form.send(title="Spelt")
    response = blog.visitor.deliver("items", "articles/rye")
    assert (layer(response), data(response)["title"]) == ("process", "Rye")
    form.send("publish")
    assert data(blog.visitor.deliver("items", "articles/rye"))["title"] == "Spelt"


def test_a_draft_may_be_incomplete_but_is_not_published_so(blog, editor):
    form = Form(editor, "articles")
    assert "entry" in form.send("autosave", body="First thoughts")
    assert paths(form.send("publish", body="Second thoughts")) == ["title"]
    assert stored(blog, "articles", form.entry["id"])["body"] == "First thoughts"


def test_an_autosave_keeps_the_fields_that_are_valid(blog, editor, article):
    form = Form(editor, "articles")
    answer = form.send("autosave", title="Rye", slug="rye", views="many", body="A long text")
    assert sorted(paths(answer)) == ["slug", "views"]
    assert stored(blog, "articles", form.entry["id"])["body"] == "A long text"


def test_typing_leaves_one_revision_until_it_is_saved_or_pauses(editor, article):
    def bodies():
        return [each.data["body"] for each in Revision.objects.filter(item=article).order_by("number")][1:]

    form = Form(editor, "articles", article)
    form.send("autosave", body="a")
    form.send("autosave", body="ab")
    assert bodies() == ["ab"]
    form.send("save")
    form.send("autosave", body="abc")
    Revision.objects.update(created_at=timezone.now() - timedelta(hours=1))
    form.send("autosave", body="abcd")
    assert bodies() == ["ab", "abc", "abcd"]


def test_times_are_typed_in_the_editors_zone(blog, article):
    form = Form(member(time_zone="America/New_York"), "articles", article)
    year = timezone.now().year + 1
    form.send("schedule", times={"publishAt": f"{year}-07-01T09:00", "unpublishAt": f"{year}-12-01T09:00"}, title="B")
    entry = data(blog.get(f"items/articles/{article}"))
    assert (entry["publishAt"], entry["unpublishAt"]) == (f"{year}-07-01T13:00:00Z", f"{year}-12-01T14:00:00Z")
    assert "not in the scheduled version" in form.send(title="C")["entry"]["panel"]
    assert "clocks change" in form.send("schedule", times={"publishAt": "2099-03-08T02:30"})["errors"][0]["message"]
    form.send("schedule")
    assert data(blog.get(f"items/articles/{article}"))["publishAt"] is None
    assert data(blog.visitor.deliver("items", "articles/rye"))["title"] == "Rye"


@pytest.mark.parametrize(
    "value",
    ["\0", 5, True, [], [[]], {"en": {}}, {"xx": "a"}, [{"component": []}], {"sections": 1}, "9999-12-31T23:59"],
)
def test_no_value_in_any_field_is_a_server_error(api, value):
    client = member(time_zone="America/New_York")
    for collection, item_id in zip(("things", "_pages"), every_kind(api), strict=True):
        form = Form(client, collection, item_id)
        form.entry["revision"] = 0
        assert form.send(**dict.fromkeys(form.values, value))["errors"]
        assert Revision.objects.filter(item=item_id).count() == 1


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"{}", b'{"intent": "save", "zone": "Mars"}', b'{"intent": "save", "id": "x"}']
)
def test_a_malformed_submission_is_refused(blog, editor, body):
    assert editor.post(f"{ROOT}/articles/save/", body, "application/json").json()["errors"]
    assert data(blog.get("items/articles")) == []


def test_a_duplicate_starts_without_the_unique_values(editor, article):
    values = editor.get(f"{ROOT}/articles/new/?copy={article}").context["config"]["values"]
    assert (values["title"], values["slug"]) == ("Rye", None)


def test_a_singleton_opens_at_its_entry(api):
    api.collection("settings", motto="string", options={"singleton": True})
    item_id, client = api.draft("settings", motto="Fresh"), member()
    assert client.get(f"{ROOT}/settings/new/", follow=True).context["config"]["entry"]["id"] == item_id


def test_the_preview_shows_the_draft_here_or_in_the_frontend(blog, editor, article):
    def preview(where):
        return editor.get(f"{ROOT}/articles/{article}/preview/?in={where}").url

    Form(editor, "articles", article).send(title="Spelt")
    assert b"Spelt" in blog.visitor.get(preview("built-in")).content
    data(blog.patch("collections/articles", {"urlPattern": "/blog/{slug}"}))
    data(blog.patch("site", {"frontendUrl": "https://site.example"}))
    address, _, query = preview("frontend").partition("?")
    assert address == "https://site.example/blog/rye"
    assert data(blog.visitor.deliver("items", f"articles/rye?{query}"))["title"] == "Spelt"
    data(blog.patch("site", {"previewUrl": "https://site.example/api/draft"}))
    assert preview("frontend").startswith("https://site.example/api/draft?preview=")


def test_a_form_that_is_too_large_is_told_so(editor, article, settings):
    form = Form(editor, "articles", article)
    assert form.send(body="x" * settings.DATA_UPLOAD_MAX_MEMORY_SIZE)["errors"][0]["code"] == "TOO_LARGE"
