import pytest

from tests.admin.entries.forms import Form, block_type, stored
from tests.support.admin import member
from tests.support.api import data


def test_changes_to_different_fields_merge(blog, article, two_forms):
    first, second = two_forms
    first.send("autosave", title="Spelt")
    first.send("autosave", title="Spelt bread")
    assert second.send(body="More rise.")["merged"]["values"]["title"] == "Spelt bread"
    assert stored(blog, "articles", article).items() >= {"title": "Spelt bread", "body": "More rise."}.items()


@pytest.mark.parametrize(("choice", "title"), [("mine", "Mine"), ("theirs", "Imported")])
def test_a_real_conflict_saves_nothing_until_someone_chooses(blog, editor, article, choice, title):
    form = Form(editor, "articles", article)
    blog.publish("articles", article, title="Imported")
    clashes = form.send("publish", title="Mine", body="Typed")["clashes"]
    assert list(clashes) == ["Title"] and stored(blog, "articles", article)["body"] == "Less rise."
    form.send("publish", {clashes["Title"]: choice})
    delivered = data(blog.visitor.deliver("items", "articles/rye"))
    assert (delivered["title"], delivered["body"]) == (title, "Typed")


def test_a_choice_lapses_when_their_value_changes_again(two_forms):
    first, second = two_forms
    first.send(title="One")
    key = second.send(title="Mine")["clashes"]["Title"]
    first.send(title="Two")
    assert "Two" in second.send(choices={key: "mine"})["conflict"]


def test_saving_a_deleted_entry_says_so(blog, article, two_forms):
    blog.delete(f"items/articles/{article}")
    assert "bin" in two_forms[0].send(title="Late")["errors"][0]["message"]


def text(key, words=None):
    return {"id": key, "component": "text", "data": {"words": words or key}}


@pytest.fixture
def page_forms(api):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    block_type(api, "text", words="string")
    page_id = api.publish_page("home", *map(text, "abc"))
    return Form(member(), "_pages", page_id), Form(member(), "_pages", page_id)


def layout(written):
    """`a b=x` is the section a as it was, then b with the words x."""
    return {"sections": [text(*each.split("=")) for each in written.split()]}


@pytest.mark.parametrize(
    ("theirs", "mine", "merged"),
    [
        ("a=x b c", "a b c=y", "a=x b c=y"),
        ("c a b", "a b=y c", "c a b=y"),
        ("a t b c", "m a b c n", "m a t b c n"),
        ("a c", "a=y b c", "a=y c"),
        ("a b t c", "c a", "c a t"),
    ],
)
def test_sections_merge_one_by_one(api, page_forms, theirs, mine, merged):
    first, second = page_forms
    first.send(layoutConfig=layout(theirs))
    second.send(layoutConfig=layout(mine))
    assert stored(api, "_pages", first.entry["id"])["layoutConfig"] == layout(merged)


@pytest.mark.parametrize(
    ("theirs", "mine", "clash"),
    [("a=x b c", "a=y b c", "Text › Words"), ("b c", "a=y b c", "Text"), ("b a c", "a c b", "Order")],
)
def test_sections_clash_only_where_both_changed(page_forms, theirs, mine, clash):
    first, second = page_forms
    first.send(layoutConfig=layout(theirs))
    assert list(second.send(layoutConfig=layout(mine))["clashes"]) == [f"Sections › {clash}"]


def test_translations_of_one_field_merge(api, page_forms):
    first, second = page_forms
    first.send(title={"en": "Home", "de": None})
    second.send(title={"en": "A page", "de": "Start"})
    assert stored(api, "_pages", first.entry["id"])["title"] == {"en": "Home", "de": "Start"}
