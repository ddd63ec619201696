"""Which field each column of a file fills."""

from collections.abc import Iterable

from caching.problems import Invalid
from cms.schema.catalog import Schema
from cms.schema.fields import SYSTEM_FIELDS, Fields
from cms.transfer.faults import quoted
from cms.transfer.naming import ID, STATUS, field_name, folded, split_locale
from cms.transfer.options import Options
from cms.transfer.survey import Survey

# A field's name, and a locale if the column is one of its translations.
Target = tuple[str, str]


def is_named(column: str, name: str) -> bool:
    return folded(column) == folded(name)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def both_fill(first: str, second: str, name: str) -> Invalid:
    return Invalid(f"The columns {quoted(first)} and {quoted(second)} both fill {name}. Set --ignore to one of them.")


def known_names(schema: Schema, fields: Fields) -> set[str]:
    """What a header for these fields may hold, folded."""
    names = {folded(name) for field in fields.values() for name in (field.name, field.title)}
    return names | {name + folded(code) for name in names for code in schema.locales}


def wanted(survey: Survey, options: Options) -> list[str]:
    """The columns that hold content."""
    for option, names in (("--ignore", options.ignore), ("--type", options.types)):
        for name in names:
            if not any(is_named(column, name) for column in survey.profiles):
                raise Invalid(f"{option} names {quoted(name)}, but the columns are {_listed(survey.profiles)}.")
    ignored = {
        column
        for name in options.ignore
        for column in ([name] if name in survey.profiles else survey.profiles)
        if is_named(column, name)
    }
    own = (ID, STATUS) if survey.is_export else ()
    return [column for column in survey.profiles if column not in own and column not in ignored]


def _field(name: str, fields: Fields) -> str | None:
    if name in fields:
        return name
    tests = (
        lambda field: is_named(field.name, name),
        lambda field: is_named(field.title, name),
        lambda field: field.name == field_name(name) and not field.label,
    )
    return next((field.name for test in tests for field in fields.values() if test(field)), None)


def _target(schema: Schema, column: str, fields: Fields) -> Target | None:
    for spelled in () if column in fields else (column, ".".join(column.rsplit("_", 1))):
        stem, locale = split_locale(spelled, schema.locales)
        if locale and (name := _field(stem, fields)) and fields[name].localized:
            return name, locale
    return (name, "") if (name := _field(column, fields)) else None


def matched(
    schema: Schema, fields: Fields, survey: Survey, options: Options, columns: list[str]
) -> tuple[dict[str, Target], list[str]]:
    """Where each column goes, and a line about each that is left out or goes by another name."""
    targets: dict[str, Target] = {}
    taken: dict[Target, str] = {}
    for column in columns:
        if target := _target(schema, column, fields):
            name, locale = targets[column] = target
            slot = name, (locale or options.locale or schema.default_locale) if fields[name].localized else ""
            # The objects of a JSON file may each spell a key in their own way.
            if (other := taken.setdefault(slot, column)) != column and not survey.table.typed:
                raise both_fill(other, column, name)
    unknown = [column for column in columns if column not in targets and survey.profiles[column].kinds]
    unfilled = sorted(fields.keys() - {name for name, _ in targets.values()})
    # With a field unfilled, an unknown column may be its misspelling. What delivery adds to an item is not.
    doubtful = [column for column in unknown if column not in SYSTEM_FIELDS]
    if (doubtful and unfilled) or (columns and not targets):
        raise Invalid(
            f"No field matches {_listed(doubtful or columns)}. The fields without a column are {', '.join(unfilled)}."
            " Rename the columns, or set --ignore to those to leave out."
            + ("" if survey.table.typed or targets else " If that is not the header, set --header-row to its number.")
        )
    notes = [f"Left out {quoted(column)}, as the collection has no such field." for column in unknown]
    return targets, notes + [
        f"The column {quoted(column)} fills {name}."
        for column, (name, locale) in targets.items()
        if not locale and not is_named(column, name)
    ]
