"""An entry's history: what each revision changed, and restoring one."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from caching.problems import NotFound
from cms.actions import saving
from cms.admin.entries import differences, labels
from cms.admin.entries.base import CollectionScreen
from cms.admin.entries.wording import Wording
from cms.content import history
from cms.models import Revision
from cms.query import spec

_PAGE_SIZE = 20


def _number(written: Any) -> int:
    return spec.whole_number(written, "revision", 1, 999_999_999)


class History(CollectionScreen):
    title = "History"
    template_name = "admin/entries/history.html"

    def prepare(self) -> None:
        super().prepare()
        self.current = self.entry(self.kwargs["id"])
        self.revisions = history.revisions(self.reader, self.collection, self.current.id)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [*super().get_crumbs(), (self.current.title, self.current.url)]

    def _differences(self, before: dict[str, Any], after: dict[str, Any]) -> list[differences.Difference]:
        fields = self.reader.readable_fields(self.collection)
        wording = Wording(self.schema, labels.within(self.reader, fields.values(), [before, after]))
        return differences.between(wording.lines(fields, before), wording.lines(fields, after))

    def _data(self, revision: Revision | None) -> dict[str, Any]:
        return history.readable_data(self.reader, self.collection, revision) if revision else {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        asked = self.request.GET.get("revision")
        shown = (self.revisions.filter(number=_number(asked)) if asked else self.revisions).first()
        if shown is None:
            raise NotFound("There is no such revision.")
        against_draft = self.request.GET.get("against") == "draft"
        earlier = self.revisions.filter(number__lt=shown.number)
        before = self.current.data if against_draft else self._data(earlier.first())
        return super().get_context_data(
            entry=self.current,
            page_obj=Paginator(self.revisions.defer("data"), _PAGE_SIZE).get_page(self.page_number),
            shown=shown,
            against_draft=against_draft,
            differences=self._differences(before, self._data(shown)),
            may=self.allowed(self.current),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        saving.revert(self.actor, self.collection.name, self.current.id, _number(request.POST.get("revision")))
        return self.done("That version is now the draft. Publish it to change the site.", self.current.url)
