import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from caching.problems import Invalid
from cms.transfer.faults import place
from cms.transfer.options import Options

MAX_COLUMNS = 2000
MAX_ROW_CHARACTERS = 16 << 20
# A row's number, as a spreadsheet would show it, and its cells: by position in a line, by column in a record.
Line = tuple[int, list[Any]]
Record = tuple[int, dict[str, Any]]


@dataclass
class Table:
    records: Iterator[Record]
    # JSON tells numbers from text itself, and its columns show only as the records go by.
    typed: bool = False
    columns: list[str] = field(default_factory=list)
    separator: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Unreadable:
    """A cell without a usable value. It is an error only if its column is imported."""

    reason: str


def require_width(row: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Invalid(f"Goes past the limit of {MAX_COLUMNS:,} columns.", place(row))


def encoding_of(options: Options) -> str:
    try:
        name = codecs.lookup(options.encoding or "utf-8").name
        "".encode(name)
    except (LookupError, ValueError):
        raise Invalid(f"There is no encoding {options.encoding}. Set --encoding to one such as cp1252.") from None
    return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def decoding(options: Options) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise Invalid(
            f"The file is not {options.encoding or 'UTF-8'} text. Save it as UTF-8, or set --encoding to its own,"
            " such as cp1252 (Excel's “CSV” in Western Europe and America) or utf-16 (“Unicode text”)."
        ) from None


def text_lines(file: IO[bytes], options: Options) -> Iterator[str]:
    text = io.TextIOWrapper(file, encoding_of(options), newline="")
    with decoding(options):
        while line := text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS:
                raise Invalid(f"A line is longer than the limit of {MAX_ROW_CHARACTERS:,} characters.")
            yield line
