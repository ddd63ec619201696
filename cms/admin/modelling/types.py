"""Collections and block types."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import path

from cms.access.actors import Actor
from cms.actions import modelling
from cms.admin.base import ConfirmScreen, Screen
from cms.admin.modelling import fields
from cms.admin.modelling.base import DefinitionForm, DefinitionScreen
from cms.admin.modelling.rows import Rows
from cms.admin.navigation import Link, site_url
from cms.models import Item
from cms.schema.addresses import list_url
from cms.schema.catalog import Schema
from cms.schema.fields import PAGES


class BlockTypeForm(DefinitionForm):
    in_block = True
    label = forms.CharField(required=False, widget=forms.TextInput(attrs={"data-names": "PascalCase"}))
    name = forms.CharField(label="API name", help_text="Your frontend gets it as the component. It cannot change.")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["name"].disabled = "name" in self.initial
        owner = self.initial.get("name") or self.data.get("name", "")
        initial = map(fields.initial_of, self.initial.get("fields", []))
        context = {"schema": self.schema, "owner": owner, "in_block": self.in_block}
        self.rows = Rows("fields", fields.FieldForm, options.get("data"), initial, **context)


class CollectionForm(BlockTypeForm):
    in_block = False
    label = forms.CharField(required=False, widget=forms.TextInput(attrs={"data-names": "snake_case"}))
    name = forms.CharField(label="API name", help_text="Part of the delivery URL. It cannot change.")
    public = forms.BooleanField(required=False, help_text="Anyone can read what is published, with no key.")
    singleton = forms.BooleanField(label="Single entry", required=False, help_text="For a menu, a footer or settings.")
    urlPattern = forms.CharField(
        label="Path on your site", required=False, help_text="Such as /blog/{slug}. Links and previews use it."
    )


class Collections(Screen):
    needs = "schema"
    title = "Collections"
    template_name = "admin/modelling/collections.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        rows = [
            {"collection": each, "address": list_url(self.actor.site, name)}
            for name, each in self.schema.collections.items()
            if name != PAGES
        ]
        return super().get_context_data(rows=rows)


class BlockTypes(Screen):
    needs = "schema"
    title = "Block types"
    template_name = "admin/modelling/block_types.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(rows=list(self.schema.blocks.values()))


class EditCollection(DefinitionScreen):
    needs = "schema"
    form_class = CollectionForm
    template_name = "admin/modelling/type.html"
    submit_label = "Save collection"
    delete_route = "admin:delete_collection"

    def stored(self) -> dict[str, Any]:
        return modelling.definition_of(modelling.stored_collection(self.actor.site, self.name)) if self.name else {}

    def get_title(self) -> str:
        return self.schema.collection(self.name).label if self.name else "New collection"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Collections", self.url("collections"))]

    def addresses(self) -> list[tuple[str, str]]:
        if not self.name:
            return []
        collection, listing = self.schema.collection(self.name), list_url(self.actor.site, self.name)
        one = f"{listing}/{{{'slug' if collection.slug_field else 'id'}}}"
        return [("The entry", listing)] if collection.singleton else [("All entries", listing), ("One entry", one)]

    def store(self, definition: dict[str, Any], confirm: bool) -> HttpResponse:
        row, _ = modelling.save_collection(self.actor, definition, self.name, confirm=confirm)
        return self.done(f"The collection “{row}” was saved.", self.url("collections"))


class EditBlockType(DefinitionScreen):
    needs = "schema"
    form_class = BlockTypeForm
    template_name = "admin/modelling/type.html"
    submit_label = "Save block type"
    delete_route = "admin:delete_block_type"

    def stored(self) -> dict[str, Any]:
        return modelling.definition_of(modelling.stored_block_type(self.actor.site, self.name)) if self.name else {}

    def get_title(self) -> str:
        return str(modelling.stored_block_type(self.actor.site, self.name)) if self.name else "New block type"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Block types", self.url("block_types"))]

    def store(self, definition: dict[str, Any], confirm: bool) -> HttpResponse:
        row, _ = modelling.save_block_type(self.actor, definition, self.name, confirm=confirm)
        return self.done(f"The block type “{row}” was saved.", self.url("block_types"))


class TypedName(forms.Form):
    name = forms.CharField(label="Type its API name to confirm")


class DeleteCollection(ConfirmScreen):
    needs = "schema"
    title = submit_label = "Delete collection"
    form_class = TypedName

    def prepare(self) -> None:
        self.row = modelling.stored_collection(self.actor.site, self.kwargs["name"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Collections", self.url("collections")), (str(self.row), self.url("edit_collection", self.row.name))]

    def get_question(self) -> str:
        count = Item.objects.filter(collection=self.row).count()
        entries = f"{count:,} {'entry' if count == 1 else 'entries'}"
        return f"Delete “{self.row}” ({self.row.name}) for good, with its {entries} and their history?"

    def save(self, form: TypedName) -> HttpResponse:
        if form.cleaned_data["name"] != self.row.name:
            form.add_error("name", f"Type {self.row.name}.")
            return self.form_invalid(form)
        modelling.delete_collection(self.actor, self.row.name, confirm=True)
        return self.done(f"The collection “{self.row}” was deleted.", self.url("collections"))


class DeleteBlockType(ConfirmScreen):
    needs = "schema"
    title = submit_label = "Delete block type"

    def prepare(self) -> None:
        self.row = modelling.stored_block_type(self.actor.site, self.kwargs["name"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Block types", self.url("block_types")), (str(self.row), self.url("edit_block_type", self.row.name))]

    def get_question(self) -> str:
        return f"Delete “{self.row}”? Its blocks and sections are removed from every entry and page, live ones too."

    def save(self, form: forms.Form) -> HttpResponse:
        modelling.delete_block_type(self.actor, self.row.name, confirm=True)
        return self.done(f"The block type “{self.row}” was deleted.", self.url("block_types"))


# No name starts with a dash.
urlpatterns = [
    path("model/collections/", Collections.as_view(), name="collections"),
    path("model/collections/-new/", EditCollection.as_view(), name="new_collection"),
    path("model/collections/<name>/", EditCollection.as_view(), name="edit_collection"),
    path("model/collections/<name>/delete/", DeleteCollection.as_view(), name="delete_collection"),
    path("model/block-types/", BlockTypes.as_view(), name="block_types"),
    path("model/block-types/-new/", EditBlockType.as_view(), name="new_block_type"),
    path("model/block-types/<name>/", EditBlockType.as_view(), name="edit_block_type"),
    path("model/block-types/<name>/delete/", DeleteBlockType.as_view(), name="delete_block_type"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Collections.admits(actor):
        yield Link("Model", "Collections", "schema", site_url(actor.site, "collections"))
        yield Link("Model", "Block types", "widgets", site_url(actor.site, "block_types"))
