"""Every account of the installation, for superusers."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.urls import path, reverse

from caching import changes
from cms.actions import accounts, resets
from cms.admin.access.common import show_reset_link
from cms.admin.base import FormPage, Page
from cms.models import User


class Users(Page):
    title = "Users"
    template_name = "admin/access/users.html"

    def prepare(self) -> None:
        accounts.require_superuser(self.user)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        text = self.request.GET.get("q", "").strip()[:200]
        named = Q(first_name__icontains=text) | Q(last_name__icontains=text)
        users = User.objects.filter(named | Q(username__icontains=text) | Q(email__icontains=text)).order_by("username")
        page = Paginator(users.prefetch_related("memberships__site", "memberships__role"), 50).get_page(
            self.request.GET.get("page")
        )
        return super().get_context_data(rows=page, page_obj=page)


class OneUser(FormPage):
    def prepare(self) -> None:
        accounts.require_superuser(self.user)
        with changes.transaction():
            self.account = accounts.locked(self.kwargs["number"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Users", reverse("admin:users"))]


class StandingForm(forms.Form):
    email = forms.EmailField(required=False, help_text="Reset links go to it.")
    active = forms.BooleanField(required=False, help_text="Without it, they are refused from their next request.")
    superuser = forms.BooleanField(required=False, help_text="Does everything on every site, and creates sites.")


class EditUser(OneUser):
    form_class = StandingForm

    def get_title(self) -> str:
        return str(self.account)

    def get_initial(self) -> dict[str, Any]:
        return {"email": self.account.email, "active": self.account.is_active, "superuser": self.account.is_superuser}

    def save(self, form: StandingForm) -> HttpResponse:
        user = accounts.update_user(self.user, self.account.pk, form.cleaned_data)
        if user.password == self.account.password:
            return self.done(f"{user} was saved.", reverse("admin:users"))
        voided = f"{user} is now a superuser. A site's manager may know their password, so it no longer works."
        return self.done(voided, reverse("admin:reset_user", args=[user.pk]))


class ResetUser(OneUser):
    title = "Reset password"
    form_class = forms.Form
    template_name = "admin/confirm.html"
    submit_label = "Make a reset link"

    def get_question(self) -> str:
        return f"Let {self.account} choose a new password?"

    def save(self, form: forms.Form) -> HttpResponse:
        return show_reset_link(self, str(self.account), resets.for_user(self.user, self.account.pk))


global_urlpatterns = [
    path("users/", Users.as_view(), name="users"),
    path("users/<int:number>/", EditUser.as_view(), name="edit_user"),
    path("users/<int:number>/reset/", ResetUser.as_view(), name="reset_user"),
]
