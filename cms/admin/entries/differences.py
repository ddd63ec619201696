"""What changed between two texts, or two revisions, word by word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from cms.admin.entries.wording import Line

# Matching takes quadratic time, so longer runs are shown as replaced whole.
_MAX_MATCHED = 1000
_LINES = re.compile(r"[^\n]*\n|[^\n]+")
_WORDS = re.compile(r"\w+ ?|\W")

# `same`, `del` or `ins`, and the text.
Piece = tuple[str, str]


@dataclass(frozen=True)
class Difference:
    label: str
    pieces: list[Piece]
    # The words are the same, and something behind them is not: formatting, a link, or the order of like blocks.
    unseen: bool


def _runs(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    if max(len(before), len(after)) > _MAX_MATCHED:
        yield "".join(before), "".join(after)
        return
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield "".join(before[start:end]), "".join(after[new_start:new_end])


def pieces(before: str, after: str) -> list[Piece]:
    found: list[Piece] = []
    for lines in _runs(_LINES.findall(before), _LINES.findall(after)):
        for old, new in [lines] if lines[0] == lines[1] else _runs(*map(_WORDS.findall, lines)):
            found += [("same", old)] if old == new else [("del", old), ("ins", new)]
    return [piece for piece in found if piece[1]]


def between(before: Iterable[Line], after: Iterable[Line]) -> list[Difference]:
    old, new = ({line.key: line for line in lines} for lines in (before, after))
    absent, found = Line("", "", "", None), []
    for key in {**new, **old}:
        was, now = old.get(key, absent), new.get(key, absent)
        if was.stored != now.stored:
            found.append(Difference(now.label or was.label, pieces(was.text, now.text), was.text == now.text))
    return found
