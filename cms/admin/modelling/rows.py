"""A list of small forms that people add to, reorder and remove from. Its other half is rows.js."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from caching.problems import TooLarge
from cms.schema import scalars

_MAX_ROWS = 500
_KEY = re.compile(r"[a-z0-9]{1,20}")


class Rows:
    """Each row posts its key under the list's name, so the order of the page is the order of the list."""

    def __init__(
        self, name: str, form: type[forms.Form], data: Any, initial: Iterable[dict[str, Any]], **options: Any
    ) -> None:
        self.name, self._form, self._options = name, form, options
        self.placeholder = f"__{name.rpartition('-')[2]}__"
        if isinstance(data, QueryDict):
            keys = [key for key in dict.fromkeys(data.getlist(name)) if _KEY.fullmatch(key)]
            if len(keys) > _MAX_ROWS:
                raise TooLarge(f"A list may have at most {_MAX_ROWS} rows.")
            self.forms = [self._row(key, data=data) for key in keys]
        else:
            self.forms = [self._row(str(n), initial=each) for n, each in enumerate(initial)]

    def _row(self, key: str, **content: Any) -> Any:
        form: Any = self._form(prefix=f"{self.name}-{key}", use_required_attribute=False, **content, **self._options)
        form.key = key
        return form

    def __iter__(self) -> Iterator[Any]:
        return iter(self.forms)

    def blank(self) -> Any:
        return self._row(self.placeholder)

    def is_valid(self) -> bool:
        return all([form.is_valid() for form in self.forms])  # noqa: C419 (every row is to show its errors)


class Lines(forms.CharField):
    """A list of texts, one on each line."""

    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


def parsed_json(written: str) -> Any:
    return scalars.json_value(scalars.parsed_json(written))
