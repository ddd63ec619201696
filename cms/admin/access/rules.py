"""A role's rules as rows of a form. A row grants several actions on one collection, under the same limits."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson
from django import forms

from caching.problems import Invalid
from cms.access import asset_rules
from cms.access.rights import ACTIONS, CURRENT_USER, EVERY_COLLECTION
from cms.admin.access import conditions
from cms.admin.modelling.rows import Rows, parsed_json
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import MEDIA, SYSTEM_FIELDS, Field, label_for

OWN = {"createdBy": {"_eq": CURRENT_USER}}
_UNFILTERABLE = ("json", "blocks", "sections")
_MEDIA_FILTERS = {"key": "string", "contentType": "string", "private": "boolean", "createdBy": "string"}


@dataclass
class Subject:
    """What a rule can be about: the fields that it can grant, and the label and type of those it can filter on."""

    label: str
    granted: dict[str, str] = field(default_factory=dict)
    filtered: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)

    def offer(self, path: str, label: str, subject: Field) -> None:
        if subject.type not in _UNFILTERABLE:
            self.filtered[path], self.kinds[path] = label, subject.type


def _subject(schema: Schema, collection: CollectionSchema) -> Subject:
    subject = Subject(collection.label, {name: each.title for name, each in collection.fields.items()})
    for name, each in (collection.fields | SYSTEM_FIELDS).items():
        subject.offer(name, each.title, each)
        for inner in schema.collections[each.collection].fields.values() if each.type == "relation" else ():
            subject.offer(f"{name}.{inner.name}", f"{each.title}: {inner.title}", inner)
    return subject


def subjects_of(schema: Schema) -> dict[str, Subject]:
    everything = Subject("Everything")
    subjects = {name: _subject(schema, each) for name, each in schema.collections.items()}
    for subject in subjects.values():
        everything.granted |= subject.granted
        everything.filtered |= subject.filtered
    granted, filtered = ({name: label_for(name) for name in names} for names in (asset_rules.FIELDS, _MEDIA_FILTERS))
    return {EVERY_COLLECTION: everything, MEDIA: Subject("Media", granted, filtered, _MEDIA_FILTERS), **subjects}


def grouped(permissions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for permission in permissions:
        limits = {key: permission.get(key) for key in ("collection", "fields", "filter")}
        groups.setdefault(repr(limits), limits | {"actions": []})["actions"].append(permission["action"])
    return list(groups.values())


def initial_of(group: dict[str, Any]) -> dict[str, Any]:
    given = group["filter"]
    joiner, listed = (given and given != OWN and conditions.of_filter(given)) or ("json", [])
    reach = "all" if not given else "own" if given == OWN else joiner
    written = orjson.dumps(given).decode() if given else ""
    return group | {"filter": written, "limited": group["fields"] is not None, "reach": reach, "conditions": listed}


def _choices(offered: dict[str, str], kept: Any) -> list[tuple[str, str]]:
    """A stored rule may name more than the form offers, and must not lose it."""
    return [*offered.items(), *((name, name) for name in kept if name and name not in offered)]


class ConditionForm(forms.Form):
    field = forms.ChoiceField()
    operator = forms.ChoiceField(label="Test", choices=list(conditions.OPERATOR_LABELS.items()))
    value = forms.CharField(required=False)

    def __init__(self, *, subject: Subject, **options: Any) -> None:
        super().__init__(**options)
        self.fields["field"].choices = _choices(subject.filtered, [self["field"].value()])  # type: ignore[attr-defined]

    def clean_value(self) -> str:
        if self.cleaned_data.get("operator") in conditions.VALUELESS:
            return ""
        if not self.cleaned_data["value"]:
            raise forms.ValidationError("This test needs a value.")
        return self.cleaned_data["value"]


class RuleForm(forms.Form):
    collection = forms.ChoiceField(label="Applies to")
    reach = forms.ChoiceField(
        label="Which entries",
        choices=[
            ("all", "All of them"),
            ("own", "Those they created"),
            ("_and", "Those that meet every condition"),
            ("_or", "Those that meet any condition"),
            ("json", "Those that match a JSON filter"),
        ],
    )
    actions = forms.MultipleChoiceField(
        label="They may", choices=[(each, each.capitalize()) for each in ACTIONS], widget=forms.CheckboxSelectMultiple
    )
    filter = forms.CharField(label="JSON filter", required=False, widget=forms.Textarea(attrs={"rows": 3}))
    limited = forms.BooleanField(label="Only some fields", required=False)

    def __init__(self, *, subjects: dict[str, Subject], **options: Any) -> None:
        super().__init__(**options)
        self.fields["collection"].choices = [(name, each.label) for name, each in subjects.items()]  # type: ignore[attr-defined]
        self.subject = subjects.get(self["collection"].value(), subjects[EVERY_COLLECTION])
        self.fields["fields"] = chosen = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
        chosen.choices = _choices(self.subject.granted, self["fields"].value() or ())
        listed = self.initial.get("conditions", [])
        self.conditions = Rows(
            f"{self.prefix}-conditions", ConditionForm, options.get("data"), listed, subject=self.subject
        )

    def granted(self) -> forms.BoundField:
        return self["fields"]

    def clean(self) -> dict[str, Any]:
        if "reach" in self.cleaned_data:
            try:
                self.cleaned_data["filter"] = self._filter(
                    self.cleaned_data["reach"], self.cleaned_data.get("filter", "")
                )
            except Invalid as problem:
                self.add_error("reach", str(problem))
        return self.cleaned_data

    def _filter(self, reach: str, text: str) -> Any:
        if reach in ("all", "own"):
            return OWN if reach == "own" else None
        if reach == "json":
            if not (written := text and parsed_json(text)):
                raise Invalid("Write a filter, or choose all of them.")
            return written
        if not (self.conditions.forms and self.conditions.is_valid()):
            raise Invalid("Complete at least one condition, or choose all of them.")
        listed = [each.cleaned_data for each in self.conditions]
        with suppress(Invalid):
            # Untouched conditions keep their stored spelling, by which roles are compared.
            if isinstance(stored := parsed_json(text), dict) and conditions.of_filter(stored) == (reach, listed):
                return stored
        return conditions.as_filter(reach, listed, self.subject.kinds)

    def permissions(self) -> list[dict[str, Any]]:
        given = self.cleaned_data
        limits = {"fields": given["fields"] if given["limited"] else None, "filter": given["filter"]}
        return [{"collection": given["collection"], "action": action, **limits} for action in given["actions"]]
