"""The options of an import, as a form."""

import re
from dataclasses import fields
from functools import partial
from typing import Any

from django import forms
from django.utils import timezone

from caching import shapes
from caching.problems import Invalid, raise_together
from cms.schema.catalog import Schema
from cms.schema.fields import Fields
from cms.transfer import options, sources

MAX_UPLOAD_BYTES = 512 << 20
_OPTION = re.compile(r"--([a-z]+(?:-[a-z]+)?)\b")
_FROM_THE_FILE = ("", "As the file shows")
_text = partial(forms.CharField, required=False, max_length=2000)
_choice = partial(forms.ChoiceField, required=False)


class ImportForm(forms.Form):
    collection = forms.RegexField(
        rf"^{shapes.COLLECTION_NAME.pattern}\Z",
        label="Name of the new collection",
        help_text="Such as products. Each column becomes a field.",
        error_messages={"invalid": "Use lower-case letters, digits and underscores, starting with a letter."},
    )
    file = forms.FileField(
        allow_empty_file=True,
        help_text=f"CSV, XLSX, JSON or JSON Lines, up to {MAX_UPLOAD_BYTES >> 20} MiB.",
        widget=forms.FileInput({"accept": ",".join(f".{extension}" for extension in sources.FORMATS)}),
    )
    key = _text(label="Update by", help_text="A row updates the entry with the same value. Other rows are added.")
    publish = forms.BooleanField(required=False, label="Publish the rows")
    public = forms.BooleanField(required=False, label="Let anyone read the collection, without a key")
    dry_run = forms.BooleanField(required=False, widget=forms.HiddenInput)
    decimal = _choice(
        label="Decimal mark", choices=[_FROM_THE_FILE, ("point", "point: 1,234.5"), ("comma", "comma: 1.234,5")]
    )
    dates = _choice(
        label="Date order", choices=[_FROM_THE_FILE, ("dmy", "dmy: 31/01/2027"), ("mdy", "mdy: 01/31/2027")]
    )
    time_zone = _text(label="Time zone", help_text="For times that name none.")
    locale = _choice(label="Locale", help_text="For columns that name none.")
    encoding = _text(label="Encoding", help_text="UTF-8, or one such as cp1252.")
    separator = _text(label="Separator", help_text="A character, or the word tab.")
    sheet = _text(label="Sheet", help_text="Or the key with the rows in JSON.")
    header_row = forms.IntegerField(label="Header row", required=False, min_value=1)
    skip_rows = _text(label="Rows to leave out", help_text="Such as 2, 57.")
    ignore = _text(label="Columns to leave out", help_text="Separated by commas.")
    types = _text(label="Types", help_text="Such as zip=string, body=richtext.")

    def __init__(self, *args: Any, schema: Schema, existing: Fields | None, may_publish: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {"time_zone": timezone.get_current_timezone_name()}
        self.fields["locale"].choices = [("", "The default"), *((code, code) for code in schema.locales)]  # type: ignore[attr-defined]
        unused = [] if may_publish else ["publish"]
        if existing is not None:
            unused += ["collection", "public", "types"]
            keys = [(field.name, field.title) for field in existing.values() if options.can_be_key(field)]
            self.fields["key"].widget = forms.Select(choices=[("", "Nothing, or the ids in an export"), *keys])
        for name in unused:
            del self.fields[name]

    @property
    def parts(self) -> tuple[list[forms.BoundField], list[forms.BoundField]]:
        """The fields that every import needs, and those that settle how a file is read."""
        visible = self.visible_fields()
        split = visible.index(self["decimal"])
        return visible[:split], visible[split:]

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(f"Is larger than {MAX_UPLOAD_BYTES >> 20} MiB. Use the import command.")
        return self.cleaned_data["file"]

    def _listed(self, name: str) -> list[str]:
        return [each.strip() for each in self.cleaned_data[name].split(",") if each.strip()]

    def clean_ignore(self) -> tuple[str, ...]:
        return tuple(self._listed("ignore"))

    def clean_types(self) -> dict[str, str]:
        try:
            return dict(map(options.typed_column, self._listed("types")))
        except ValueError:
            raise forms.ValidationError("Must be spelled like zip=string.") from None

    def clean_skip_rows(self) -> frozenset[int] | None:
        try:
            return options.row_numbers(self.cleaned_data["skip_rows"]) or None
        except ValueError:
            raise forms.ValidationError("Must be the numbers of rows.") from None

    def chosen(self) -> options.Options:
        if not self.is_valid():
            raise_together([Invalid(str(errors[0]), str(self[name].label)) for name, errors in self.errors.items()])
        names = {each.name for each in fields(options.Options)}
        return options.Options(**{name: value for name, value in self.cleaned_data.items() if name in names})

    def in_own_words(self, news: dict[str, Any]) -> dict[str, Any]:
        """Errors name an option as the command spells it. Here it is the label of a field."""

        def label(match: re.Match[str]) -> str:
            field = self.fields.get(name := {"type": "types"}.get(match[1], match[1].replace("-", "_")))
            if field is None:
                return match[0]
            news.setdefault("field", self[name].auto_id)
            return f"“{field.label}”"

        for error in news.get("errors", ()):
            error["message"] = _OPTION.sub(label, error["message"])
        return news
