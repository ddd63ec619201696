"""Writes exported entries in each format, a row at a time. Each writer gives the number of rows."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

import orjson

from caching.problems import Invalid
from cms.schema.fields import NESTED_TYPES, Field, Fields
from cms.transfer import escaping
from cms.transfer.faults import place
from cms.transfer.naming import ID, STATUS

Records = Iterable[dict[str, Any]]
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS, _SHEET_DIGITS = 1_048_576, 16_384, 32_767, 15
# Spreadsheets count the days before this one wrongly, or not at all.
_FIRST_SHEET_DAY = "1900-03-01"
# What XML cannot hold or would change, and text that looks like the escape for it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_OTHER_FORMAT = "Export as CSV or JSON."


@dataclass(frozen=True)
class Layout:
    name: str
    fields: Fields
    locales: list[str]

    def columns(self) -> list[tuple[str, Field, str]]:
        """The header, field and locale of each column of a sheet."""
        return [
            (f"{field.name}.{locale}" if locale else field.name, field, locale)
            for field in (Field(ID, "string"), *self.fields.values(), Field(STATUS, "string"))
            for locale in (self.locales if field.localized else [""])
        ]


def _cells(columns: list[tuple[str, Field, str]], record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The type and value of each cell. Lists and nested values are JSON text."""
    for _, field, locale in columns:
        value = record[field.name]
        if locale and value:
            value = value.get(locale)
        if value is not None and (field.many or field.type == "json" or field.type in NESTED_TYPES):
            yield "text", orjson.dumps(value).decode()
        else:
            yield field.type, value


def _csv_cell(kind: str, value: Any) -> Any:
    if value is None or kind == "integer":
        return value
    return value if kind == "decimal" else str(value).lower() if kind == "boolean" else escaping.defused(value)


def _delimited(separator: str) -> Callable[[IO[bytes], Layout, Records], int]:
    def write(file: IO[bytes], layout: Layout, records: Records) -> int:
        # Excel needs the byte-order mark. Quotes keep a cell whole in a spreadsheet that expects another separator.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file), delimiter=separator, quoting=csv.QUOTE_ALL)
        columns, count = layout.columns(), 0
        writer.writerow([header for header, _, _ in columns])
        for record in records:
            writer.writerow([_csv_cell(kind, value) for kind, value in _cells(columns, record)])
            count += 1
        return count

    return write


def _json_lines(file: IO[bytes], _: Layout, records: Records) -> int:
    count = 0
    for record in records:
        file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count


def _json(file: IO[bytes], _: Layout, records: Records) -> int:
    count = 0
    file.write(b"[")
    for record in records:
        file.write((b",\n" if count else b"\n") + orjson.dumps(record))
        count += 1
    file.write(b"\n]\n")
    return count


def _sheet_value(kind: str, value: Any) -> tuple[Any, str]:
    """A value and its number format. What a spreadsheet would round stays text."""
    if value is None or kind == "boolean":
        return value, ""
    if kind in ("integer", "decimal"):
        whole, _, places = str(value).lstrip("-").partition(".")
        if len(whole + places) <= _SHEET_DIGITS:
            return Decimal(value), f"0.{'0' * len(places)}" if places else ""
    elif kind == "date" and value >= _FIRST_SHEET_DAY:
        return date.fromisoformat(value), ""
    elif kind == "datetime" and value >= _FIRST_SHEET_DAY and "." not in value:
        return datetime.fromisoformat(value.removesuffix("Z")), ""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value)), ""


def _workbook(file: IO[bytes], layout: Layout, records: Records) -> int:
    # Imported here, since it takes a while and few processes need it.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(header: str, kind: str, given: Any) -> Any:
        value, number_format = _sheet_value(kind, given)
        if isinstance(value, str) and len(value) > _CELL_CHARACTERS:
            message = f"Is longer than the {_CELL_CHARACTERS:,} characters that a spreadsheet's cell holds."
            raise Invalid(f"{message} {_OTHER_FORMAT}", place(number, header))
        if number_format:
            (made := WriteOnlyCell(sheet, value)).number_format = number_format
        elif isinstance(value, str) and (value.startswith("#") or escaping.defused(value) != value):
            made = WriteOnlyCell(sheet, value)
            made.data_type, made.quotePrefix = "s", True
        else:
            return value
        return made

    book, columns, number = Workbook(write_only=True), layout.columns(), 1
    headers = [header for header, _, _ in columns]
    with closing(sheet := book.create_sheet(layout.name[:31])):
        sheet.freeze_panes = "A2"
        sheet.append(headers)
        for number, record in enumerate(records, 2):
            if number > _SHEET_ROWS or len(headers) > _SHEET_COLUMNS:
                raise Invalid(f"The collection has more rows or columns than a sheet holds. {_OTHER_FORMAT}")
            sheet.append([cell(header, *each) for header, each in zip(headers, _cells(columns, record), strict=True)])
    book.save(file)
    return number - 1


WRITERS = {"csv": _delimited(","), "tsv": _delimited("\t"), "xlsx": _workbook, "json": _json, "jsonl": _json_lines}
