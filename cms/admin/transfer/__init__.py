"""Importing and exporting a collection."""

from collections.abc import Iterator
from contextvars import copy_context
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import orjson
from django import forms
from django.http import FileResponse, HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import path
from django.utils import timezone

from caching.problems import Invalid
from cms.access.actors import Actor
from cms.admin.base import Screen
from cms.admin.entries.base import CollectionScreen
from cms.admin.navigation import Link, site_url
from cms.admin.transfer.form import MAX_UPLOAD_BYTES, ImportForm
from cms.schema.catalog import Schema
from cms.schema.fields import Fields
from cms.transfer import exporting, importing
from cms.transfer.watching import watched


class _Importing(Screen):
    template_name = "admin/transfer/import.html"

    def target(self) -> tuple[str, Fields | None]:
        """The name of the collection and the fields that the actor sees, if it exists."""
        raise NotImplementedError

    def form(self, *data: Any) -> ImportForm:
        name, existing = self.target()
        may_publish = self.actor.rights.rule(name, "publish") is not None
        return ImportForm(*data, schema=self.schema, existing=existing, may_publish=may_publish)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(form=self.form(), max_bytes=MAX_UPLOAD_BYTES, **kwargs)

    def post(self, request: HttpRequest) -> HttpResponseBase:
        form = self.form(request.POST, request.FILES)
        try:
            chosen = form.chosen()
            name, file = self.target()[0] or form.cleaned_data["collection"], form.cleaned_data["file"]
            if not self.target()[0] and name in self.schema.collections:
                raise Invalid(
                    f"The collection {name} exists already. Import from its own list, or choose another name."
                )
        except Invalid as problem:
            return JsonResponse(problem.body(), status=problem.status)
        news = watched(partial(importing.import_file, self.actor, name, file.file, file.name, chosen), copy_context())
        link = {"url": self.url("entries", name)}
        lines = (orjson.dumps(form.in_own_words(each) | link) + b"\n" for each in news)
        # The header keeps nginx from holding the lines back.
        return StreamingHttpResponse(lines, content_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


class ImportNew(_Importing):
    needs = "schema"
    title = "Import a collection"

    def target(self) -> tuple[str, Fields | None]:
        return "", None


class ImportInto(_Importing, CollectionScreen):
    title = "Import"

    def prepare(self) -> None:
        super().prepare()
        if self.actor.rights.rule(self.collection.name, "update") is None:
            self.actor.rights.require(self.collection.name, "create")

    def target(self) -> tuple[str, Fields | None]:
        return self.collection.name, self.reader.readable_fields(self.collection)


class ExportForm(forms.Form):
    format = forms.ChoiceField(
        choices=[("csv", "CSV"), ("xlsx", "Excel workbook (XLSX)"), ("json", "JSON"), ("jsonl", "JSON Lines")],
        initial="csv",
        widget=forms.RadioSelect,
    )
    published = forms.BooleanField(
        required=False, label="Only what is live", help_text="Otherwise each entry comes as its latest draft."
    )


class Export(CollectionScreen):
    template_name = "admin/form.html"
    title = "Export"
    submit_label = "Download"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(form=ExportForm(), **kwargs)

    def post(self, request: HttpRequest) -> HttpResponseBase:
        if not (form := ExportForm(request.POST)).is_valid():
            raise Invalid("Choose a format.")
        name, kind = self.collection.name, form.cleaned_data["format"]
        # Written in full first, so that a slow download holds no snapshot and a failure is no cut-off file.
        file = TemporaryFile()  # noqa: SIM115
        exporting.export(self.actor, name, file, kind, drafts=not form.cleaned_data["published"])
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"{name.lstrip('_')}-{timezone.localdate()}.{kind}")


urlpatterns = [
    path("import/", ImportNew.as_view(), name="import_collection"),
    path("content/<collection>/file/import/", ImportInto.as_view(), name="import_entries"),
    path("content/<collection>/file/export/", Export.as_view(), name="export_entries"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if ImportNew.admits(actor):
        yield Link("Model", "Import", "upload_file", site_url(actor.site, "import_collection"))
