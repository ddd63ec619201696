"""The list of releases, one release, and its previews."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from caching.problems import NotFound
from cms.access import preview
from cms.access.preview_links import make_link
from cms.admin.base import FormScreen, Screen
from cms.admin.releases.base import ReleaseScreen
from cms.releases import members

_PAGE_SIZE = 50


class Releases(Screen):
    title = "Releases"
    template_name = "admin/releases/list.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = Paginator(members.releases_of(self.actor), _PAGE_SIZE).get_page(self.request.GET.get("page"))
        targets = members.targets_of(self.actor, found := list(page))
        rows = [{"release": release, "entries": len(targets[release.pk])} for release in found]
        return super().get_context_data(**kwargs) | {"page_obj": page, "rows": rows}


class OneRelease(ReleaseScreen):
    template_name = "admin/releases/release.html"

    def get_title(self) -> str:
        return self.release.name

    def get_crumbs(self) -> list[tuple[str, str]]:
        return super().get_crumbs()[:1]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lines = sorted(self.lines, key=lambda line: not line.errors)
        page = Paginator(lines, _PAGE_SIZE).get_page(self.request.GET.get("page"))
        return super().get_context_data(**kwargs) | {
            "page_obj": page,
            "rows": list(page),
            "stopped": sum(bool(line.errors) for line in lines),
            "may_publish": bool(lines) and all(line.publishable for line in lines),
        }


class Preview(ReleaseScreen):
    """Opens the whole release, at the entry that `id` names if it names one."""

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        entries = members.targets_of(self.actor, [self.release])[self.release.pk]
        target = next((entry for entry in entries if entry[1] == request.GET.get("id")), None)
        if (url := make_link(self.actor, target, release_id=self.release.pk).url) is None:
            raise NotFound("There is nothing to show yet. A page needs a slug.")
        return redirect(url)


class ShareForm(forms.Form):
    seconds = forms.TypedChoiceField(
        label="Works for",
        coerce=int,
        choices=[(3600, "An hour"), (86400, "A day"), (preview.MAX_SECONDS, "A week")],
        initial=86400,
        help_text="Anyone who has the link sees this release's drafts, without signing in.",
    )


class Share(FormScreen, ReleaseScreen):
    title = "Share a preview"
    template_name = "admin/releases/share.html"
    form_class = ShareForm
    submit_label = "Make a link"

    def save(self, form: ShareForm) -> HttpResponse:
        link = make_link(self.actor, release_id=self.release.pk, seconds=form.cleaned_data["seconds"])
        return self.render_to_response(self.get_context_data(form=form, link=link))
