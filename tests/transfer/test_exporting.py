import csv
import json

import pytest
from openpyxl import load_workbook

from cms.content import rows
from cms.models import Item
from cms.query.reading import Reader
from tests.support.api import data
from tests.transfer.conftest import drafts

FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl"]
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "'=1", "''=1"]
TEXTS = [*FORMULAS, "'", " padded ", "  ", 'a\r\nb\n"c",;', "007", "#N/A", "_x0041_", "\x01", "e\u0308", "[1]", "Total"]
VALUES = [
    *({"text": text} for text in TEXTS),
    {"number": -(2**63), "price": "-123456789012345678.123456789", "day": "0999-01-02", "flag": False},
    {"number": 0, "price": "1.230", "day": "2027-02-01", "at": "2027-01-02T03:04:05.000006Z", "flag": True},
    {"at": "2027-01-02T00:00:00Z", "price": "0.00000001", "tags": ["a,b", "[c]"], "extra": "=1", "state": None},
    {"extra": {"a": [1.5, None, 1.0]}, "title": {"de": "Hallo"}, "body": "<p>a &amp; b</p>"},
    {"parts": [{"id": "x", "component": "quote", "data": {"words": "Hi"}}], "title": {"en": "Hi", "de": "=x"}},
    {"state": None},
]


def furnish(api):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    data(api.post("block-types", {"name": "quote", "fields": [{"name": "words", "type": "text"}]}))
    api.collection(
        "things",
        text="text",
        number="integer",
        price="decimal",
        day="date",
        at="datetime",
        flag="boolean",
        extra="json",
        body="richtext",
        parts="blocks",
        tags={"type": "string", "many": True},
        title={"type": "string", "localized": True},
        state={"type": "choice", "choices": ["new"], "default": "new"},
    )


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_comes_back_exactly_here_and_in_another_site(api, new_site, shell, kind):
    other = new_site("other")
    for site in (api, other):
        furnish(site)
    data(api.post("items/things/bulk", {"op": "create", "items": [{"data": each} for each in VALUES]}))
    shell.run("export", "demo", "things", path := shell.folder / f"out.{kind}")
    assert f"0 created, 0 updated, {len(VALUES)} unchanged" in shell.run("import", "demo", "things", path)
    shell.run("import", "other", "things", path, "--time-zone", "Asia/Tokyo")
    assert drafts(other, "things") == drafts(api, "things")


def test_no_cell_is_a_formula(api, shell):
    api.collection("things", text="text")
    data(api.post("items/things/bulk", {"op": "create", "items": [{"data": {"text": each}} for each in FORMULAS]}))
    for kind in ("csv", "xlsx"):
        shell.run("export", "demo", "things", shell.folder / f"out.{kind}")
    with (shell.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{each}" for each in FORMULAS]
    assert [cell.data_type for cell in load_workbook(shell.folder / "out.xlsx").active["B"][1:]] == ["s"] * len(
        FORMULAS
    )


def test_relations_travel_as_slugs_and_drafts_stay_drafts(blog, new_site, shell):
    ann = blog.publish("authors", slug="ann")
    blog.publish("articles", title="Live", author=ann)
    data(blog.patch(f"items/articles/{blog.publish('articles', title='Old')}", {"data": {"title": "Edited"}}))
    blog.draft("articles", title="Secret")
    other = new_site("other")
    shell.run("schema", "export", "demo", schema := shell.folder / "schema.json")
    shell.run("schema", "apply", "other", schema)
    for name in ("authors", "articles"):
        shell.run("export", "demo", name, path := shell.folder / "out.csv")
        said = shell.run("import", "other", name, path, "--publish")
    assert "2 not published" in said
    [served] = data(other.visitor.deliver("items", "articles?fields=title,author.slug"))
    assert (served["title"], served["author"]["slug"]) == ("Live", "ann")
    shell.run("export", "demo", "articles", path := shell.folder / "out.json", "--published")
    assert [row["title"] for row in json.loads(path.read_bytes())] == ["Live", "Old"]


def test_an_edited_export_updates_by_id(blog, shell):
    key = blog.draft("articles", title="Before", body="")
    shell.run("export", "demo", "articles", path := shell.folder / "out.csv")
    assert "1 created, 1 updated" in shell.imports(
        "articles", path.read_text().replace("Before", "After") + ",New,,,,,\n"
    )
    assert Item.objects.get(pk=key).data == {"title": "After", "body": ""}


def test_large_entries_are_read_a_few_at_a_time(blog, shell, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_BYTES", 10_000)
    for n in range(32):
        blog.publish("articles", title=f"T{n}", body="x" * 3000)
    find, sizes = Reader.find, []
    monkeypatch.setattr(Reader, "find", lambda *args: sizes.append(args[2].limit) or find(*args))
    shell.run("export", "demo", "articles", path := shell.folder / "out.jsonl")
    assert [json.loads(line)["title"] for line in path.read_text().splitlines()] == [f"T{n}" for n in range(32)]
    assert sizes == [rows.FIRST_BATCH, 3, 3, 3, 3]


def test_pages_travel_too(api, new_site, shell):
    other = new_site("other")
    api.publish_page("home", {"id": "a", "component": "hero", "data": {"text": "Hi"}})
    shell.run("export", "demo", "_pages", path := shell.folder / "out.xlsx")
    shell.run("import", "other", "_pages", path, "--publish")
    assert other.visitor.deliver("page", "home").json()["sections"][0]["data"] == {"text": "Hi"}


def test_text_too_long_for_a_sheet_is_refused_and_the_old_file_stays(blog, shell):
    blog.draft("articles", title="A", body="x" * 40_000)
    path = shell.file("out.xlsx", "yesterday's")
    assert "Row 2, column “body”: Is longer" in shell.refused("export", "demo", "articles", path)
    assert [each.read_text() for each in shell.folder.iterdir()] == ["yesterday's"]


def test_an_export_survives_what_people_do_to_it_in_a_spreadsheet(api, shell):
    api.collection("things", name="string", price="decimal")
    key = api.draft("things", name="A", price="1.230")
    assert "1 updated" in shell.imports("things", f"id,name\n{key},B\n")
    assert "--decimal" in shell.refuses("things", f"id;name;price;_status\n{key};B;1,230;draft\n")
    said = shell.refuses("things", f"id,name,_status\n{key},B,draft\nnew,C,\n")
    assert "Row 3, column “id”: “new” is not the id of an entry" in said
    assert drafts(api, "things") == [{"name": "B", "price": "1.230"}]
