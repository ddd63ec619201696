from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse
from django.urls import path

from cms.access.actors import Actor
from cms.access.granting import is_grantable
from cms.actions import roles
from cms.admin.access import rules
from cms.admin.base import ConfirmScreen, Screen
from cms.admin.modelling.base import DefinitionForm, DefinitionScreen
from cms.admin.modelling.rows import Rows
from cms.admin.navigation import Link, site_url
from cms.models import Role
from cms.schema.catalog import Schema

_AREA_LABELS = {
    "site": "Site settings, cache and audit log",
    "schema": "Collections and block types",
    "roles": "Roles and members",
    "keys": "API keys",
    "webhooks": "Webhooks",
}


def _in_words(role: Role, subjects: dict[str, rules.Subject]) -> Iterator[str]:
    for group in rules.grouped(role.permissions):
        limits = ["their own" if group["filter"] == rules.OWN else "some entries"] if group["filter"] else []
        limits += [] if group["fields"] is None else ["some fields"]
        subject = subjects.get(group["collection"], rules.Subject(group["collection"]))
        yield f"{subject.label}: {', '.join(group['actions'])}" + (f" ({', '.join(limits)})" if limits else "")
    if role.manage:
        yield f"Manages: {', '.join(role.manage)}"


class Roles(Screen):
    needs = "roles"
    title = "Roles"
    template_name = "admin/access/roles.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        subjects = rules.subjects_of(self.schema)
        counted = Role.objects.filter(site=self.actor.site).annotate(
            people=Count("memberships", distinct=True),
            key_count=Count("api_keys", distinct=True, filter=Q(api_keys__revoked_at=None)),
        )
        rows = [
            {
                "role": role,
                "grants": list(_in_words(role, subjects)),
                "changeable": role.name != "admin" and is_grantable(self.actor, role),
            }
            for role in counted.order_by("name")
        ]
        return super().get_context_data(rows=rows)


class RoleForm(DefinitionForm):
    name = forms.CharField(help_text="Lower-case letters, digits and dashes, such as sports-desk.")
    manage = forms.MultipleChoiceField(
        label="Manages", choices=list(_AREA_LABELS.items()), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.subjects = rules.subjects_of(self.schema)
        initial = map(rules.initial_of, rules.grouped(self.initial.get("permissions", [])))
        self.rows = Rows("permissions", rules.RuleForm, options.get("data"), initial, subjects=self.subjects)

    def offers(self) -> dict[str, Any]:
        """For rules.js."""
        return {name: {"granted": each.granted, "filtered": each.filtered} for name, each in self.subjects.items()}

    def definition(self) -> dict[str, Any]:
        own = {key: self.cleaned_data[key] for key in ("name", "manage")}
        return own | {"permissions": [permission for row in self.rows for permission in row.permissions()]}

    def show_in_row(self, position: int, path: str, message: str) -> None:
        row = [row for row in self.rows for _ in row.cleaned_data["actions"]][position]
        if message not in row.non_field_errors():
            row.add_error(None, message)


class EditRole(DefinitionScreen):
    needs = "roles"
    form_class = RoleForm
    template_name = "admin/access/role.html"
    submit_label = "Save role"

    def stored(self) -> dict[str, Any]:
        return roles.definition_of(roles.changeable(self.actor, self.name)) if self.name else {}

    def get_title(self) -> str:
        return self.name or "New role"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Roles", self.url("roles"))]

    def store(self, definition: dict[str, Any], confirm: bool) -> HttpResponse:
        return self.done(f"The role {roles.save_role(self.actor, definition, self.name)} was saved.", self.url("roles"))


class DeleteRole(ConfirmScreen):
    needs = "roles"
    title = submit_label = "Delete role"

    def prepare(self) -> None:
        self.role = roles.changeable(self.actor, self.kwargs["name"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Roles", self.url("roles")), (self.role.name, self.url("edit_role", self.role.name))]

    def get_question(self) -> str:
        return f"Delete the role {self.role}? Invitations to it are withdrawn."

    def save(self, form: forms.Form) -> HttpResponse:
        roles.delete_role(self.actor, self.role.name)
        return self.done(f"The role {self.role} was deleted.", self.url("roles"))


urlpatterns = [
    path("roles/", Roles.as_view(), name="roles"),
    path("roles/-new/", EditRole.as_view(), name="new_role"),
    path("roles/<name>/", EditRole.as_view(), name="edit_role"),
    path("roles/<name>/delete/", DeleteRole.as_view(), name="delete_role"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Roles.admits(actor):
        yield Link("Settings", "Roles", "shield_person", site_url(actor.site, "roles"))
