"""The first pass over a file: what each column holds, and how it spells numbers and dates."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from caching import shapes
from caching.problems import Invalid
from cms.content.rows import BATCH
from cms.schema import scalars
from cms.transfer import spelling
from cms.transfer.faults import place, quoted
from cms.transfer.naming import ID, STATUS, folded
from cms.transfer.options import DECIMAL_MARKS, Options
from cms.transfer.sources.grid import is_blank
from cms.transfer.sources.table import Record, Table, Unreadable, require_width
from cms.transfer.spool import Spool

# JavaScript rounds longer whole numbers, and they are identifiers anyway.
_SAFE_DIGITS = 15
# Numbers and dates start with a digit, a sign, or the name of a day or month.
_MAY_BE_FIGURES = re.compile(
    r"\W{0,2}\d|(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
)
# Leading zeros, phone numbers and part numbers would not survive as numbers.
_CODE = re.compile(r"-?0\d|\+[\d ]*$|[\d-]+ [\d ]*$|\d+[eE]\d")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\W*", re.IGNORECASE)
# A cell of the kind `point` or `comma`, such as 1.234, is a decimal if that is the decimal mark, and else an integer.
NUMERIC = {"integer", "decimal", *DECIMAL_MARKS}
Sighting = tuple[int, Any]


@dataclass
class Votes:
    """What the cells of a column say about a convention."""

    # Each convention that some cell needs, with the first such cell.
    needed: dict[str, Sighting] = field(default_factory=dict)
    # The first cell that means something else under each.
    ambiguous: Sighting | None = None

    def count(self, readings: dict[str, Any], row: int, text: str) -> None:
        if len(readings) == 1:
            self.needed.setdefault(next(iter(readings)), (row, text))
        elif self.ambiguous is None and len(set(readings.values())) > 1:
            self.ambiguous = row, text


@dataclass
class Profile:
    # Each kind of value, with the first cell of that kind.
    kinds: dict[str, Sighting] = field(default_factory=dict)
    decimal: Votes = field(default_factory=Votes)
    dates: Votes = field(default_factory=Votes)
    is_long: bool = False
    # Starts as true only for a column named `slug`.
    holds_slugs: bool = False

    def see(self, row: int, cell: Any, typed: bool) -> None:
        if type(cell) is str:
            if len(cell) > scalars.MAX_STRING_LENGTH or "\n" in cell or "\r" in cell:
                self.is_long = True
            if not (cell := cell.strip()):
                return
            self.holds_slugs = self.holds_slugs and shapes.is_slug(cell)
            kind = self._kind_of_text(row, cell, typed)
        elif cell is None or cell == [] or isinstance(cell, Unreadable):
            return
        else:
            kind = _kind_of_value(cell)
        if kind not in self.kinds:
            self.kinds[kind] = row, cell

    def _kind_of_text(self, row: int, text: str, typed: bool) -> str:
        if not _MAY_BE_FIGURES.match(text):
            return (
                "boolean" if not typed and len(text) <= len("false") and text.lower() in ("true", "false") else "string"
            )
        if text.isascii() and text.isdigit():
            return "string" if typed or len(text) > _SAFE_DIGITS or (text[0] == "0" and text != "0") else "integer"
        if numbers := spelling.numbers(text):
            self.decimal.count(numbers, row, text)
            if typed or _CODE.match(text):
                return "string"
            first, *others = numbers.values()
            return ("point" if "." in text else "comma") if others and others != [first] else _kind_of_value(first)
        if dates := spelling.dates(text):
            self.dates.count(dates, row, text)
            return _kind_of_value(next(iter(dates.values())))
        return "string"


def _kind_of_value(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return "integer" if abs(value) < 10**_SAFE_DIGITS else "string"
    if isinstance(value, Decimal):
        exponent = value.as_tuple().exponent
        if (
            isinstance(exponent, str)
            or value.adjusted() >= scalars.DECIMAL_DIGITS
            or -exponent > scalars.DECIMAL_PLACES
        ):
            return "string"
        # Data frames write whole numbers as 12.0, while 12.00 is a price.
        is_whole = exponent >= -1 and value == value.to_integral_value()
        return "integer" if is_whole and value.adjusted() < _SAFE_DIGITS else "decimal"
    if isinstance(value, date):
        return "datetime" if isinstance(value, datetime) else "date"
    if isinstance(value, list) and all(type(each) is str and len(each) <= scalars.MAX_STRING_LENGTH for each in value):
        return "strings"
    return "json"


@dataclass
class Survey:
    table: Table
    profiles: dict[str, Profile]
    # One of our own exports: its ids are ours, and its text is exact.
    is_export: bool = False
    # The first value in the column `id` that looks like one of ours.
    sample_id: str = ""


def _profile(column: str) -> Profile:
    return Profile(holds_slugs=folded(column) == "slug")


def survey(table: Table, options: Options, spool: Spool[Record], progress: Callable[[int], None]) -> Survey:
    """Leaves the rows in `spool`."""
    found = Survey(table, {name: _profile(name) for name in table.columns})
    profiles, typed = found.profiles, table.typed
    first = last = None
    for last in table.records:
        number, cells = last
        if typed and options.skip_rows and number in options.skip_rows:
            continue
        if not cells.keys() <= profiles.keys():
            profiles |= {name: _profile(name) for name in cells if name not in profiles}
            require_width(number, len(profiles))
        spool.add(last)
        if first is None:
            first = last
        else:
            for name, cell in cells.items():
                profiles[name].see(number, cell, typed)
        if not found.sample_id and type(key := cells.get(ID)) is str and shapes.ID.fullmatch(key):
            found.sample_id = key
        if not spool.count % BATCH:
            progress(spool.count)
    is_marked = {ID, STATUS} <= profiles.keys()
    if first and last:
        if not (typed or is_marked) and options.skip_rows is None and spool.count > 2:
            _refuse_units(first, profiles)
            _refuse_totals(last)
        for name, cell in first[1].items():
            profiles[name].see(first[0], cell, typed)
    found.is_export = is_marked and bool(found.sample_id or not profiles[ID].kinds)
    return found


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | Decimal | Unreadable) or (isinstance(cell, str) and bool(spelling.numbers(cell)))


def _no_entry(number: int, what: str, cell: Any) -> Invalid:
    advice = f"Set --skip-rows to {number} to leave it out, or to 0 to import every row."
    return Invalid(f"Looks like a row of {what} ({quoted(cell)}), not like an entry. {advice}", place(number))


def _refuse_units(first: Record, below: dict[str, Profile]) -> None:
    filled = {name: cell for name, cell in first[1].items() if not is_blank(cell)}
    numeric = {name for name, profile in below.items() if profile.kinds and profile.kinds.keys() <= NUMERIC}
    if len(below) > 1 and filled.keys() <= numeric and not any(map(_is_number, filled.values())):
        raise _no_entry(first[0], "units", next(iter(filled.values())))


def _refuse_totals(last: Record) -> None:
    label, *sums = (cell for cell in last[1].values() if not is_blank(cell))
    if sums and _TOTAL.fullmatch(str(label).strip()) and all(map(_is_number, sums)):
        raise _no_entry(last[0], "totals", label)
