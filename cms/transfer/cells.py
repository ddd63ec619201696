"""Turns a cell into the value that the save action takes for its field."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any

import orjson

from caching.problems import Invalid
from cms.schema import scalars
from cms.schema.fields import NESTED_TYPES, TEXT_TYPES, Field
from cms.transfer import escaping, spelling
from cms.transfer.faults import quoted
from cms.transfer.sources.table import Unreadable

_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "on"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "off"), False
)
_LIST_MARKS = re.compile(r"[;|\r\n]")
_SERIAL = re.compile(r"[0-9]{5}([.,][0-9]+)?")
_ORDERS = {"dmy": "day", "mdy": "month"}


def _as_json(value: Any, depth: int = 0) -> Any:
    if depth > 2 * scalars.MAX_JSON_DEPTH:
        raise Invalid("Is nested too deeply.")
    if isinstance(value, dict):
        return {key: _as_json(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_as_json(inner, depth + 1) for inner in value]
    if isinstance(value, Decimal):
        if not value.is_finite() or value.adjusted() > 307:
            raise Invalid(f"{quoted(value)} is not a number that JSON can hold.")
        return float(value)
    return value.isoformat() if isinstance(value, date) else value


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"{quoted(text)} is not valid JSON: {error.msg}.") from None


@dataclass
class Converter:
    field: Field
    # From JSON, where text is only ever text.
    typed: bool
    # From one of our own exports, whose text needs no tidying.
    exact: bool
    defused: bool
    decimal_mark: str
    date_order: str
    zone: tzinfo

    def __call__(self, cell: Any) -> Any:
        """`None` for an empty cell."""
        if type(cell) is str:
            if not (cell := self._tidied(cell)) and not self.typed:
                return None
        elif cell is None:
            return None
        elif isinstance(cell, Unreadable):
            raise Invalid(cell.reason)
        if self.field.many:
            return [value for each in self._list(cell) if (value := self._single(each)) is not None]
        return self._single(cell)

    def _tidied(self, text: str) -> str:
        if self.exact:
            return escaping.restored(text) if self.defused else text
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        if self.typed or (("\n" in text or "\r" in text) and self.field.type in TEXT_TYPES and not text.isspace()):
            return text
        return text.strip()

    def _list(self, cell: Any) -> list[Any]:
        if not isinstance(cell, str):
            return cell if isinstance(cell, list) else [cell]
        if cell.startswith("[") and cell.endswith("]"):
            return _parsed(cell)
        if self.field.type == "choice" and cell in self.field.choices:
            return [cell]
        by_commas = not _LIST_MARKS.search(cell) and self.field.type != "decimal"
        return list(filter(None, map(str.strip, cell.split(",") if by_commas else _LIST_MARKS.split(cell))))

    @cached_property
    def _single(self) -> Callable[[Any], Any]:
        kind = self.field.type
        if kind == "json" or kind in NESTED_TYPES:
            return self._json
        readers = {
            "integer": self._integer,
            "decimal": self._decimal,
            "boolean": self._boolean,
            "date": self._date,
            "datetime": self._datetime,
            "choice": self._choice,
        }
        if read := readers.get(kind):
            return lambda cell: None if cell is None or cell == "" else read(cell)
        return self._text

    def _json(self, cell: Any) -> Any:
        return _parsed(cell) if isinstance(cell, str) and not self.typed else _as_json(cell)

    def _text(self, cell: Any) -> str | None:
        if cell is None or type(cell) is str:
            return cell
        if isinstance(cell, dict) and self.field.target:
            # A relation or an asset as delivery expands it.
            cell = cell.get("slug") or cell.get("key") or cell.get("id") or cell
        if isinstance(cell, dict | list):
            raise Invalid("Must be text, not a list or an object.")
        return cell.isoformat() if isinstance(cell, date) else str(cell).lower() if type(cell) is bool else str(cell)

    def _choice(self, cell: Any) -> str | None:
        text = self._text(cell) or ""
        alike = [] if text in self.field.choices else [c for c in self.field.choices if c.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else text

    def _number(self, cell: Any) -> Decimal:
        if type(cell) in (int, float, Decimal) and (number := Decimal(str(cell))).is_finite():
            return number
        readings = spelling.numbers(cell.strip()) if isinstance(cell, str) else {}
        if self.decimal_mark in readings:
            return readings[self.decimal_mark]
        if readings:
            raise Invalid(f"{quoted(cell)} is not written with a decimal {self.decimal_mark}, as this column is read.")
        raise Invalid(f"{quoted(cell)} is not a number.")

    def _integer(self, cell: Any) -> int:
        if type(cell) is str and cell.isascii() and cell.isdigit() and len(cell) < 19:
            return int(cell)
        if (number := self._number(cell)).adjusted() > 19 or number != int(number):
            raise Invalid(f"{quoted(cell)} is not a whole number that fits in 64 bits.")
        return scalars.integer(int(number))

    def _decimal(self, cell: Any) -> str:
        return scalars.decimal(self._number(cell))

    def _boolean(self, cell: Any) -> bool:
        if (truth := _TRUTH.get(str(cell).strip().lower())) is None:
            raise Invalid(f"{quoted(cell)} is neither true nor false.")
        return truth

    def _moment(self, cell: Any) -> date:
        if isinstance(cell, date):
            return cell
        readings = spelling.dates(text) if (text := str(cell).strip()) else {}
        if self.date_order in readings:
            return readings[self.date_order]
        if readings:
            raise Invalid(f"{quoted(cell)} does not have the {_ORDERS[self.date_order]} first, as this column is read.")
        if _SERIAL.fullmatch(text):
            raise Invalid(f"{quoted(cell)} looks like a spreadsheet's serial number. Format the column as dates.")
        raise Invalid(f"{quoted(cell)} is not a date with a year of four digits, such as 2027-01-31.")

    def _date(self, cell: Any) -> str:
        if isinstance(moment := self._moment(cell), datetime):
            if moment.time() != time():
                raise Invalid(f"{quoted(cell)} has a time of day, which a date field would lose.")
            moment = moment.date()
        return moment.isoformat()

    def _datetime(self, cell: Any) -> str:
        moment = self._moment(cell)
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        return scalars.moment(moment if moment.tzinfo else moment.replace(tzinfo=self.zone))
