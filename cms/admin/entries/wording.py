"""Stored values as plain text, for lists, differences and conflicts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

from django.utils import dateformat, timezone

from cms.admin.entries.labels import Labels
from cms.schema import richtext, scalars
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, REFERENCE_TYPES, Field, Fields, label_for
from cms.schema.walking import blocks_in

_PARAGRAPH_END = re.compile(r"</(?:p|h[1-6]|li|tr|pre)>|<br>")


class Line(NamedTuple):
    """One value. `key` follows it from one revision to the next, even if its block moves."""

    key: str
    label: str
    text: str
    stored: Any


def _prose(markup: str) -> str:
    paragraphs = richtext.plain_text(_PARAGRAPH_END.sub("\u2029", markup)).split("\u2029")
    return "\n".join(filter(None, (" ".join(each.split()) for each in paragraphs)))


def _loose(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{label_for(key)}: {scalars.to_text(inner)}" for key, inner in value.items())
    return scalars.to_text(value)


class Wording:
    def __init__(self, schema: Schema, labels: Labels) -> None:
        self.schema = schema
        self.labels = labels

    def text(self, field: Field, value: Any) -> str:
        """One locale's value."""
        if value is None:
            return ""
        if field.type in NESTED_TYPES:
            return "\n".join(f"{line.label}: {line.text}" for line in self._blocks(field, value, "", field.title))
        return ", ".join(self._single(field, one) for one in (value if field.many else [value]))

    def _single(self, field: Field, value: Any) -> str:
        if field.type in REFERENCE_TYPES:
            return self.labels.get(value, {}).get("title", "Unavailable")
        if field.type == "boolean":
            return "Yes" if value else "No"
        if field.type == "date":
            return dateformat.format(date.fromisoformat(value), "j M Y")
        if field.type == "datetime":
            with suppress(OverflowError):
                return dateformat.format(timezone.localtime(datetime.fromisoformat(value)), "j M Y, H:i")
        return _prose(value) if field.type == "richtext" else _loose(value)

    def lines(self, fields: Fields, data: dict[str, Any], key: str = "", above: str = "") -> Iterator[Line]:
        for name, field in fields.items():
            stored = data.get(name)
            for code, value in (stored or {}).items() if field.localized else [("", stored)]:
                label = above + field.title + (f" ({code})" if code and len(self.schema.locales) > 1 else "")
                if field.type in NESTED_TYPES:
                    yield from self._blocks(field, value, f"{key}/{name}/{code}", label)
                elif value is not None:
                    yield Line(f"{key}/{name}/{code}", label, self.text(field, value), value)

    def _blocks(self, field: Field, value: Any, key: str, label: str) -> Iterator[Line]:
        blocks = blocks_in(field, value)
        kinds = [self.schema.blocks.get(block["component"]) for block in blocks]
        names = [kind.label if kind else label_for(b["component"]) for kind, b in zip(kinds, blocks, strict=True)]
        if blocks:
            yield Line(key, label, ", ".join(names), [block["id"] for block in blocks])
        for block, kind, name in zip(blocks, kinds, names, strict=True):
            loose = {each: Field(each, "json") for each in block["data"]}
            yield from self.lines(kind.fields if kind else loose, block["data"], f"{key}/{block['id']}", f"{name} › ")
            for part, title in (("source", "Source"), ("styleConfig", "Style")):
                if block.get(part):
                    yield Line(f"{key}/{block['id']}#{part}", f"{name} › {title}", _loose(block[part]), block[part])
