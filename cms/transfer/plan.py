"""Decides, once a file has been surveyed, how each of its columns is read and which one is the key."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from caching.problems import Invalid
from cms.access.actors import Actor
from cms.actions import modelling
from cms.query.reading import Reader
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import Field
from cms.transfer import columns, conventions, inferring
from cms.transfer.cells import Converter
from cms.transfer.faults import quoted
from cms.transfer.naming import ID
from cms.transfer.options import Options, can_be_key
from cms.transfer.survey import Survey


@dataclass(slots=True)
class Column:
    name: str
    field: Field
    # Empty unless the field is localized.
    locale: str
    convert: Converter


@dataclass
class Plan:
    reader: Reader
    collection: CollectionSchema
    columns: list[Column]
    # Rows find their entries by this column, or by our own ids, or not at all.
    key: Column | None
    by_id: bool
    is_export: bool
    notes: list[str]

    @property
    def looks_up(self) -> bool:
        return bool(self.key or self.by_id) or any(column.field.target for column in self.columns)

    def column_for(self, path: str) -> str:
        """The column behind the path of an error, which starts with a field."""
        name, _, rest = path.partition(".")
        own = [column for column in self.columns if column.field.name == name]
        return next(
            (column.name for column in own if column.locale == rest.partition(".")[0]), own[0].name if own else name
        )


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (LookupError, ValueError, OSError):
        raise Invalid(f"There is no time zone {quoted(name)}. Set --time-zone to one such as Europe/Berlin.") from None


def _converter(survey: Survey, options: Options, column: str, field: Field) -> Converter:
    is_number, is_date = field.type in ("integer", "decimal"), field.type in conventions.DATED
    return Converter(
        field,
        typed=survey.table.typed,
        exact=survey.is_export,
        defused=bool(survey.table.separator),
        decimal_mark=conventions.decimal_mark(survey, options, column) if is_number else "",
        date_order=conventions.date_order(survey, options, column) if is_date else "",
        zone=UTC if survey.is_export else _zone(options.time_zone),
    )


def _key(found: list[Column], name: str, locale: str) -> Column:
    named = [column for column in found if columns.is_named(column.field.name, name)]
    named = named or [column for column in found if columns.is_named(column.name, name)]
    if not named:
        raise Invalid(f"--key names {quoted(name)}, but the columns are {', '.join(each.name for each in found)}.")
    key = next((column for column in named if column.locale == locale), named[0])
    if not can_be_key(key.field):
        raise Invalid(
            f"The field {key.field.name} cannot be the key. Set --key to one with a single text, number or date."
        )
    return key


def _create(actor: Actor, name: str, survey: Survey, options: Options) -> tuple[dict[str, columns.Target], list[str]]:
    if "schema" not in actor.rights.manage:
        raise Invalid(f"There is no collection {name}, and your role may not create one.")
    if not (wanted := columns.wanted(survey, options)):
        raise Invalid(f"The file has no columns to create the collection {name} from.")
    fields, targets, notes = inferring.fields_for(catalog.current(actor.site), survey, options, wanted)
    modelling.save_collection(actor, {"name": name, "public": options.public, "fields": fields})
    return targets, [
        f"The collection {name} is new and {'public' if options.public else 'private'}. Its fields:",
        *notes,
    ]


def plan(actor: Actor, name: str, survey: Survey, options: Options) -> Plan:
    """Creates the collection if it is missing."""
    is_new = name not in catalog.current(actor.site).collections
    if is_new:
        targets, notes = _create(actor, name, survey, options)
    schema = catalog.for_writing(actor.site)
    reader = Reader(schema, actor.rights, options.locale, drafts=True)
    collection = reader.collection(name)
    if not is_new:
        # An export is one still when someone has deleted its last column.
        survey.is_export = survey.is_export or reader.by_id(collection, survey.sample_id) is not None
        targets, notes = columns.matched(
            schema, reader.readable_fields(collection), survey, options, columns.wanted(survey, options)
        )
        if options.types or (options.public and not collection.public):
            notes.append(f"The collection {name} exists, so its types and who may read it stay as they are.")
    found = []
    for column, (target, locale) in targets.items():
        field = collection.fields[target]
        locale = (locale or reader.locale) if field.localized else ""
        found.append(Column(column, field, locale, _converter(survey, options, column, field)))
    by_id = survey.is_export and options.key in ("", ID) and not any(columns.is_named(ID, n) for n in options.ignore)
    key = _key(found, options.key, reader.locale) if options.key and not by_id else None
    if key and key.locale not in ("", reader.locale):
        reader = Reader(schema, actor.rights, key.locale, drafts=True)
    return Plan(reader, collection, found, key, by_id, survey.is_export, notes)
