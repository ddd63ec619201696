"""Where PostgreSQL and SQLite spell the same thing differently. Only validated names are put into SQL text."""

import re
from datetime import datetime
from typing import Any

from caching.sql import POSTGRES
from cms.schema import scalars
from cms.schema.fields import SYSTEM_COLUMNS, Field

_CASTS = {"integer": "bigint", "decimal": "numeric", "boolean": "boolean"}
_SAFE_NAME = re.compile(r"[A-Za-z0-9_-]+")


def _paths(alias: str, field: Field, chain: tuple[str, ...], *, as_json: bool) -> str:
    """The field's value, from the first locale of the chain that has one."""
    if not _SAFE_NAME.fullmatch(field.name + "".join(chain)):
        raise ValueError(f"{field.name!r} cannot name a field.")
    paths = [(field.name, code) for code in chain] if field.localized else [(field.name,)]
    if POSTGRES:
        found = [
            "{}.data {} '{{\"{}\"}}'".format(alias, "#>" if as_json else "#>>", '","'.join(path)) for path in paths
        ]
    else:
        found = ["json_extract({}.data, '$.\"{}\"')".format(alias, '"."'.join(path)) for path in paths]
    return f"COALESCE({', '.join(found)})" if len(found) > 1 else f"({found[0]})"


def _typed(expression: str, kind: str) -> str:
    if kind == "datetime":
        # Without its Z, a whole second sorts before its fractions.
        expression = f"rtrim({expression}, 'Z')"
    if POSTGRES:
        return f"{expression}::{_CASTS[kind]}" if kind in _CASTS else f'{expression} COLLATE "C"'
    return f"{expression} COLLATE decimal" if kind == "decimal" else expression


def is_column(field: Field) -> bool:
    return field.name in SYSTEM_COLUMNS


def value(alias: str, field: Field, chain: tuple[str, ...]) -> str:
    """A single-valued field, typed so that it compares and sorts by value."""
    if is_column(field):
        return f"{alias}.{SYSTEM_COLUMNS[field.name]}"
    return _typed(_paths(alias, field, chain, as_json=False), field.type)


def presence(alias: str, field: Field, chain: tuple[str, ...]) -> str:
    """Null exactly where the field is empty."""
    return value(alias, field, chain) if is_column(field) else _paths(alias, field, chain, as_json=True)


def elements(alias: str, field: Field, chain: tuple[str, ...], element_alias: str) -> tuple[str, str]:
    """A table of a many-valued field's elements, and the typed element."""
    whole = _paths(alias, field, chain, as_json=True)
    table = (
        f"jsonb_array_elements_text({whole}) {element_alias}(value)"
        if POSTGRES
        else f"json_each({whole}) {element_alias}"
    )
    return table, _typed(f"{element_alias}.value", field.type)


def operand(field: Field, stored: Any) -> Any:
    """A stored value as a parameter that compares with `value()`."""
    if field.type != "datetime":
        return stored
    return datetime.fromisoformat(stored) if is_column(field) else scalars.comparable("datetime", stored)


def contains(expression: str, placeholder: str) -> str:
    return f"{'strpos' if POSTGRES else 'instr'}({expression}, {placeholder}) > 0"


def ending(expression: str, length: int) -> str:
    return f"right({expression}, {length})" if POSTGRES else f"substr({expression}, -{length}, {length})"


def matches(expression: str, placeholder: str) -> str:
    return f"{expression} {'~' if POSTGRES else 'REGEXP'} {placeholder}"


def any_case(text: str) -> str:
    """A pattern for `matches()`. The databases' own case folding differs, and depends on their locale."""

    def either(character: str) -> str:
        forms = {character, character.lower(), character.upper(), character.upper().lower()}
        single = sorted(form for form in forms if len(form) == 1)
        return f"[{''.join(single)}]" if len(single) > 1 else re.escape(character)

    return "".join(map(either, text))


def search_term(term: str, *, prefix: bool) -> str:
    return (f"'{term}'" + ":*" * prefix) if POSTGRES else (f'"{term}"' + "*" * prefix)


def search_expression(groups: list[list[str]]) -> str:
    """Every group must have one term that matches."""
    both, either = (" & ", " | ") if POSTGRES else (" AND ", " OR ")
    return both.join(f"({either.join(group)})" for group in groups)


def search_match(alias: str, placeholder: str) -> str:
    if POSTGRES:
        return f"{alias}.words @@ {placeholder}::tsquery"
    return f"{alias}.id IN (SELECT rowid FROM cms_searchindex WHERE cms_searchindex MATCH {placeholder})"


def keeping_order(subquery: str, field: Field) -> str:
    """SQLite does not carry a collation out of a subquery."""
    return f"{subquery} COLLATE decimal" if field.type == "decimal" and not POSTGRES else subquery
