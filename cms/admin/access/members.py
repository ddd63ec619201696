from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import path

from caching import changes
from cms.access.actors import Actor
from cms.actions import invitations, members, resets
from cms.actions.members import Member
from cms.admin.access.common import GrantingScreen, grantable_names, show_once, show_reset_link
from cms.admin.base import ConfirmScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.schema.catalog import Schema


class Members(Screen):
    needs = "roles"
    title = "Members"
    template_name = "admin/access/members.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(rows=members.members_of(self.actor), grantable=grantable_names(self.actor))


class BelowMembers(Screen):
    needs = "roles"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Members", self.url("members"))]


class OneMember(BelowMembers):
    def prepare(self) -> None:
        with changes.transaction():
            self.member = Member.of(members.changeable(self.actor, self.kwargs["member"]))


class RoleChoice(forms.Form):
    role = forms.ChoiceField()


class InviteForm(RoleChoice):
    email = forms.EmailField()
    field_order = ["email", "role"]


class Invite(BelowMembers, GrantingScreen):
    title = "Invite a member"
    form_class = InviteForm
    submit_label = "Invite"

    def save(self, form: InviteForm) -> HttpResponse:
        invitation, link = invitations.invite(self.actor, form.cleaned_data)
        if not link:
            return self.done(f"An invitation was mailed to {invitation}.", self.url("members"))
        advice = f"Send this link to {invitation} yourself. It works once, for {invitations.LIFETIME.days} days."
        return show_once(self, "Invitation link", link, advice)


class ChangeRole(OneMember, GrantingScreen):
    form_class = RoleChoice

    def get_title(self) -> str:
        return self.member.name

    def get_initial(self) -> dict[str, Any]:
        return {"role": self.member.role}

    def save(self, form: RoleChoice) -> HttpResponse:
        member = members.change_role(self.actor, self.member.id, form.cleaned_data)
        return self.done(f"{member.name} now has the role {member.role}.", self.url("members"))


class Remove(OneMember, ConfirmScreen):
    title = submit_label = "Remove member"

    def get_question(self) -> str:
        return f"Remove {self.member.name} from this site? They lose access at once. What they wrote stays."

    def save(self, form: forms.Form) -> HttpResponse:
        members.remove_member(self.actor, self.member.id)
        return self.done(f"{self.member.name} was removed.", self.url("members"))


class Reset(OneMember, ConfirmScreen):
    title = "Reset password"
    submit_label = "Make a reset link"

    def get_question(self) -> str:
        return f"Let {self.member.name} choose a new password? The present one works until they do."

    def save(self, form: forms.Form) -> HttpResponse:
        return show_reset_link(self, self.member.name, resets.for_member(self.actor, self.member.id))


urlpatterns = [
    path("members/", Members.as_view(), name="members"),
    path("members/invite/", Invite.as_view(), name="invite_member"),
    path("members/<member>/", ChangeRole.as_view(), name="edit_member"),
    path("members/<member>/remove/", Remove.as_view(), name="remove_member"),
    path("members/<member>/reset/", Reset.as_view(), name="reset_member"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Members.admits(actor):
        yield Link("Settings", "Members", "group", site_url(actor.site, "members"))
