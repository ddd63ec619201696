"""Keeps text in a CSV cell from being run as a formula, in a way that an import can undo."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")


def defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
