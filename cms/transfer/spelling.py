"""Numbers and dates as people write them. Each function gives every reading, by the convention that it assumes."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache

from dateutil import parser

from cms.transfer.options import DATE_ORDERS


def _number_shape(mark: str, group: str) -> tuple[re.Pattern[str], dict[int, int | None]]:
    """The pattern of a number, and the table that turns one into plain digits."""
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}([{group}'’ ])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    pattern = rf"[+-]?(?=[{mark}]?[0-9])(?:{whole})(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]{{1,3}})?"
    return re.compile(pattern), str.maketrans(mark, ".", f"{group}'’ ")


_NUMBERS = {"point": _number_shape(".", ","), "comma": _number_shape(",", ".")}
# The commonest case, which the shapes would read the same way more slowly.
_USUAL_DECIMAL = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_TIME = r"(?:(?:T|,? )[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[+-][0-9:]{2,5}))?)?"
_DAY, _MONTH, _YEAR = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?", r"[a-z]{3,9}\.?", r"[1-9][0-9]{3}"
_DATE = re.compile(
    r"(?:(?P<iso>[0-9]{4}-[0-9]{2}-[0-9]{2})"
    rf"|{_YEAR}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}"
    rf"|(?P<first>[0-9]{{1,2}})(?P<mark>[-/.])(?P<second>[0-9]{{1,2}})(?P=mark){_YEAR}"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_DAY}[- ](?P<after>{_MONTH})|(?P<before>{_MONTH}) {_DAY}),?[- ]{_YEAR})"
    rf"(?P<time>{_TIME})",
    re.IGNORECASE,
)
_NAMES = parser.parserinfo()
_LONGEST = 130


def _plain(text: str) -> str:
    """Without no-break spaces, full-width digits or a typeset minus. Superscripts and fractions are left alone."""
    if text.isascii():
        return text
    return "".join(
        unicodedata.normalize("NFKC", each) if each.isspace() or "！" <= each <= "～" else each
        for each in text.replace("−", "-")
    )


def numbers(text: str) -> dict[str, Decimal]:
    if len(text) > _LONGEST:
        return {}
    if _USUAL_DECIMAL.fullmatch(text):
        return {"point": Decimal(text)}
    text = _plain(text)
    return {name: Decimal(text.translate(table)) for name, (shape, table) in _NUMBERS.items() if shape.fullmatch(text)}


def dates(text: str) -> dict[str, date]:
    """A `datetime` if the text has a time. A year of two digits is no date, as its century is unknown."""
    return _dates(text) if len(text) <= _LONGEST else {}


@lru_cache(4096)
def _dates(text: str) -> dict[str, date]:
    if not (match := _DATE.fullmatch(text := _plain(text))):
        return {}
    if (month := match["after"] or match["before"]) and not _NAMES.month(month.rstrip(".")):
        return {}
    if match["iso"]:
        with suppress(ValueError):
            return dict.fromkeys(DATE_ORDERS, (datetime if match["time"] else date).fromisoformat(text))
    found: dict[str, date] = {}
    # Nobody puts the month first between dots.
    for order in DATE_ORDERS[:1] if match["mark"] == "." else DATE_ORDERS:
        day_first = bool(match["first"]) and order == "dmy"
        with suppress(ValueError, OverflowError):
            moment = parser.parse(text, dayfirst=day_first)
            moment.utcoffset()
            # The parser swaps day and month when they do not fit the order that it was given.
            if not match["first"] or moment.day == int(match["first" if day_first else "second"]):
                found[order] = moment if match["time"] else moment.date()
    return found
