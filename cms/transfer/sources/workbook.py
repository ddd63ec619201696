"""XLSX. openpyxl reads the package; the rows come from its parser, as its sheets hide what a wrong cell looks like."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, Any
from xml.etree.ElementTree import TreeBuilder, XMLParser

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_datetime
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from caching.problems import Invalid, TooLarge
from cms.transfer.faults import quoted
from cms.transfer.options import Options
from cms.transfer.sources.table import Line, Unreadable, require_width
from cms.transfer.spool import DiskList

MAX_UNPACKED_BYTES = 4 << 30
MAX_PACKING_RATIO = 500
# The parts that openpyxl reads whole, such as styles.
MAX_PART_BYTES = 64 << 20
_SAMPLE_LINES = 30
_CHUNK_BYTES = 32 << 10
_TEXT, _RUN, _STRING, _SHEET_DATA = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("t", "r", "si", "sheetData"))
_ZERO_PADDED = re.compile(r"00+")
_FIXED_PLACES = re.compile(r"[^.%]*0\.(0{1,18})(?![0E])[^%]*")
_kind_of_time = lru_cache(is_datetime)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
    RuntimeError,
)


def _children(source: IO[bytes], path: str, tag: str) -> Iterator[Any]:
    """Drops each element from its tree once it has been used. Expat itself limits the expansion of entities."""
    # An element around the document shows the tree as it grows, which is far quicker than an event for each tag.
    around = (builder := TreeBuilder()).start("around", {})
    parser = XMLParser(target=builder)
    for chunk in chain(iter(partial(source.read, _CHUNK_BYTES), b""), [b""]):
        if chunk:
            parser.feed(chunk)
        else:
            parser.close()
        if (parent := around.find(path)) is not None:
            complete = parent[:-1] if chunk else parent[:]
            del parent[: len(complete)]
            yield from (element for element in complete if element.tag == tag)


def _text(element: Any) -> str:
    if len(element) == 1 and element[0].tag == _TEXT:
        return unescape(element[0].text or "")
    return unescape("".join(part.findtext(_TEXT) or "" for part in (element, *element.iterfind(_RUN))))


class _Package(ExcelReader):
    def __init__(self, file: IO[bytes], strings: DiskList) -> None:
        super().__init__(file, read_only=True, data_only=True, keep_links=False)
        self.shared_strings = strings
        for part in self.archive.infolist():
            streamed = "worksheets/" in part.filename or "sharedStrings" in part.filename or "media/" in part.filename
            largest = MAX_UNPACKED_BYTES if streamed and not part.filename.endswith(".rels") else MAX_PART_BYTES
            if part.file_size > min(largest, max(part.compress_size * MAX_PACKING_RATIO, 1 << 20)):
                raise TooLarge(f"The workbook's part {part.filename} unpacks to {part.file_size:,} bytes, too many.")

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                self.shared_strings.extend(map(_text, _children(source, "*", _STRING)))

    def sheets(self) -> list["_Sheet"]:
        """In place of `read`, which may go through every sheet to find its size."""
        self.read_manifest()
        self.read_strings()
        self.read_workbook()
        apply_stylesheet(self.archive, self.wb)
        parts = [(sheet, link) for sheet, link in self.parser.find_sheets() if link.Type.endswith("/worksheet")]
        return [_Sheet(self, sheet.name, sheet.state == "visible", link.target) for sheet, link in parts]


class _Sheet(WorkSheetParser):
    col_counter: int

    def __init__(self, package: _Package, title: str, is_visible: bool, part: str) -> None:
        book = package.wb
        super().__init__(None, package.shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        self.archive, self.title, self.is_visible, self.part = package.archive, title, is_visible, part
        sheet = SimpleNamespace(parent=book)
        self.number_format = lru_cache(lambda style: ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format)

    def lines(self) -> Iterator[Line]:
        with self.archive.open(self.part) as source:
            for element in _children(source, f"*/{_SHEET_DATA}", ROW_TAG):
                number, cells = self.parse_row(element)
                self.row_dimensions.clear()
                if values := {cell["column"]: cell["value"] for cell in cells if cell["value"] not in (None, "")}:
                    require_width(number, max(values))
                    yield number, [values.get(column) for column in range(1, max(values) + 1)]

    def parse_cell(self, element: Any) -> dict[str, Any]:
        if (inline := element.find(INLINE_STRING)) is not None:
            letters = element.get("r", "").rstrip("0123456789")
            self.col_counter = column_index_from_string(letters) if letters else self.col_counter + 1
            return {"column": self.col_counter, "value": _text(inline)}
        cell = super().parse_cell(element)
        if cell["data_type"] == "e":
            cell["value"] = Unreadable(f"Holds the spreadsheet error {quoted(cell['value'])}.")
        elif cell["value"] is None:
            if cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
                cell["value"] = Unreadable("Holds a formula without a result. Open the workbook and save it again.")
        elif cell["data_type"] in ("n", "d"):
            cell["value"] = _as_shown(cell["value"], self.number_format(cell["style_id"]))
        return cell


def _as_shown(value: Any, number_format: str) -> Any:
    """Keeps what the format adds to a value: leading and trailing zeros, and that a date has no time."""
    if isinstance(value, datetime):
        return value.date() if value.time() == time() and _kind_of_time(number_format) == "date" else value
    if isinstance(value, date | time | timedelta):
        return str(value)
    if type(value) is int and number_format == "General":
        return value
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(number_format):
        return str(value).zfill(len(number_format))
    # A spreadsheet keeps 15 digits. Those after them are noise from binary fractions.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if (places := _FIXED_PLACES.fullmatch(number_format)) and (
        padded := Decimal(f"{number:.{len(places[1])}f}")
    ) == number:
        return padded
    return int(number) if number.is_finite() and number == number.to_integral_value() else number


def _chosen(sheets: list[_Sheet], name: str, notes: list[str]) -> Iterator[Line]:
    wanted = [s for s in sheets if (s.title.lower() == name.lower() if name else s.is_visible)]
    filled, tables = {}, []
    for sheet in wanted:
        if sample := list(islice(rows := sheet.lines(), _SAMPLE_LINES)):
            filled[sheet.title] = chain(sample, rows)
            if any(len(cells) - cells.count(None) > 1 for _, cells in sample):
                tables.append(sheet.title)
    if len(filled) > 1 and len(tables) == 1:
        notes.append(f"Read the sheet {quoted(tables[0])}, the only one with several columns.")
        return filled[tables[0]]
    if len(filled) > 1 or not wanted:
        titles = filled or [sheet.title for sheet in sheets]
        raise Invalid(f"Set --sheet to one of the workbook's sheets: {', '.join(map(quoted, titles))}.")
    return next(iter(filled.values()), iter(()))


def lines(file: IO[bytes], options: Options, notes: list[str]) -> Iterator[Line]:
    # It warns of the parts of a workbook that it would not write back.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        with DiskList() as strings:
            yield from _chosen(_Package(file, strings).sheets(), options.sheet, notes)
    except _DAMAGE as error:
        raise Invalid(
            f"The file is not an XLSX workbook, or is damaged or protected by a password ({error})."
        ) from None
