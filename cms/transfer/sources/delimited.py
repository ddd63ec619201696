"""CSV, with any of the usual separators."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from caching.problems import Invalid
from cms.transfer.faults import place
from cms.transfer.options import Options
from cms.transfer.sources.table import MAX_ROW_CHARACTERS, Line, text_lines

# In a tie the earlier one wins, as commas also occur in numbers and text.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 4 << 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_CAUSES = {
    "unexpected end of data": "A quote opens here and is never closed.",
    "expected after": "Text follows a closing quote. Inside a quoted cell, a quote is written twice.",
}
csv.field_size_limit(MAX_ROW_CHARACTERS)


def _cells(text: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(text, delimiter=separator, skipinitialspace=separator != " ", strict=True)


def _fit(sample: list[str], separator: str) -> tuple[int, bool, int]:
    """How many rows split into the same number of cells, whether the first is among them, and that number."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths.extend(len(cells) for cells in _cells(sample, separator) if cells)
    counts = Counter(width for width in widths if width > 1)
    return max(((rows, width == widths[0], width) for width, rows in counts.items()), default=(0, False, 0))


def _separator(sample: list[str]) -> str:
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    rows, has_first, _ = fits[best]
    # A stray semicolon in a file of one column is no separator.
    return best if has_first or rows > 1 else ","


def _sample(text: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(text, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS:
            break
    return sample


def lines(file: IO[bytes], options: Options) -> tuple[str, Iterator[Line]]:
    text = text_lines(file, options)
    sample = _sample(text)
    if sample and "\0" in sample[0]:
        raise Invalid("Holds NUL characters. If the file is UTF-16, set --encoding to utf-16-le.", place(1))
    hinted = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    if hinted:
        del sample[0]
    given = "\t" if options.separator in ("tab", r"\t") else options.separator
    separator = given or (hinted[1] if hinted else _separator(sample))
    if len(separator) != 1 or separator in '"\r\n':
        raise Invalid("Set --separator to a single character, or to the word tab.")
    return separator, _numbered(chain(sample, text), separator)


def _numbered(text: Iterable[str], separator: str) -> Iterator[Line]:
    number = 0
    try:
        for number, cells in enumerate(_cells(text, separator), 1):
            yield number, cells
    except csv.Error as error:
        cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), f"Is not valid CSV: {error}.")
        raise Invalid(cause, place(number + 1)) from None
