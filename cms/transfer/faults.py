"""Errors that name a row and a column."""

from typing import Any

from caching.problems import Invalid, Problem, raise_together

MAX_FAULTS = 100


def quoted(value: Any) -> str:
    text = "".join(each if each.isprintable() else " " for each in str(value)[:61])
    return f"“{text[:60]}…”" if len(text) > 60 else f"“{text}”"


def place(row: int, column: str = "") -> str:
    return f"Row {row}, column {quoted(column)}" if column else f"Row {row}"


class Faults:
    """Gathers errors, so that one run shows them together. Too many end the run."""

    def __init__(self) -> None:
        self._found: list[tuple[int, Problem]] = []

    def add(self, row: int, column: str, message: str) -> None:
        self._found.append((row, Invalid(message, place(row, column))))
        if len(self._found) >= MAX_FAULTS:
            self.raise_any(Invalid(f"Stopped after {MAX_FAULTS} errors."))

    def raise_any(self, *closing: Problem) -> None:
        raise_together([*(problem for _, problem in sorted(self._found, key=lambda each: each[0])), *closing])
