"""Files as people really save them give the same entries as a clean one, or a message that settles the doubt."""

import io
import zipfile
from datetime import date, datetime

import pytest

from tests.transfer.conftest import drafts, workbook

HEADER = ["name", "price", "day"]
EXPECTED = [
    {"name": "Zoë", "price": "1234.5", "day": "2027-01-31"},
    {"name": "Al", "price": "0.25", "day": "2027-02-01"},
]
CLEAN = "name,price,day\nZoë,1234.5,2027-01-31\nAl,0.25,2027-02-01\n"
ROWS = [["Zoë", 1234.5, date(2027, 1, 31)], ["Al", 0.25, date(2027, 2, 1)]]
OBJECTS = '{"name": "Zoë", "price": 1234.5, "day": "2027-01-31"}%s{"name": "Al", "price": 0.25, "day": "2027-02-01"}'
SAME = {
    "bom-crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.CSV": CLEAN.replace("\n", "\r"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "german.csv": "Name;Price;Day\nZoë;1.234,5;31.01.2027\nAl;0,25;1.2.2027\n",
    "french.csv": "sep=;\nNAME;PRICE;DAY\nZoë;1\u202f234,5;31/01/2027\nAl;0,25;01/02/2027\n",
    "american.csv": 'name, price, day\nZoë , "1,234.5", 1/31/2027\nAl, .25, 2/1/2027\n',
    "month-names.csv": 'name,price,day\nZoe\u0308,1234.5,31 Jan 2027\nAl,2.5E-1,"February 1st, 2027"\n',
    "title.csv": "Price list\nExported,today\n\n" + CLEAN,
    "gaps.csv": "\n" + CLEAN.replace("\n", ",\n,,,\n  \n"),
    "plain.xlsx": workbook(HEADER, *ROWS),
    "untidy.xlsx": workbook(["Prices"], [], [None, *HEADER], *([None, *row] for row in ROWS), Notes=[["Read me"]]),
    "as-text.xlsx": workbook(HEADER, ["Zoë", "1234.5", "2027-01-31"], ROWS[1]),
    "array.json": "\ufeff[" + OBJECTS % "," + "]",
    "envelope.json": '{"meta": {"of": [{}]}, "data": [' + OBJECTS % "," + "]}",
    "lines.json": OBJECTS % "\n",
    "lines.jsonl": OBJECTS % "\r\n\r\n",
}


@pytest.mark.parametrize("name", SAME)
def test_it_reads_the_same_as_a_clean_file(api, shell, name):
    api.collection("defined", name="string", price="decimal", day="date")
    for collection in ("defined", "inferred"):
        shell.imports(collection, SAME[name], name=name)
        assert drafts(api, collection) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause", "option", "expected"),
    [
        ("a.csv", "a\n01/02/2027\n", "Row 2, column “a”", ["--dates", "mdy"], ["2027-01-02"]),
        ("a.csv", "a;b\n1.234;x\n", "“1.234” can be read in two ways", ["--decimal", "comma"], [1234]),
        ("a.csv", 'a,b\n"1,234",x\n', "two ways", ["--decimal", "comma"], ["1.234"]),
        ("a.csv", 'a,b\n1.234,"1,2"\n', "two ways", ["--decimal", "point"], ["1.234"]),
        ("a.csv", "a\nZoë\n".encode("cp1252"), "not UTF-8", ["--encoding", "cp1252"], ["Zoë"]),
        ("a.txt", "a\tb\nZoë\t1\n".encode("utf-16"), "not UTF-8", ["--encoding", "utf-16"], ["Zoë"]),
        ("a.csv", "a,b\nx,1\ny,2\nTotal,3\n", "Row 4: Looks like a row of totals", ["--skip-rows", "4"], ["x", "y"]),
        ("a.csv", "a,b\n,kg\nx,1\ny,2\n", "Row 2: Looks like a row of units", ["--skip-rows", "2"], ["x", "y"]),
        ("a.csv", "Group,,More,\na,b,c,d\n1,2,3,4\n", "no name above it", ["--header-row", "2"], [1]),
        (
            "a.csv",
            "a\nDoe, Jo\nLi, Al\n",
            "needs quotes",
            ["--header-row", "1", "--separator", ";"],
            ["Doe, Jo", "Li, Al"],
        ),
        ("a.xlsx", workbook(["x", "y"], Two=[["a", "b"], [1, 2]]), "“Sheet”, “Two”", ["--sheet", "two"], [1]),
        ("a.json", {"one": [{"a": 1}], "two": [{"a": 2}]}, "“one”, “two”", ["--sheet", "two"], [2]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_doubt_names_the_option_that_settles_it(api, shell, name, content, cause, option, expected):
    said = shell.refuses("things", content, name=name)
    assert cause in said and option[0] in said
    shell.imports("things", content, *option, name=name)
    assert [row["a"] for row in drafts(api, "things")] == expected


def test_one_column_settles_another(api, shell):
    shell.imports("things", "a;b;c;d\n1.234;0,5;01/02/2027;13/02/2027\n")
    assert drafts(api, "things") == [{"a": 1234, "b": "0.5", "c": "2027-02-01", "d": "2027-02-13"}]


def test_a_column_with_two_conventions_is_refused(api, shell):
    api.collection("things", a="decimal", b="date")
    said = shell.refuses("things", "a;b\n1.5;13/01/2027\n1,5;01/13/2027\n2;45296\n3;1/2/27\n4;2027-01-01 09:30\n")
    for cause in ("decimal point", "day first", "serial number", "four digits", "time of day"):
        assert cause in said


def test_times_without_a_zone_are_in_the_one_given(api, shell):
    shell.imports(
        "things", "a\n2027-07-01 12:00\n7/31/2027 1:00 PM\n2027-07-01T12:00Z\n", "--time-zone", "Europe/Berlin"
    )
    assert [row["a"][5:16] for row in drafts(api, "things")] == ["07-01T10:00", "07-31T11:00", "07-01T12:00"]


def test_a_workbook_gives_what_its_cells_show(api, shell):
    rows = [["zip", "price", "sum", "at", "text"], [8123, 19.9, 0.1 + 0.2, datetime(2027, 1, 31, 9, 30), "a_x000D_\nb"]]
    shell.imports("things", workbook(*rows, formats={"A2": "00000", "B2": "#,##0.00"}), name="a.xlsx")
    assert drafts(api, "things") == [
        {"zip": "08123", "price": "19.90", "sum": "0.3", "at": "2027-01-31T09:30:00Z", "text": "a\r\nb"}
    ]


def test_json_keeps_its_own_types(api, shell):
    content = '[{"n": "12", "exact": 0.12345678901234567, "tags": ["a"], "geo": {"x": 1.5}}, {"late": true}]'
    shell.imports("things", content, name="a.json")
    assert drafts(api, "things") == [
        {"n": "12", "exact": "0.12345678901234567", "tags": ["a"], "geo": {"x": 1.5}},
        {"late": True},
    ]


def test_shared_strings_are_read_as_excel_writes_them(api, shell):
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = "".join(f'<row r="{n + 1}"><c r="A{n + 1}" t="s"><v>{n}</v></c></row>' for n in range(2))
    strings = "<si><t>a</t></si><si><r><t>bold </t></r><r><t>word</t></r><rPh><t>reading</t></rPh></si>"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with (
        zipfile.ZipFile(
            io.BytesIO(with_sheet(f"<worksheet {namespace}><sheetData>{rows}</sheetData></worksheet>"))
        ) as source,
        zipfile.ZipFile(file := io.BytesIO(), "w") as copy,
    ):
        parts = {name: source.read(name) for name in source.namelist()}
        override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", override.encode())
        parts["xl/sharedStrings.xml"] = f"<sst {namespace}>{strings}</sst>"
        for name, content in parts.items():
            copy.writestr(name, content)
    shell.imports("things", file.getvalue(), name="a.xlsx")
    assert drafts(api, "things") == [{"a": "bold word"}]


def with_sheet(xml):
    with zipfile.ZipFile(io.BytesIO(workbook(["a"]))) as source, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as copy:
        for name in source.namelist():
            copy.writestr(name, xml if name.endswith("sheet1.xml") else source.read(name))
    return file.getvalue()


ENTITIES = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(30))
BROKEN = {
    "empty.csv": ("", "is empty"),
    "empty.json": ("", "is empty"),
    "open-quote.csv": ('a,b\n1,2\n"3,4\n5,6\n', "Row 3: A quote opens here"),
    "split-row.csv": ("a,b,c\n1,2\n3\n", "Row 3: Has only 1 of 3 cells"),
    "wide.csv": (",".join(f"c{n}" for n in range(3000)), "limit of 2,000 columns"),
    "old.xls": ("", "must end in .csv"),
    "text.xlsx": ("a,b", "not an XLSX workbook"),
    "cut.xlsx": (workbook(["a"])[:-200], "damaged"),
    "formula.xlsx": (workbook(["a"], ["=1+1"]), "Row 2, column “a”: Holds a formula without a result"),
    "error.xlsx": (workbook(["a"], ["#DIV/0!"]), "Row 2, column “a”: Holds the spreadsheet error"),
    "bomb.xlsx": (with_sheet(b" " * (20 << 20)), "unpacks to"),
    "entities.xlsx": (with_sheet(f'<!DOCTYPE x [<!ENTITY e0 "ha">{ENTITIES}]><x>&e30;</x>'), "damaged"),
    "cut.json": ('[{"a": 1}, {"a"', "Row 2: Is not valid JSON"),
    "twice.json": ('[{"a": 1, "a": 2}]', "“a” occurs twice"),
    "scalars.json": ("[1]", "Row 1: Must be an object"),
    "deep.json": ("[" * 100_000, "nested deeper"),
    "deep.jsonl": ('{"a": ' + "[" * 100_000, "nested deeper"),
    "fairly-deep.jsonl": ('{"a": ' + "[" * 700 + "]" * 700 + "}", "Row 1: Is nested deeper"),
    "no-mark.csv": ("a,b\n1,2\n".encode("utf-16-le"), "set --encoding to utf-16-le"),
    "huge-number.jsonl": ('{"a": {"b": 1e999999}}', "not a number that JSON can hold"),
    "half-a-pair.jsonl": ('{"a": "\\ud800"}', "Row 1, column “a”: Must be valid Unicode"),
    "broken.jsonl": ('{"a": 1}\n\n{a}\n', "Row 3: Is not one JSON object"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(api, shell, name):
    content, cause = BROKEN[name]
    assert cause in shell.refuses("things", content, name=name)
    assert api.get("collections/things").status_code == 404
