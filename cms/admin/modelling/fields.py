"""One field of a collection or a block type, as a row of a form."""

from typing import Any

import orjson
from django import forms

from caching.problems import Invalid
from cms.admin.modelling.rows import Lines, parsed_json
from cms.schema import definitions, scalars
from cms.schema.catalog import Schema
from cms.schema.fields import label_for

TYPE_LABELS = {
    "string": "Short text",
    "text": "Long text",
    "richtext": "Rich text",
    "slug": "Slug",
    "integer": "Whole number",
    "decimal": "Decimal number",
    "boolean": "Yes or no",
    "date": "Date",
    "datetime": "Date and time",
    "choice": "Choice",
    "relation": "Relation",
    "media": "Media",
    "blocks": "Blocks",
    "json": "JSON",
}


def _flag(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


class FieldForm(forms.Form):
    renamedFrom = forms.CharField(widget=forms.HiddenInput, required=False)
    label = forms.CharField(required=False, widget=forms.TextInput(attrs={"data-names": "camelCase"}))
    name = forms.CharField(label="API name")
    type = forms.ChoiceField(choices=list(TYPE_LABELS.items()))
    collection = forms.ChoiceField(label="Points at", required=False)
    choices = Lines(required=False, help_text="One on each line.")
    components = forms.MultipleChoiceField(
        label="Block types", required=False, widget=forms.CheckboxSelectMultiple, help_text="Tick none to allow all."
    )
    required = _flag("Required")
    localized = _flag("Translated")
    many = _flag("Several values")
    unique = _flag("Unique")
    indexed = _flag("Fast to filter and sort")
    searchable = _flag("Limit search to this")
    help = forms.CharField(label="Help for editors", required=False)
    default = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea(attrs={"rows": 1}),
        help_text="Such as 42, true or 2027-01-31. Several values take a line each.",
    )
    min = forms.CharField(label="At least", required=False, help_text="A value, a length or a count of blocks.")
    max = forms.CharField(label="At most", required=False)
    pattern = forms.CharField(required=False, help_text="A regular expression that the whole text must match.")

    def __init__(self, *, schema: Schema, owner: str, in_block: bool, **options: Any) -> None:
        super().__init__(**options)
        fields: dict[str, Any] = self.fields
        targets = {name: each.label for name, each in schema.collections.items()}
        blocks = {name: each.label for name, each in schema.blocks.items()}
        if owner:
            (blocks if in_block else targets).setdefault(owner, label_for(owner))
        fields["collection"].choices = [("", "Choose a collection"), *targets.items()]
        fields["components"].choices = list(blocks.items())
        for option in definitions.NOT_IN_BLOCKS if in_block else ():
            del fields[option]
        for option in fields.keys() & definitions.OPTION_TYPES:
            fields[option].types = " ".join(sorted(definitions.OPTION_TYPES[option]))

    def group(self, *names: str) -> list[forms.BoundField]:
        return [self[name] for name in names if name in self.fields]

    def basics(self) -> list[forms.BoundField]:
        return self.group("label", "name", "type")

    def targets(self) -> list[forms.BoundField]:
        return self.group("collection", "choices", "components")

    def flags(self) -> list[forms.BoundField]:
        return self.group("required", "localized", "many", "unique", "indexed")

    def extras(self) -> list[forms.BoundField]:
        return self.group("help", "default", "min", "max", "pattern", "searchable")

    def shows_extras(self) -> bool:
        return any(each.errors or each.value() for each in self.extras())

    def clean(self) -> dict[str, Any]:
        kind = self.cleaned_data.get("type", "")
        fitting = {
            option: value
            for option, value in self.cleaned_data.items()
            if value != "" and kind in definitions.OPTION_TYPES.get(option, [kind])
        }
        for option in fitting.keys() & {"default", "min", "max"}:
            try:
                fitting[option] = _typed(option, fitting)
            except Invalid as problem:
                self.add_error(option, str(problem))
        return fitting

    def definition(self) -> dict[str, Any]:
        return self.cleaned_data


def _typed(option: str, field: dict[str, Any]) -> Any:
    kind, written = field["type"], field[option].replace("\r\n", "\n")
    if option != "default":
        return scalars.from_text(kind if kind in definitions.BOUNDED_BY_VALUE else "integer", written)
    if kind == "json":
        return parsed_json(written)
    if field.get("many"):
        return [scalars.from_text(kind, line) for line in written.split("\n") if line]
    return scalars.from_text(kind, written)


def initial_of(field: dict[str, Any]) -> dict[str, Any]:
    initial = field | {"renamedFrom": field["name"], "label": field.get("label") or label_for(field["name"])}
    if (default := field.get("default")) is not None:
        values = default if field.get("many") else [default]
        is_json = field["type"] == "json"
        initial["default"] = orjson.dumps(default).decode() if is_json else "\n".join(map(scalars.to_text, values))
    return initial
