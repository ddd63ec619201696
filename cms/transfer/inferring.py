"""Defines a new collection from the columns of a file."""

from typing import Any

from caching.problems import Invalid
from cms.schema.catalog import Schema
from cms.schema.definitions import MAX_FIELDS
from cms.schema.fields import INDEXABLE_TYPES, label_for
from cms.transfer import conventions
from cms.transfer.columns import Target, both_fill, is_named
from cms.transfer.faults import quoted
from cms.transfer.naming import field_name, folded, split_locale
from cms.transfer.options import Options
from cms.transfer.survey import NUMERIC, Survey

CHOOSABLE_TYPES = (
    "string",
    "text",
    "richtext",
    "slug",
    "integer",
    "decimal",
    "boolean",
    "date",
    "datetime",
    "json",
    "media",
)


def _kinds(survey: Survey, options: Options, column: str) -> set[str]:
    profile = survey.profiles[column]
    kinds = set(profile.kinds)
    if kinds and kinds <= NUMERIC:
        mark = conventions.decimal_mark(survey, options, column)
        if profile.decimal.needed.keys() - {mark}:
            return {"string"}
        return {"decimal" if kinds & {"decimal", mark} else "integer"}
    if profile.holds_slugs and kinds == {"string"}:
        return {"slug"}
    return kinds


def _type(survey: Survey, options: Options, columns: list[str]) -> dict[str, Any]:
    for name, kind in options.types.items():
        if any(is_named(column, name) for column in columns):
            if kind not in CHOOSABLE_TYPES:
                raise Invalid(f"{quoted(kind)} is no type for --type. The types are {', '.join(CHOOSABLE_TYPES)}.")
            return {"type": kind}
    kinds = set().union(*(_kinds(survey, options, column) for column in columns))
    if kinds == {"strings"}:
        return {"type": "string", "many": True}
    if kinds & {"strings", "json"}:
        return {"type": "json"}
    if any(survey.profiles[column].holds_slugs for column in columns) and kinds:
        return {"type": "slug" if kinds <= {"slug", "integer", "string", "date"} else "string"}
    for narrow, wide in (("integer", "decimal"), ("date", "datetime")):
        if kinds == {narrow, wide}:
            return {"type": wide}
    if len(kinds) == 1 and kinds != {"string"}:
        return {"type": kinds.pop()}
    return {"type": "text" if any(survey.profiles[column].is_long for column in columns) else "string"}


def _note(survey: Survey, columns: list[str], field: dict[str, Any]) -> str:
    flags = "".join(f", {flag}" for flag in ("many", "localized", "unique") if field.get(flag))
    note = f"  {field['name']}: {field['type']}{flags}"
    if columns != [field["name"]]:
        note += f", from {' and '.join(map(quoted, columns))}"
    profile = survey.profiles[columns[0]]
    if field["type"] in ("string", "text") and len(profile.kinds) > 1 and "string" in profile.kinds:
        row, cell = profile.kinds["string"]
        note += f" (row {row} has {quoted(cell)})"
    elif field["type"] == "decimal" and "comma" in profile.decimal.needed:
        note += " (written with decimal commas)"
    return note


def _grouped(schema: Schema, options: Options, columns: list[str]) -> dict[str, dict[str, str]]:
    """The columns of each field, with their locales."""
    split = {column: split_locale(column, schema.locales) for column in columns}
    translated = {folded(stem): stem for stem, locale in split.values() if locale}
    groups: dict[str, dict[str, str]] = {}
    default = options.locale or schema.default_locale
    for column, (stem, locale) in split.items():
        group = groups.setdefault(translated.get(folded(stem), stem), {})
        for other in group:
            if (group[other] or default) == (locale or default):
                raise both_fill(other, column, stem)
        group[column] = locale
    return groups


def fields_for(
    schema: Schema, survey: Survey, options: Options, columns: list[str]
) -> tuple[list[dict[str, Any]], dict[str, Target], list[str]]:
    """The definitions of the fields, where each column goes, and a line about each field."""
    groups = _grouped(schema, options, columns)
    if len(groups) > MAX_FIELDS:
        raise Invalid(f"The file has {len(groups):,} columns, and a collection at most {MAX_FIELDS} fields.")
    fields: dict[str, dict[str, Any]] = {}
    targets: dict[str, Target] = {}
    notes = []
    for stem, locales in groups.items():
        name = field_name(stem, fields)
        field = fields[name] = {"name": name, **_type(survey, options, list(locales))}
        if folded(label_for(name)) != folded(stem):
            field["label"] = stem[:200]
        if options.locale or any(locales.values()):
            field["localized"] = True
        is_key = bool(options.key) and (is_named(stem, options.key) or name == options.key)
        if field["type"] in INDEXABLE_TYPES:
            field["unique"] = is_key or field["type"] == "slug"
        targets |= {column: (name, locale) for column, locale in locales.items()}
        notes.append(_note(survey, list(locales), field))
    return list(fields.values()), targets, notes
