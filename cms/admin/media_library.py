"""The media library: the grid, one file's details, and deleting it."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.urls import path

from cms import assets
from cms.access.actors import Actor
from cms.actions import assets as actions
from cms.admin.base import ConfirmScreen, FormScreen, Screen
from cms.admin.media_json import card, picture
from cms.admin.navigation import Link, site_url
from cms.content import usage
from cms.schema.catalog import Schema
from cms.schema.fields import MEDIA

KINDS = {"": "All files", "image/": "Images", "video/": "Video", "audio/": "Audio", "application/": "Documents"}
_PREVIEW_PIXELS = 1400
_PAGE_SIZE = 60


class Library(Screen):
    needs = (MEDIA, "read")
    title = "Media"
    template_name = "admin/media/library.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        found = assets.find(self.actor, self.request.GET.dict() | {"limit": _PAGE_SIZE})
        return super().get_context_data(
            found=found,
            cards=[card(self.actor, asset) for asset in found.assets],
            kinds=KINDS,
            may_upload=self.actor.rights.rule(MEDIA, "create"),
            max_bytes=settings.MEDIA_MAX_BYTES,
        )


class FileScreen(Screen):
    def prepare(self) -> None:
        self.asset = assets.readable(self.actor, self.kwargs["id"])
        self.card = card(self.actor, self.asset)
        self.usage = usage.of(self.actor, self.schema, self.asset.pk)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Media", self.url("media"))]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(file=self.card, usage=self.usage, **kwargs)


def _percentage(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=100, required=False, show_hidden_initial=True)


class DetailsForm(forms.Form):
    """Only what the editor changed is saved, so an old tab cannot undo a colleague's edit or expose a private file."""

    alt = forms.CharField(
        label="Alt text",
        help_text="Describes it for people who cannot see it.",
        max_length=1000,
        required=False,
        show_hidden_initial=True,
        widget=forms.Textarea({"rows": 2}),
    )
    focus_x = _percentage("From the left, %")
    focus_y = _percentage("From the top, %")
    private = forms.BooleanField(
        help_text="Only API keys and signed links can open a private file.", required=False, show_hidden_initial=True
    )

    def edits(self) -> dict[str, Any]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data if not name.startswith("focus")}
        if {"focus_x", "focus_y"} & set(self.changed_data):
            point = {axis: self.cleaned_data[f"focus_{axis}"] for axis in "xy"}
            filled = {axis: 0.5 if value is None else value / 100 for axis, value in point.items()}
            changed["focus"] = filled if any(value is not None for value in point.values()) else None
        return changed


class Details(FileScreen, FormScreen):
    template_name = "admin/media/file.html"
    form_class = DetailsForm

    def prepare(self) -> None:
        super().prepare()
        self.rule = self.actor.rights.rule(MEDIA, "update") if assets.may(self.actor, "update", self.asset) else None

    def get_title(self) -> str:
        return self.card["name"]

    def get_initial(self) -> dict[str, Any]:
        focus = {f"focus_{axis}": round(value * 100, 1) for axis, value in (self.card.get("focus") or {}).items()}
        return {"alt": self.card.get("alt"), "private": self.asset.private, **focus}

    def get_form(self, form_class: Any = None) -> forms.Form:
        form = super().get_form()
        for name, field in list(form.fields.items()):
            subject = name.partition("_")[0]
            field.disabled = not (self.rule and self.rule.allows(subject))
            if subject not in self.card or (subject == "focus" and not self.card["thumbnail"]):
                del form.fields[name]
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            preview=picture(self.asset, _PREVIEW_PIXELS),
            original=assets.address_for_editors(self.asset),
            may_update=self.rule,
            may_replace=self.rule and self.rule.allows("file"),
            may_delete=assets.may(self.actor, "delete", self.asset),
            max_bytes=settings.MEDIA_MAX_BYTES,
            **kwargs,
        )

    def save(self, form: DetailsForm) -> HttpResponse:
        actions.update(self.actor, self.asset.pk, form.edits())
        return self.done("Saved.", self.card["editUrl"])


class DeleteForm(forms.Form):
    # Set if the page listed any use, so that a use added since then stops the deletion.
    confirm = forms.BooleanField(required=False, widget=forms.HiddenInput)


class Delete(FileScreen, ConfirmScreen):
    needs = (MEDIA, "delete")
    title = "Delete file"
    template_name = "admin/media/delete.html"
    form_class = DeleteForm

    def get_initial(self) -> dict[str, Any]:
        return {"confirm": bool(self.usage)}

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [*super().get_crumbs(), (self.card["name"], self.card["editUrl"])]

    def get_question(self) -> str:
        return f"Delete {self.asset.key}? Its links stop working, and it cannot be restored."

    def save(self, form: DeleteForm) -> HttpResponse:
        actions.delete(self.actor, self.asset.pk, confirm=form.cleaned_data["confirm"])
        return self.done(f"Deleted {self.asset.key}.", self.url("media"))


urlpatterns = [
    path("media/", Library.as_view(), name="media"),
    path("media/<id>/", Details.as_view(), name="media_file"),
    path("media/<id>/delete/", Delete.as_view(), name="media_delete"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Library.admits(actor):
        yield Link("Library", "Media", "photo_library", site_url(actor.site, "media"))
