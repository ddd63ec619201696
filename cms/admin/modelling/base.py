"""The form for a definition with a list in it: a collection, a block type, a role or the site's settings."""

from hashlib import sha256
from typing import Any

import orjson
from django import forms
from django.http import HttpResponse

from caching import changes
from caching.problems import Conflict, Problem
from cms.actions.reshaping import Effect, NeedsConfirmation
from cms.admin.base import FormScreen, add_errors
from cms.admin.modelling.rows import Rows
from cms.schema import catalog


def fingerprint(value: Any) -> str:
    return sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]


class DefinitionForm(forms.Form):
    """Its fields have the names of the definition's keys."""

    # The definition that the form was opened on.
    opened_on = forms.CharField(widget=forms.HiddenInput, required=False)
    rows: Rows

    def __init__(self, *, schema: catalog.Schema, **options: Any) -> None:
        super().__init__(**options)
        self.schema = schema

    def is_valid(self) -> bool:
        return self.rows.is_valid() & super().is_valid()

    def definition(self) -> dict[str, Any]:
        own = {key: value for key, value in self.cleaned_data.items() if key != "opened_on"}
        return own | {self.rows.name: [row.definition() for row in self.rows]}

    def show_in_row(self, position: int, path: str, message: str) -> None:
        add_errors(self.rows.forms[position], Problem(message, path))

    def show(self, problem: Problem) -> None:
        for error in problem.errors:
            head, position, rest = [*error.get("path", "").split(".", 2), "", ""][:3]
            if head == self.rows.name and position.isdecimal():
                self.show_in_row(int(position), rest, error["message"])
            else:
                add_errors(self, Problem(error["message"], error.get("path", "")))


class DefinitionScreen(FormScreen):
    """Saves unless someone else has in the meantime. A change to content is reported first, and confirmed."""

    effects: list[Effect] | None = None
    # Sent back by the confirming button, which so confirms nothing but what was reported.
    confirmation = ""

    @property
    def name(self) -> str:
        return self.kwargs.get("name", "")

    def stored(self) -> dict[str, Any]:
        """The definition as it is now, or the starting point of a new one."""
        raise NotImplementedError

    def store(self, definition: dict[str, Any], confirm: bool) -> HttpResponse:
        raise NotImplementedError

    def get_initial(self) -> dict[str, Any]:
        stored = self.stored()
        return stored | {"opened_on": fingerprint(stored)}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"schema": self.schema}

    def save(self, form: DefinitionForm) -> HttpResponse:
        definition = form.definition()
        self.confirmation = fingerprint(definition)
        try:
            with changes.transaction():
                catalog.for_changing(self.actor.site)
                if form.cleaned_data["opened_on"] != fingerprint(self.stored()):
                    raise Conflict(
                        "Someone else has changed this since you opened it, so nothing was saved. "
                        "Open it again in a new tab, and make your changes there."
                    )
                return self.store(definition, self.request.POST.get("confirm") == self.confirmation)
        except NeedsConfirmation as needed:
            self.effects = needed.effects
        except Problem as problem:
            form.show(problem)
        return self.form_invalid(form)
