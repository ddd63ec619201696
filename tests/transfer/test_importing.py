import json
from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.models import Item, Revision
from tests.support.api import data, layer
from tests.transfer.conftest import drafts, entries, types, workbook


def test_the_artists_import_with_their_types_and_are_served(api, shell, shared_data):
    said = shell.run("import", "demo", "artists", shared_data / "artist_data.csv", "--publish", "--public")
    assert "sourceId: integer, from “id”" in said and "3,532 created" in said
    kinds = types(api, "artists")
    assert [name for name in kinds if kinds[name] == "integer"] == ["sourceId", "yearOfBirth", "yearOfDeath"]
    assert api.visitor.deliver("items", "artists").json()["meta"]["total"] == 3532
    [abbey] = data(api.visitor.deliver("items", "artists?filter[sourceId][_eq]=0"))
    assert (abbey["name"], abbey["dates"], abbey["yearOfDeath"]) == ("Abbey, Edwin Austin", "1852–1911", 1911)


def test_csv_spectrum_gives_its_expected_values(api, shell, shared_data):
    files = sorted((shared_data / "csv-spectrum" / "csvs").iterdir())
    assert len(files) == 11
    for path in files:
        expected = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_bytes())
        shell.run("import", "demo", path.stem, path)
        assert [{key: str(row.get(key, "")) for key in expected[0]} for row in drafts(api, path.stem)] == expected


def test_a_new_collection_is_private_and_its_rows_are_drafts(api, shell):
    assert "new and private" in shell.imports("notes", "title\nOne\n")
    assert api.visitor.deliver("items", "notes").status_code == 404
    assert data(api.deliver("items", "notes")) == []
    assert drafts(api, "notes") == [{"title": "One"}]


def test_columns_are_typed_without_losing_anything(api, shell):
    cells = {
        "Zip Code": "08123",
        "phone": "+4930123456",
        "barcode": "12345678901234567",
        "part": "12E3",
        "createdAt": "2027-01-31T10:00:00+01:00",
        "Größe": "1.50",
        "2027": "-4",
        "名前": "TRUE",
        "slug": "a-b",
        "shape": "[1]",
        "long": "x" * 501,
    }
    shell.imports("things", f"{','.join(cells)}\n{','.join(cells.values())}\n", "--header-row", "1")
    assert drafts(api, "things") == [
        {
            **{name: cells[name] for name in ("phone", "barcode", "part", "slug", "shape", "long")},
            "zipCode": "08123",
            "sourceCreatedAt": "2027-01-31T09:00:00Z",
            "grosse": "1.50",
            "column2027": -4,
            "column": True,
        }
    ]
    assert [types(api, "things")[name] for name in ("slug", "shape", "long")] == ["slug", "string", "text"]


def test_a_second_file_finds_the_fields_that_the_first_one_made(api, shell):
    for _ in range(2):
        said = shell.imports("things", "ID,名前,住所,Größe,a,a\n1,x,y,2,3,4\n", "--key", "id")
    assert "1 unchanged" in said
    assert drafts(api, "things") == [{"sourceId": 1, "column": "x", "column2": "y", "grosse": 2, "a": 3, "a2": 4}]


def test_the_last_row_counts_for_a_type_and_the_type_can_be_chosen(api, shell):
    said = shell.imports("things", "n,m\n" + "1,1\n" * 1200 + "n/a,2\n", "--type", "m=string")
    assert "n: string (row 1202 has “n/a”)" in said
    assert types(api, "things") == {"n": "string", "m": "string"}


def test_errors_name_row_and_column_and_nothing_is_kept(blog, shell):
    good = "".join(f"T,s{n},{n}\n" for n in range(1100))
    said = shell.refuses("articles", f"Title,Slug,Views\n{good}T,a,many\n,b,1\nT,not a slug,1\nT\0,c,1\n", "--publish")
    assert [line.partition(":")[0] for line in said.splitlines()] == [
        "Nothing was imported.",
        "Row 1102, column “Views”",
        "Row 1103, column “Title”",
        "Row 1104, column “Slug”",
        "Row 1105, column “Title”",
    ]
    assert not Item.objects.exists()


