"""Signing in, accepting an invitation, and choosing a password."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import login, logout, update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from caching import proxies
from caching.problems import Invalid, Problem, RateLimited, Unauthenticated
from cms.access.links import INVITATION_PATH, RESET_PATH
from cms.actions import accounts, audit, invitations, resets
from cms.admin.base import FormPage
from cms.admin.navigation import site_url
from cms.admin.site import admin_site
from cms.models import User

_MARK_LIFETIME = timedelta(days=365)


def _password(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget, help_text=help_text)


class NameForm(forms.Form):
    username = forms.CharField(
        label="Username or email",
        max_length=254,
        widget=forms.TextInput(attrs={"autofocus": True, "autocomplete": "username", "autocapitalize": "none"}),
    )


class SignInForm(NameForm):
    password = _password("Password", "current-password")


class PasswordForm(forms.Form):
    """Each screen names the fields that it asks for."""

    name = forms.CharField(label="Your name", max_length=150)
    current = _password("Current password", "current-password")
    password = _password("New password", "new-password", "At least 8 characters, and not a common one.")
    again = _password("New password again", "new-password")

    def __init__(self, *, asked: list[str], **options: Any) -> None:
        super().__init__(**options)
        self.fields = {name: self.fields[name] for name in asked}

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["again"]


@method_decorator([never_cache, sensitive_post_parameters()], name="dispatch")
class CredentialsPage(FormPage):
    form_class: Any = PasswordForm
    asked: list[str] = []

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | ({"asked": self.asked} if self.asked else {})

    def check(self, name: str, password: str) -> User:
        address = proxies.budget_owner_of(self.request)
        return accounts.check_password(name, password, address, self.request.COOKIES.values())

    def check_current(self, user: User, form: PasswordForm) -> User:
        try:
            return self.check(user.username, form.cleaned_data["current"])
        except Unauthenticated:
            raise Invalid("That is not the account's password.", "current") from None

    def submit(self, form: Any) -> HttpResponse:
        raise NotImplementedError

    def save(self, form: Any) -> HttpResponse:
        try:
            return self.submit(form)
        except RateLimited as refusal:
            minutes = int(refusal.headers["Retry-After"]) // 60 + 1
            form.add_error(None, f"There have been too many attempts. Try again in {minutes} min.")
            return self.render_to_response(self.get_context_data(form=form), status=429, headers=refusal.headers)

    def marked(self, response: HttpResponse, user: User) -> HttpResponse:
        flags: dict[str, Any] = {
            "path": reverse("admin:index"),
            "httponly": True,
            "secure": settings.SESSION_COOKIE_SECURE,
        }
        response.set_cookie(f"known_{user.pk}", accounts.browser_mark(user), _MARK_LIFETIME, samesite="Lax", **flags)
        return response


class PublicPage(CredentialsPage):
    template_name = "admin/sign_in.html"

    def shell(self) -> dict[str, Any]:
        return admin_site.each_context(self.request)

    def refuse(self, problem: Problem) -> HttpResponse:
        context = self.shell() | {"title": "That did not work", "problem": problem}
        return TemplateResponse(self.request, self.template_name, context, status=problem.status)

    def enter(self, user: User, url: str) -> HttpResponse:
        # Always a new session: the old one's key may be in other hands.
        logout(self.request)
        login(self.request, user)
        audit.record_account(user, "sign in", user)
        return self.marked(redirect(url), user)


class SignIn(PublicPage):
    title = submit_label = "Log in"
    form_class = SignInForm
    asks_for_password = True

    def destination(self) -> str:
        wanted = self.request.GET.get("next", "")
        is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
        return wanted if is_ours else reverse("admin:index")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.destination()) if request.user.is_active else super().get(request)

    def submit(self, form: SignInForm) -> HttpResponse:
        return self.enter(self.check(form.cleaned_data["username"], form.cleaned_data["password"]), self.destination())


class ForgottenPassword(PublicPage):
    title = "Reset your password"
    submit_label = "Mail me a link"
    form_class = NameForm

    def introduction(self) -> str:
        return "" if settings.EMAIL_URL else "This server sends no mail. Ask an administrator for a reset link."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | ({} if settings.EMAIL_URL else {"form": None})

    def submit(self, form: NameForm) -> HttpResponse:
        resets.ask(form.cleaned_data["username"], proxies.budget_owner_of(self.request))
        return self.done("If that account exists, a link is on its way.", reverse("admin:login"))


class ResetPassword(PublicPage):
    title = "Choose a new password"
    submit_label = "Save and log in"
    asked = ["password", "again"]

    def prepare(self) -> None:
        self.token = self.request.GET.get("token", "")
        self.introduction = f"For the account {resets.opened(self.token)[0].username}."

    def submit(self, form: PasswordForm) -> HttpResponse:
        return self.enter(resets.complete(self.token, form.cleaned_data["password"]), reverse("admin:index"))


class AcceptInvitation(PublicPage):
    submit_label = "Join"

    def prepare(self) -> None:
        self.token = self.request.GET.get("token", "")
        self.invitation = invitation = invitations.opened(self.token)
        self.owner = accounts.named(invitation.email)
        self.title = f"Join {invitation.site}"
        self.introduction = f"{invitation.email} is invited as {invitation.role}."
        self.asks_for_password = self.owner is not None
        if self.owner is None:
            self.asked = ["name", "password", "again"]
        elif self.owner.password_exposed:
            self.asked = ["current", "password", "again"]
            self.introduction += " Someone else has seen the link that set your password, so choose a new one."
        else:
            self.asked = ["current"]

    def submit(self, form: PasswordForm) -> HttpResponse:
        owner, given = self.owner and self.check_current(self.owner, form), form.cleaned_data
        user = invitations.accept(self.token, owner, name=given.get("name", ""), password=given.get("password", ""))
        return self.enter(user, site_url(self.invitation.site_id, "dashboard"))


class ChangePassword(CredentialsPage):
    title = submit_label = "Change password"
    asked = ["current", "password", "again"]

    def submit(self, form: PasswordForm) -> HttpResponse:
        user = accounts.change_password(self.check_current(self.user, form), form.cleaned_data["password"])
        update_session_auth_hash(self.request, user)
        return self.marked(self.done("Your password was changed.", reverse("admin:index")), user)


public_urlpatterns = [
    path("login/", SignIn.as_view(), name="login"),
    path("forgotten/", ForgottenPassword.as_view(), name="password_reset"),
    path(RESET_PATH.removeprefix("/admin/"), ResetPassword.as_view(), name="reset"),
    path(INVITATION_PATH.removeprefix("/admin/"), AcceptInvitation.as_view(), name="invitation"),
]
global_urlpatterns = [path("profile/password/", ChangePassword.as_view(), name="password_change")]
