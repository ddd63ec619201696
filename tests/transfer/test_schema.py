import json

import pytest

from tests.support.api import data
from tests.transfer.conftest import drafts, types


def relation(name, target):
    return {"name": name, "type": "relation", "collection": target}


def blocks(*components):
    return {"name": "parts", "type": "blocks", "components": list(components)}


TANGLED = {
    "format": "lumibase-schema",
    "version": 1,
    "locales": [{"code": "de"}, {"code": "en"}],
    "blockTypes": [
        {"name": "row", "fields": [blocks("cell")]},
        {"name": "cell", "fields": [blocks("row"), relation("book", "books")]},
    ],
    "collections": [
        {"name": "books", "public": True, "fields": [relation("by", "writers"), blocks("row")]},
        {"name": "writers", "urlPattern": "/{best}", "fields": [relation("best", "books")]},
    ],
}


def exported(shell, site="demo"):
    return json.loads(shell.run("schema", "export", site))


def test_definitions_that_point_at_each_other_come_and_go(api, new_site, shell):
    path = shell.file("schema.json", TANGLED)
    assert "+ field books.by: relation" in shell.run("schema", "diff", "demo", path)
    assert exported(shell)["collections"] == []
    assert "differs" in shell.refused("schema", "diff", "demo", path, "--check")
    shell.run("schema", "apply", "demo", path)
    assert "has this schema already" in shell.run("schema", "diff", "demo", path, "--check")
    new_site("other")
    shell.run("schema", "apply", "other", shell.file("copy.json", exported(shell)))
    assert shell.run("schema", "export", "other") == shell.run("schema", "export", "demo")
    shell.run("schema", "apply", "demo", shell.file("none.json", TANGLED | {"blockTypes": [], "collections": []}))
    assert (exported(shell)["collections"], exported(shell)["blockTypes"]) == ([], [])


def test_a_rename_needs_confirming_and_may_stay_in_the_file(blog, shell):
    blog.publish("authors", name="Ann", bio="Writes")
    blog.visitor.deliver("items", "authors")
    document = exported(shell)
    document["collections"][1]["fields"][2] |= {"name": "about", "renamedFrom": "bio"}
    path = shell.file("schema.json", document)
    assert "! authors.bio is renamed in 1 entry" in shell.run("schema", "diff", "demo", path)
    assert "--confirm" in shell.refused("schema", "apply", "demo", path)
    assert drafts(blog, "authors") == [{"name": "Ann", "bio": "Writes"}]
    shell.run("schema", "apply", "demo", path, "--confirm")
    assert data(blog.visitor.deliver("items", "authors"))[0]["about"] == "Writes"
    assert "already" in shell.run("schema", "apply", "demo", path)


def test_a_collection_missing_from_the_file_is_not_erased_unasked(blog, shell):
    blog.draft("articles", title="Kept")
    document = exported(shell)
    del document["collections"][0]
    assert "articles is erased for good in 1 entry" in shell.refused(
        "schema", "apply", "demo", shell.file("s.json", document)
    )
    assert drafts(blog, "articles") == [{"title": "Kept"}]


def test_a_new_block_type_keeps_the_sections_that_use_its_name(api, shell):
    api.publish_page("home", {"id": "a", "component": "hero", "data": {"text": "Hi"}})
    document = exported(shell) | {"blockTypes": [{"name": "hero", "fields": [{"name": "text", "type": "string"}]}]}
    shell.run("schema", "apply", "demo", shell.file("s.json", document))
    assert api.visitor.deliver("page", "home").json()["sections"][0]["data"] == {"text": "Hi"}


def test_a_fault_anywhere_applies_nothing(blog, shell):
    document = exported(shell)
    document["collections"][0]["fields"].append({"name": "extra", "type": "text"})
    document["collections"][1]["fields"].append(relation("boss", "nobody"))
    assert "collections.authors.fields.3.collection" in shell.refused(
        "schema", "apply", "demo", shell.file("s.json", document)
    )
    assert "extra" not in types(blog, "articles")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ([], "not in the format"),
        (TANGLED | {"version": 2}, "version 2"),
        ({"format": "lumibase-schema", "version": 1}, "collections: This field is required"),
        (TANGLED | {"collections": [{"name": "a"}, {"name": "a"}]}, "listed twice"),
    ],
)
def test_a_wrong_file_is_refused(api, shell, content, cause):
    assert cause in shell.refused("schema", "apply", "demo", shell.file("s.json", content))