def test_a_failed_import_leaves_no_collection(api, shell):
    assert "Row 3, column “slug”: Another item already has this slug" in shell.refuses("tags", "slug\na\na\n")
    assert api.get("collections/tags").status_code == 404


def test_a_dry_run_counts_and_keeps_nothing(blog, shell):
    blog.publish("articles", title="Old", slug="a")
    blog.visitor.deliver("items", "articles")
    said = shell.imports("articles", "title,slug\nNew,a\nOther,b\n", "--key", "slug", "--publish", "--dry-run")
    assert "1 created, 1 updated" in said and "dry run" in said
    assert layer(blog.visitor.deliver("items", "articles")) == "process"
    assert drafts(blog, "articles") == [{"title": "Old", "slug": "a"}]
    shell.imports("fresh", "a\n1\n", "--dry-run")
    assert blog.get("collections/fresh").status_code == 404


def test_an_update_by_key_evicts_only_what_it_changed(blog, shell):
    shell.imports("articles", "title,slug,views\nA,a,1\nB,b,2\n", "--publish")
    before = [data(blog.visitor.deliver("items", f"articles/{slug}")) for slug in "ab"]
    assert blog.visitor.deliver("items", "articles/c").status_code == 404
    said = shell.imports("articles", "slug,views,title\na,1,A\nb,,B\nc,3,C\n", "--key", "slug", "--publish")
    assert "1 created, 1 updated, 1 unchanged" in said
    first, second, third = (blog.visitor.deliver("items", f"articles/{slug}") for slug in "abc")
    assert (layer(first), data(first)) == ("process", before[0])
    assert (data(second)["id"], data(second)["views"], data(third)["views"]) == (before[1]["id"], None, 3)
    assert Revision.objects.filter(item=before[0]["id"]).count() == 1


def test_a_key_need_not_be_unique_in_the_schema_but_must_name_one_entry(blog, shell):
    for title in ("One", "Twice", "Twice"):
        blog.draft("articles", title=title)
    shell.imports("articles", "title,views\nOne,5\n", "--key", "title")
    assert drafts(blog, "articles")[0] == {"title": "One", "views": 5}
    said = shell.refuses("articles", "title,views\nTwice,1\nNew,2\nNew,3\n,4\n", "--key", "title")
    assert "Row 2, column “title”: Several entries have" in said
    assert "Row 4, column “title”: Row 3 has the same key" in said
    assert "Row 5, column “title”: Is empty" in said


def test_relations_go_by_slug_and_media_by_key(blog, shell):
    ann, bo = (blog.publish("authors", slug=slug) for slug in ("ann", "bo"))
    asset = data(blog.post("media/docs/a.txt", b"hello", {"Content-Type": "text/plain"}))
    blog.collection("books", by={"type": "relation", "collection": "authors", "many": True}, file="media")
    shell.imports("books", f'by,file\n"bo, ann",docs/a.txt\n{ann},\n')
    assert [entry.data for entry in Item.objects.filter(collection__name="books").order_by("id")] == [
        {"by": [bo, ann], "file": asset["id"]},
        {"by": [ann]},
    ]
    said = shell.refuses("books", "by,file\nnobody,docs/b.txt\n")
    assert "column “by”: No entry in authors with the slug “nobody”" in said
    assert "column “file”: There is no asset with the key “docs/b.txt”" in said


def test_a_row_may_point_at_a_later_one(api, shell):
    api.collection("topics", slug="slug", parent={"type": "relation", "collection": "topics", "required": True})
    content, options = "slug,parent\nleaf,root\nroot,root\n", ("--publish", "--key", "slug")
    assert "2 created, 0 updated, 0 unchanged, 2 published" in shell.imports("topics", content, *options)
    assert data(api.visitor.deliver("items", "topics/leaf?fields=parent.slug"))["parent"]["slug"] == "root"
    assert "2 unchanged" in shell.imports("topics", content, *options)
    assert "1 created, 1 updated" in shell.imports("topics", "slug,parent\nleaf,new\nnew,root\n", *options)
    assert "Row 2, column “parent”: No entry" in shell.refuses("topics", "slug,parent\nx,missing\n")


