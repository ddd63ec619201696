import pytest

from tests.admin.entries.forms import Form, stored
from tests.admin.entries.steps import ROOT
from tests.support.admin import member
from tests.support.api import data


def screens(item_id):
    rest = ("", "?column=body", "pick/", "bin/", f"{item_id}/", f"{item_id}/history/", f"{item_id}/preview/")
    return ["/admin/sites/demo/", f"{ROOT}/articles/new/?copy={item_id}", *(f"{ROOT}/articles/{each}" for each in rest)]


def everything_shown(client, item_id):
    return "".join(client.get(path, follow=True).text for path in screens(item_id))


def with_role(api, *permissions):
    data(api.post("roles", {"name": "custom", "permissions": [{"collection": "articles"} | p for p in permissions]}))
    return member("custom")


@pytest.mark.parametrize("role", ["reader", "author"])
def test_other_peoples_drafts_stay_unseen_and_unchanged(blog, article, role):
    data(blog.patch(f"items/articles/{article}", {"data": {"title": "Secret"}}))
    blog.draft("articles", title="Secret")
    blog.delete(f"items/articles/{blog.draft('articles', title='Secret')}")
    client = member(role)
    shown = everything_shown(client, article)
    assert "Rye" in shown and "Secret" not in shown
    form = Form(client, "articles", article)
    assert form.entry["editable"] == []
    for answer in (form.send(title="Mine"), form.send("publish")):
        assert answer["errors"] and "Secret" not in str(answer)
    for verb in ("publish", "unpublish", "delete"):
        client.post(f"{ROOT}/articles/{verb}/?id={article}")
    assert data(blog.visitor.deliver("items", "articles/rye"))["title"] == "Rye"


def test_a_hidden_field_or_collection_shows_nowhere_and_survives_an_edit(blog, article):
    blog.publish("articles", article, body="Secret", author=blog.publish("authors", name="Secret"))
    client = with_role(blog, {"action": "read", "fields": ["title", "author"]}, {"action": "update"})
    shown = everything_shown(client, article)
    assert "Secret" not in shown and "Authors" not in shown
    assert client.get(f"{ROOT}/authors/pick/").status_code == 404
    form = Form(client, "articles", article)
    assert "Secret" not in str(form.send(title="Spelt"))
    assert stored(blog, "articles", article)["body"] == "Secret"
    assert form.send(body="Guess")["errors"][0]["message"] == "There is no field body."


def test_a_role_that_only_creates_hands_in_its_entry_once(blog):
    form = Form(with_role(blog, {"action": "read"}, {"action": "create"}), "articles")
    assert not form.entry["autosaves"]
    assert form.send(title="Idea")["leave"] == f"{ROOT}/articles/"
    assert len(data(blog.get("items/articles"))) == 1


def test_another_sites_entry_is_not_found(editor, new_site):
    other = new_site("other")
    other.collection("articles", title="string")
    item_id = other.publish("articles", title="Secret")
    assert "Secret" not in everything_shown(editor, item_id)
    assert editor.post(f"{ROOT}/articles/delete/?id={item_id}").status_code == 404
