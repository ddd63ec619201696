"""What stored values must also meet before they go live: presence, choices, ranges and patterns."""

from collections.abc import Iterable
from typing import Any

import re2

from caching.problems import Invalid
from cms.schema import scalars
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, TEXT_TYPES, Field, Fields
from cms.schema.values import each
from cms.schema.walking import blocks_in


def check(schema: Schema, fields: Fields, data: dict[str, Any], names: Iterable[str] | None = None) -> None:
    chosen = fields if names is None else names
    each(((name, data.get(name)) for name in chosen), lambda name, stored: _check_field(schema, fields[name], stored))


def _check_field(schema: Schema, field: Field, stored: Any) -> None:
    main = stored.get(schema.default_locale) if field.localized and stored else stored
    if field.required and (main is None or (isinstance(main, str) and not main.strip())):
        raise Invalid("This field is required.", schema.default_locale if field.localized and stored else "")
    if field.localized and stored:
        each(stored.items(), lambda _, value: _check_value(schema, field, value))
    elif stored is not None:
        _check_value(schema, field, stored)


def _check_value(schema: Schema, field: Field, value: Any) -> None:
    if field.type in NESTED_TYPES:
        prefix = "sections." if field.type == "sections" else ""
        blocks = blocks_in(field, value)
        _check_range(field, len(blocks), "have {} blocks")
        each(
            ((f"{prefix}{n}", block) for n, block in enumerate(blocks)),
            lambda _, block: _check_block(schema, field, block),
        )
    elif field.many:
        each(enumerate(value), lambda _, one: check_scalar(field, one))
    else:
        check_scalar(field, value)


def _check_block(schema: Schema, field: Field, block: dict[str, Any]) -> None:
    if field.components and block["component"] not in field.components:
        raise Invalid(f"Must be one of {', '.join(field.components)}.", "component")
    if kind := schema.blocks.get(block["component"]):
        each([("data", block["data"])], lambda _, data: check(schema, kind.fields, data))


def check_scalar(field: Field, value: Any) -> None:
    if field.choices and value not in field.choices:
        raise Invalid(f"Must be one of {', '.join(field.choices)}.")
    if field.type in TEXT_TYPES:
        _check_range(field, len(value), "be {} characters long")
        # RE2 takes linear time, whatever the pattern.
        if field.pattern and not re2.fullmatch(field.pattern, value):
            raise Invalid(f"Must match the pattern {field.pattern}.")
    else:
        _check_range(field, value, "be {}")


def _check_range(field: Field, value: Any, wording: str) -> None:
    if field.min is not None and scalars.comparable(field.type, value) < scalars.comparable(field.type, field.min):
        raise Invalid(f"Must {wording.format(f'at least {field.min}')}.")
    if field.max is not None and scalars.comparable(field.type, value) > scalars.comparable(field.type, field.max):
        raise Invalid(f"Must {wording.format(f'at most {field.max}')}.")
