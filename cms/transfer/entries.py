"""A row of a file on its way to becoming an edit: its cells converted, and its entry and references found."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from caching import shapes
from caching.problems import Invalid, Problem
from cms.content.rows import same
from cms.query.selecting import Row
from cms.schema import scalars
from cms.schema.fields import MEDIA, Field, Fields
from cms.transfer.faults import Faults, quoted
from cms.transfer.lookups import Lookups, by_id, spelled
from cms.transfer.naming import ID, STATUS
from cms.transfer.plan import Column, Plan
from cms.transfer.sources.table import Record
from cms.transfer.spool import DiskMap


@dataclass(slots=True)
class Entry:
    number: int
    data: dict[str, Any]
    # The value by which the row finds its entry.
    key: Any = None
    # An export says that this version was not live.
    is_draft: bool = False
    existing: Row | None = None
    failed: bool = False


def converted(plan: Plan, record: Record, faults: Faults) -> Entry:
    number, cells = record
    entry = Entry(number, {})
    for column in plan.columns:
        if column.name in cells:
            try:
                _fill(entry.data, column, cells[column.name], plan)
            except Problem as problem:
                entry.failed = True
                faults.add(number, column.name, problem.errors[0]["message"])
    if plan.is_export:
        entry.is_draft = cells.get(STATUS) not in (None, "", "published")
    if plan.by_id:
        entry.key = str(cells.get(ID) or "").strip() or None
        if entry.key and not shapes.ID.fullmatch(entry.key):
            faults.add(number, ID, f"{quoted(entry.key)} is not the id of an entry. Leave it empty for a new one.")
            entry.key, entry.failed = None, True
    elif (key := plan.key) and not entry.failed:
        value = entry.data.get(key.field.name)
        try:
            if (value := value.get(key.locale) if key.locale and value else value) in (None, ""):
                raise Invalid("Is empty, but is the key by which rows find their entries.")
            entry.key = scalars.CLEANERS[key.field.type](value)
        except Problem as problem:
            entry.failed = True
            faults.add(number, key.name, str(problem))
    return entry


def _fill(data: dict[str, Any], column: Column, cell: Any, plan: Plan) -> None:
    name = column.field.name
    if not column.locale:
        if data.get(name) is not None:
            raise Invalid(f"Another key of this object fills {name} already.")
        data[name] = column.convert(cell)
    elif isinstance(cell, dict) and (cell.keys() <= plan.reader.schema.locales.keys() or column.field.type != "json"):
        data.setdefault(name, {}).update((code, column.convert(inner)) for code, inner in cell.items())
    else:
        data.setdefault(name, {})[column.locale] = column.convert(cell)


def find_existing(plan: Plan, entries: list[Entry], lookups: Lookups, seen: DiskMap, faults: Faults) -> None:
    """`seen` has the rows of each key so far."""
    field, column = (plan.key.field, plan.key.name) if plan.key else (Field(ID, "string"), ID)
    keyed = [(spelled(field, entry.key), entry) for entry in entries if entry.key is not None]
    if not keyed:
        return
    seen.add((key, entry.number) for key, entry in keyed)
    numbers, values = seen.get(key for key, _ in keyed), {entry.key for _, entry in keyed}
    if plan.key:
        found = lookups.by_value(plan.collection, field, values)
    else:
        found = {key: [row] for key, row in by_id(plan.reader, plan.collection, values).items()}
    for key, entry in keyed:
        rows, first = found.get(key, []), numbers[key][0]
        if first != entry.number or len(rows) > 1:
            entry.failed = True
            holder = f"Row {first} has" if first != entry.number else "Several entries have"
            faults.add(entry.number, column, f"{holder} the same key, {quoted(entry.key)}.")
        elif rows:
            entry.existing = rows[0]


def places(field: Field, data: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """The container and position of each single value of a field."""
    if (value := data.get(field.name)) is not None:
        for holder, position in [(value, code) for code in value] if field.localized else [(data, field.name)]:
            if isinstance(held := holder[position], list):
                yield from ((held, n) for n in range(len(held)))
            elif held:
                yield holder, position


def resolve(
    plan: Plan, entries: list[Entry], lookups: Lookups, faults: Faults, *, may_wait: bool
) -> dict[int, set[str]]:
    """Replaces slugs and keys with ids. Gives, by row, the fields that may point at a row yet to be imported."""
    waiting: dict[int, set[str]] = defaultdict(set)
    for field in {column.field.name: column.field for column in plan.columns if column.field.target}.values():
        held = [(entry, holder, at) for entry in entries for holder, at in places(field, entry.data)]
        names = {holder[at] for _, holder, at in held if len(holder[at]) <= 1000 and holder[at].isprintable()}
        found = lookups.ids_of(field.target, names) if names else {}
        for entry, holder, at in held:
            ids = found.get(name := holder[at], [])
            if len(ids) == 1:
                holder[at] = ids[0]
            elif not ids and shapes.ID.fullmatch(name):
                continue
            elif may_wait and field.target == plan.collection.name:
                waiting[entry.number].add(field.name)
            else:
                entry.failed = True
                faults.add(entry.number, plan.column_for(field.name), _not_found(field, name, bool(ids)))
    return waiting


def _not_found(field: Field, name: str, several: bool) -> str:
    if field.target == MEDIA:
        return f"There is no asset with the key {quoted(name)}."
    return f"{'Several entries' if several else 'No entry'} in {field.target.lstrip('_')} with the slug {quoted(name)}."


def _is_unchanged(field: Field, given: Any, held: Any) -> bool:
    if given in (None, []) or held is None:
        # A cell cannot tell empty text from none.
        return given in (None, []) and held in (None, "")
    if field.type == "decimal" and not field.many:
        return spelled(field, given) == spelled(field, held)
    return same(given, held)


def changes_of(fields: Fields, entry: Entry, *, exact: bool) -> dict[str, Any]:
    """Only what differs, so that a role may import a file with columns that it cannot change."""
    held = entry.existing.data if entry.existing else {}
    changed = {}
    for name, given in entry.data.items():
        field = fields[name]
        if field.localized:
            before = held.get(name, {})
            differs = bool(given := {c: v for c, v in given.items() if not _is_unchanged(field, v, before.get(c))})
        else:
            differs = not _is_unchanged(field, given, held.get(name))
        if differs:
            changed[name] = given
        elif exact and not entry.existing and field.default is not None:
            changed[name] = None
    return changed