def test_localized_fields_take_a_column_for_each_locale(api, shell):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}, {"code": "fr"}]}))
    shell.imports("words", "slug,title,Title (de)\ncat,Cat,Katze\n")
    shell.imports("words", "slug,title\ncat,Chat\n", "--key", "slug", "--locale", "fr")
    shell.imports("words", [{"slug": "cat", "title": {"de": "Kater"}}], "--key", "slug", name="w.json")
    assert drafts(api, "words") == [{"slug": "cat", "title": {"en": "Cat", "de": "Kater", "fr": "Chat"}}]


def test_an_unknown_column_is_left_out_only_if_it_cannot_be_a_misspelling(blog, shell):
    assert "No field matches “nmae”" in shell.refuses("authors", "nmae,slug\nAnn,ann\n")
    shell.imports("authors", "nmae,slug\nAnn,ann\n", "--ignore", "nmae")
    assert "Left out “age”" in shell.imports("authors", "name,slug,bio,age\nBo,bo,,7\n")
    assert drafts(blog, "authors") == [{"slug": "ann"}, {"name": "Bo", "slug": "bo"}]


def test_an_empty_cell_takes_the_default_in_a_new_entry(api, shell):
    api.collection("jobs", name="string", state={"type": "choice", "choices": ["Open", "Done"], "default": "Open"})
    shell.imports("jobs", "name,state\na,\nb,DONE\n")
    assert [row["state"] for row in drafts(api, "jobs")] == ["Open", "Done"]


def test_an_editor_who_read_an_entry_before_the_import_cannot_overwrite_it(blog, shell):
    key = blog.draft("articles", title="Old", slug="a")
    etag = blog.get(f"items/articles/{key}").headers["ETag"]
    shell.imports("articles", "slug,title\na,New\n", "--key", "slug")
    assert blog.patch(f"items/articles/{key}", {"data": {"title": "Mine"}}, {"If-Match": etag}).status_code == 412


def test_queries_do_not_grow_with_the_rows_of_a_batch(blog, shell):
    blog.publish("authors", slug="ann")
    counts = []
    for size in (60, 180):
        content = "title,slug,author\n" + "".join(f"T,s{size}-{n},ann\n" for n in range(size))
        with CaptureQueriesContext(connection) as queries:
            shell.imports("articles", content, "--publish", "--key", "slug")
        counts.append(len(queries))
    assert counts[1] <= counts[0] and len(entries(blog, "articles")) == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere", "a", "rows.csv"], "There is no site nowhere"),
        (["demo", "Bad Name", "rows.csv"], "lower-case letters"),
        (["demo", "a", "missing.csv"], "No such file"),
        (["demo", "a", "rows.csv", "--key", "b"], "--key names “b”"),
        (["demo", "a", "rows.csv", "--encoding", "hex"], "no encoding hex"),
        (["demo", "a", "rows.csv", "--time-zone", "../x"], "no time zone"),
        (["demo", "a", "rows.csv", "--locale", "xx"], "no locale xx"),
        (["demo", "a", "rows.csv", "--type", "a=float"], "“float” is no type"),
        (["demo", "a", "rows.csv", "--separator", "ab"], "single character"),
    ],
)
def test_a_wrong_argument_is_named(api, shell, monkeypatch, arguments, cause):
    monkeypatch.chdir(shell.file("rows.csv", "a\n1\n").parent)
    assert cause in shell.refused("import", *arguments)


def test_rows_of_a_large_batch_are_found_by_any_of_their_words(api, shell):
    long = "x" * 45
    texts = [f"Plain {n}" for n in range(60)] + ["Größe it's a:b", "東京タワー", f"{long}a {long}b", "!!!"]
    shell.imports("notes", [{"text": text} for text in texts], "--publish", name="rows.json")
    for word, text in {"grosse": texts[-4], "東京": texts[-3], long: texts[-2], "59": "Plain 59"}.items():
        assert [each["text"] for each in data(api.deliver("items", f"notes?search={quote(word)}"))] == [text]


def test_a_workbook_of_many_rows_is_read_whole(api, shell):
    rows = [[f"Row {n}", n] for n in range(1500)]
    assert "1,500 created" in shell.imports("notes", workbook(["title", "n"], *rows), name="rows.xlsx")
    shell.run("export", "demo", "notes", path := shell.folder / "out.json")
    assert [[each["title"], each["n"]] for each in json.loads(path.read_bytes())] == rows
