"""Starting, naming and deleting releases, and moving entries in and out."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from caching import changes
from cms.actions import releases
from cms.admin.base import ConfirmScreen, FormScreen
from cms.admin.entries.bulk import chosen_ids
from cms.admin.releases.base import ReleaseScreen
from cms.models import Release
from cms.query import spec
from cms.query.reading import Reader
from cms.releases import members


class NameForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))


class New(FormScreen):
    title = "New release"
    form_class = NameForm
    submit_label = "Create"

    def prepare(self) -> None:
        members.require_sees_releases(self.actor)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Releases", self.url("releases"))]

    def save(self, form: NameForm) -> HttpResponse:
        release = releases.save_release(self.actor, form.cleaned_data)
        return self.done("The release was created.", self.url("release", release.pk))


class Rename(FormScreen, ReleaseScreen):
    title = "Rename"
    form_class = NameForm

    def get_initial(self) -> dict[str, Any]:
        return {"name": self.release.name}

    def save(self, form: NameForm) -> HttpResponse:
        return self.carry_out(
            lambda: releases.save_release(self.actor, form.cleaned_data, self.release.pk), "The release was renamed."
        )


class AddForm(forms.Form):
    release = forms.ChoiceField(required=False)
    name = forms.CharField(label="Name of the new release", max_length=200, required=False)

    def __init__(self, releases: list[Release], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        choices = [(each.pk, f"{each.name} (scheduled)" if each.publish_at else each.name) for each in releases]
        self.fields["release"].choices = [("", "A new release"), *choices]  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.cleaned_data.get("release") == self.cleaned_data.get("name") == "":
            self.add_error("name", "Name the new release, or choose an existing one.")


class Add(FormScreen):
    title = submit_label = "Add to release"
    template_name = "admin/releases/add.html"
    form_class = AddForm

    def prepare(self) -> None:
        self.open = list(members.releases_of(self.actor).exclude(status=Release.Status.PUBLISHED)[: spec.MAX_LIMIT])
        reader = Reader(self.schema, self.actor.rights, drafts=True)
        self.collection = reader.collection(self.kwargs["collection"])
        self.ids = chosen_ids(self.request)
        rows = reader.find(self.collection, spec.Query(ids=self.ids, limit=spec.MAX_LIMIT)).rows
        self.titles = [reader.title(self.collection, row) for row in rows]

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [(self.collection.label, self.url("entries", self.collection.name))]

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"releases": self.open}

    def save(self, form: AddForm) -> HttpResponse:
        chosen = form.cleaned_data
        with changes.transaction():
            release_id = chosen["release"] or releases.save_release(self.actor, {"name": chosen["name"]}).pk
            releases.change_entries(self.actor, release_id, add=[(self.collection.name, key) for key in self.ids])
        subject = f"“{self.titles[0]}”" if len(self.titles) == 1 else f"{len(self.ids)} entries"
        return self.done(f"Added {subject} to the release.", self.url("release", release_id))


class Remove(ReleaseScreen):
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        entries = members.targets_of(self.actor, [self.release])[self.release.pk]
        chosen = [entry for entry in entries if entry[1] in request.POST.getlist("id")]
        return self.carry_out(
            lambda: releases.change_entries(self.actor, self.release.pk, remove=chosen),
            "Taken out of the release. The draft stays as it is.",
        )


class Delete(ConfirmScreen, ReleaseScreen):
    title = "Delete"

    def get_question(self) -> str:
        lost = "It can no longer be rolled back" if self.release.published_at else "Any schedule of it is cancelled"
        return f"Delete “{self.release.name}”? Its entries stay as they are. {lost}."

    def save(self, form: forms.Form) -> HttpResponse:
        releases.delete_release(self.actor, self.release.pk)
        return self.done("The release was deleted.", self.url("releases"))
