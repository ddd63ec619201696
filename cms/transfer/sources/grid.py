"""Finds the table in the lines of a CSV file or a sheet: its header, its columns and its rows."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from caching.problems import Invalid
from cms.transfer import spelling
from cms.transfer.faults import Faults, quoted
from cms.transfer.naming import folded
from cms.transfer.options import Options
from cms.transfer.sources.table import Line, Record, Table, require_width

_SAMPLE_LINES = 30
_HEADER_HINT = "If the names of the columns are in another row, set --header-row to its number."


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _filled(cells: list[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def _header_by_names(sample: list[Line], known: Collection[str]) -> int | None:
    matches = [len({folded(str(cell)) for cell in _filled(cells)}.intersection(known)) for _, cells in sample]
    # One match further down may be a value that happens to be a field's name.
    return matches.index(max(matches)) if matches[0] or max(matches) > 1 else None


def _header_by_shape(sample: list[Line]) -> int:
    """The first row, unless it and the next few are plainly a title or details of an export."""
    widths = [len(_filled(cells)) for _, cells in sample]
    position = next((n for n, width in enumerate(widths) if width > 2 or width == max(widths)), 0)
    number, cells = sample[position]
    if not position or any(not isinstance(cell, str) or spelling.numbers(cell) for cell in _filled(cells)):
        return 0
    set_apart = sample[position - 1][0] < number - 1
    return position if set_apart or (max(widths[:position]) == 1 and widths[position] > 2) else 0


def _header(sample: list[Line], options: Options, known: Collection[str]) -> int:
    if options.header_row is not None:
        if sample[0][0] != options.header_row:
            raise Invalid(f"Row {options.header_row} is empty. {_HEADER_HINT}")
        return 0
    by_names = _header_by_names(sample, known)
    return _header_by_shape(sample) if by_names is None else by_names


def _columns(header: Line, following: list[Line]) -> dict[int, str]:
    number, cells = header
    columns: dict[int, str] = {}
    require_width(number, max(n for n, cell in enumerate(cells, 1) if not is_blank(cell)))
    # Data frames write their index as a first column without a name.
    if is_blank(cells[0]) and following and not any(is_blank(row[0]) for _, row in following):
        columns[0] = "Column 1"
    taken = set(columns.values())
    for position, cell in enumerate(cells):
        if not is_blank(cell):
            stem = name = " ".join(str(cell).replace("\0", "").split())
            copies = 1
            while name in taken:
                name = f"{stem} {(copies := copies + 1)}"
            taken.add(name)
            columns[position] = name
    return columns


def table(lines: Iterator[Line], options: Options, known: Collection[str], separator: str = "") -> Table:
    skipped, first = options.skip_rows or (), options.header_row or 0
    lines = (
        (number, cells)
        for number, cells in lines
        if number >= first and number not in skipped and not all(map(is_blank, cells))
    )
    if not (sample := list(islice(lines, _SAMPLE_LINES))):
        raise Invalid(f"The file has nothing from row {first} on." if first else "The file is empty.")
    position = _header(sample, options, known)
    header, following = sample[position], sample[position + 1 :]
    columns = _columns(header, following)
    notes = [f"Took row {header[0]} as the header, and left out what is above it."] if position else []
    records = _records(chain(following, lines), header[0], columns, separator)
    return Table(records, columns=list(columns.values()), separator=separator, notes=notes)


def _records(lines: Iterator[Line], header: int, columns: dict[int, str], separator: str) -> Iterator[Record]:
    faults, width, names = Faults(), max(columns) + 1, list(columns.values())
    quoting = f"A cell that holds {quoted(separator)} or a line end needs quotes. " if separator.strip() else ""
    for number, cells in lines:
        if len(cells) == width == len(names):
            yield number, dict(zip(names, cells, strict=True))
        elif stray := [n for n, cell in enumerate(cells) if n not in columns and not is_blank(cell)]:
            where = f"Cell {stray[0] + 1} holds {quoted(cells[stray[0]])}, but has no name above it in row {header}."
            faults.add(number, "", f"{where} {quoting}{_HEADER_HINT}")
            if number == header + 1:
                break
        elif separator and len(cells) < width and len(cells) * 2 <= width + 1:
            # Some programs leave out empty cells at the end of a row. So few look like part of a broken one.
            advice = "If the row is no entry, set --skip-rows to its number."
            faults.add(number, "", f"Has only {len(cells)} of {width} cells. {quoting}{advice}")
        else:
            yield number, {name: cells[n] if n < len(cells) else None for n, name in columns.items()}
    faults.raise_any()
