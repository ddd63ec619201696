"""Reads a file as numbered rows of named cells, one row at a time."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath
from typing import IO

from caching.problems import Invalid
from cms.transfer.options import Options
from cms.transfer.sources import delimited, grid, records
from cms.transfer.sources.table import Table

FORMATS = {
    "csv": "csv",
    "tsv": "tsv",
    "txt": "csv",
    "xlsx": "xlsx",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
}


def format_of(file_name: str) -> str:
    if (extension := PurePath(file_name).suffix.lower()[1:]) not in FORMATS:
        raise Invalid(
            f"The name of the file must end in .csv, .xlsx, .json or .jsonl. Save {file_name} as one of them."
        )
    return FORMATS[extension]


def read(file: IO[bytes], file_name: str, options: Options, known: Collection[str]) -> Table:
    """`known` has the folded names that the header is expected to hold, if the collection exists."""
    kind = format_of(file_name)
    if kind == "json":
        return Table(records.of_document(file, options), typed=True)
    if kind == "jsonl":
        return Table(records.of_lines(file, options), typed=True)
    if kind == "xlsx":
        # Imported here, since openpyxl takes a while and few processes need it.
        from cms.transfer.sources import workbook

        notes: list[str] = []
        table = grid.table(workbook.lines(file, options, notes), options, known)
        return replace(table, notes=notes + table.notes)
    separator, lines = delimited.lines(file, options)
    return grid.table(lines, options, known, separator)
