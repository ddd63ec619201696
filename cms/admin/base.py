"""The views that screens are built on."""

from collections.abc import Iterator
from typing import Any, cast

from django.contrib import messages
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.generic import TemplateView
from django.views.generic.edit import FormMixin

from caching.problems import Forbidden, Invalid, NotFound, Problem
from cms.access.actors import Actor
from cms.admin import navigation
from cms.admin.site import admin_site
from cms.api.errors import as_problems
from cms.models import User
from cms.schema import catalog


def _texts(request: HttpRequest) -> Iterator[str]:
    yield request.path
    for _, values in request.GET.lists():
        yield from values


def add_errors(form: BaseForm, problem: Problem) -> None:
    """Puts each error beside the field that its path starts with, in camelCase or snake_case, or else on top."""
    names = {name.replace("_", "").lower(): name for name in form.fields}
    for error in problem.errors:
        path = error.get("path", "")
        field = names.get(path.partition(".")[0].replace("_", "").lower())
        form.add_error(field, error["message"] if field or not path else f"{path}: {error['message']}")


class Page(TemplateView):
    """A screen that belongs to no site. A `Problem` becomes an error page, or after a POST a message."""

    title = ""

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def prepare(self) -> None:
        """Runs before the handler, once the caller is admitted: the place to load what the URL names."""

    def admit(self) -> None:
        if any("\0" in text for text in _texts(self.request)):
            raise Invalid("The address holds a NUL character.")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Handlers take only the request; the URL's parts are in `self.kwargs`."""
        try:
            with as_problems():
                self.admit()
                self.prepare()
                return super().dispatch(request)
        except Problem as problem:
            return self.refuse(problem)

    def refuse(self, problem: Problem) -> HttpResponse:
        back = self.request.headers.get("Referer", "")
        returns = self.request.method == "POST" and not isinstance(problem, Forbidden | NotFound)
        if returns and url_has_allowed_host_and_scheme(back, {self.request.get_host()}):
            messages.error(self.request, str(problem))
            return redirect(back)
        title = {403: "Not allowed", 404: "Not found"}.get(problem.status, "That did not work")
        context = self.shell() | {"title": title, "problem": problem}
        return TemplateResponse(self.request, "admin/problem.html", context, status=problem.status)

    def shell(self) -> dict[str, Any]:
        return admin_site.each_context(self.request) | navigation.switcher(self.user)

    def get_title(self) -> str:
        return self.title

    def get_crumbs(self) -> list[tuple[str, str]]:
        """The label and URL of each screen above this one."""
        return []

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        own = {"title": self.get_title(), "crumbs": self.get_crumbs()}
        return self.shell() | own | super().get_context_data(**kwargs)

    def done(self, message: str, url: str) -> HttpResponse:
        messages.success(self.request, message)
        return redirect(url)


class Screen(Page):
    """A screen of one site, with `actor` and `schema`. Templates get them as `actor` and `site`."""

    # An area to manage, or a collection and an action. With neither, every member is admitted.
    needs: str | tuple[str, str] = ""
    actor: Actor
    schema: catalog.Schema

    @classmethod
    def require(cls, actor: Actor) -> None:
        if isinstance(cls.needs, tuple):
            actor.rights.require(*cls.needs)
        elif cls.needs:
            actor.rights.require_manage(cls.needs)

    @classmethod
    def admits(cls, actor: Actor) -> bool:
        try:
            cls.require(actor)
        except Forbidden:
            return False
        return True

    def admit(self) -> None:
        try:
            self.actor = Actor.of_user(self.kwargs["site"], self.user)
        except (Forbidden, NotFound):
            raise NotFound("There is no such site, or you are not a member of it.") from None
        self.schema = catalog.current(self.actor.site)
        super().admit()
        self.require(self.actor)

    def url(self, name: str, *args: Any) -> str:
        return navigation.site_url(self.actor.site, name, *args)

    def shell(self) -> dict[str, Any]:
        if not hasattr(self, "schema"):
            return super().shell()
        sidebar = navigation.sidebar(self.actor, self.schema, self.request.path)
        return super().shell() | {"actor": self.actor, "site": self.schema, "sidebar": sidebar}


class JsonScreen(Screen):
    """Answers the admin's scripts. A `Problem` has the API's shape."""

    def refuse(self, problem: Problem) -> HttpResponse:
        return JsonResponse(problem.body(), status=problem.status)


class FormPage(FormMixin, Page):
    """Set `form_class` and write `save`. A `Problem` from it stands beside its field, and the typing is kept."""

    template_name = "admin/form.html"
    submit_label = "Save"

    def save(self, form: Any) -> HttpResponse:
        raise NotImplementedError

    def post(self, request: HttpRequest) -> HttpResponse:
        form = self.get_form()
        if form.is_valid():
            try:
                with as_problems():
                    return self.save(form)
            except Problem as problem:
                add_errors(form, problem)
        return self.form_invalid(form)


class FormScreen(FormPage, Screen):
    pass


class ConfirmScreen(FormScreen):
    """Asks `get_question()`, then calls `save`. Cancel leads to the last crumb."""

    template_name = "admin/confirm.html"
    form_class = Form
    submit_label = "Delete"
    question = ""

    def get_question(self) -> str:
        return self.question
