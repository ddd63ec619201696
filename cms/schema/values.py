"""Turns what a caller sent into stored data, refusing values of the wrong type or shape.

Stored data leaves out empty fields. A localized field holds `{locale: value}`, and a many-valued one a list. Blocks and
sections are `{"id", "component", "data"}`, and a page's layout is `{"sections": [...]}`.
"""

import re
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from caching.problems import MAX_ERRORS, Invalid, Problem, raise_together
from cms.schema import scalars
from cms.schema.catalog import Schema
from cms.schema.fields import TEXT_TYPES, Field, Fields

MAX_VALUES = 1000
MAX_BLOCK_DEPTH = 5
COMPONENT_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,62}")
_BLOCK_KEYS = ("id", "component", "data")
_SECTION_KEYS = (*_BLOCK_KEYS, "styleConfig", "source")
_SOURCE_KEYS = ("collection", "limit", "orderBy", "filter", "fields")


def each(entries: Iterable[tuple[Any, Any]], work: Callable[[Any, Any], Any]) -> dict[Any, Any]:
    """Maps over keys and values, and reports their problems together, each under its key."""
    results, problems = {}, []
    for key, value in entries:
        try:
            results[key] = work(key, value)
        except Problem as problem:
            problems.append(problem.under(str(key)))
            if sum(len(each.errors) for each in problems) >= MAX_ERRORS:
                break
    raise_together(problems)
    return results


def _object(value: Any, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Invalid("Must be an object.")
    for key in value if keys else ():
        if key not in keys:
            raise Invalid(f"Unknown key. The known ones are {', '.join(keys)}.", key)
    return value


def _list(value: Any, clean: Callable[[Any], Any]) -> list[Any]:
    if not isinstance(value, list):
        raise Invalid("Must be a list.")
    if len(value) > MAX_VALUES:
        raise Invalid(f"Must have at most {MAX_VALUES:,} entries, not {len(value):,}.")
    return list(each(enumerate(value), lambda _, entry: clean(entry)).values())


def with_defaults(fields: Fields, given: Any) -> dict[str, Any]:
    return {name: field.default for name, field in fields.items() if field.default is not None} | _object(given)


def merge(schema: Schema, fields: Fields, stored: dict[str, Any], patch: Any, depth: int = 0) -> dict[str, Any]:
    """`stored` with the fields of `patch` replaced. Null clears a field, and a localized one merges by locale."""

    def merged(name: str, value: Any) -> Any:
        if (field := fields.get(name)) is None:
            raise Invalid(f"There is no field {name}.")
        if not field.localized or value is None:
            return clean(schema, field, value, depth)
        by_locale = value if isinstance(value, dict) else {schema.default_locale: value}
        changed = each(by_locale.items(), lambda code, inner: clean(schema, field, _known(schema, code, inner), depth))
        return _filled(stored.get(name, {}) | changed) or None

    return _filled(stored | each(_object(patch).items(), merged))


def _known(schema: Schema, locale: str, value: Any) -> Any:
    if locale not in schema.locales:
        raise Invalid(f"The site has no locale {locale}. It has {', '.join(schema.locales)}.")
    return value


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if value is not None}


def clean(schema: Schema, field: Field, value: Any, depth: int = 0) -> Any:
    """One locale's value of a field, or `None` if it is empty."""
    if value is None or (value == "" and (field.type == "slug" or field.type not in (*TEXT_TYPES, "json"))):
        return None
    if field.type == "sections":
        sections = each(
            [("sections", _object(value, ("sections",)).get("sections", []))],
            lambda _, given: _blocks(schema, field, given, 0),
        )
        return sections if sections["sections"] else None
    if field.type == "blocks":
        return _blocks(schema, field, value, depth) or None
    cleaner = scalars.CLEANERS[field.type]
    return (_list(value, cleaner) or None) if field.many else cleaner(value)


def _blocks(schema: Schema, field: Field, value: Any, depth: int) -> list[dict[str, Any]]:
    if value and depth >= MAX_BLOCK_DEPTH:
        raise Invalid(f"Blocks are nested deeper than the limit of {MAX_BLOCK_DEPTH} levels.")
    blocks = _list(value, lambda block: _block(schema, field, block, depth + 1))
    if len({block["id"] for block in blocks}) < len(blocks):
        raise Invalid("Two entries have the same id.")
    return blocks


def _block(schema: Schema, field: Field, value: Any, depth: int) -> dict[str, Any]:
    is_section = field.type == "sections"
    component = _object(value, _SECTION_KEYS if is_section else _BLOCK_KEYS).get("component")
    if not isinstance(component, str) or not COMPONENT_NAME.fullmatch(component):
        raise Invalid("Must be the name of a component.", "component")
    kind = schema.blocks.get(component)
    if not is_section and kind is None:
        raise Invalid(f"There is no block type {component}. Add it to the site's block types first.", "component")

    def part(key: str, given: Any) -> Any:
        if key in ("id", "component"):
            return scalars.text(given, 100)
        if key == "data" and kind:
            return merge(schema, kind.fields, {}, with_defaults(kind.fields, given), depth)
        # A section whose component is no block type holds whatever its frontend wants.
        return scalars.json_value(_object(given, _SOURCE_KEYS if key == "source" else ()))

    return each(({"id": secrets.token_hex(4), "data": {}} | _filled(value)).items(), part)
