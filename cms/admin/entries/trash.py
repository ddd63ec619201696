"""A collection's bin."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from cms.actions import removing
from cms.admin.entries.base import PAGE_SIZE, CollectionScreen
from cms.admin.entries.bulk import ChosenScreen
from cms.admin.entries.entry import Entry
from cms.models import Item
from cms.query import binned
from cms.query.selecting import Row


def _entries(screen: CollectionScreen, items: list[Item]) -> list[Entry]:
    return [
        Entry(screen.reader, screen.collection, Row(each.pk, each.data, each.created_at, each.updated_at, None), each)
        for each in items
    ]


class Bin(CollectionScreen):
    title = "Bin"
    action = "delete"
    template_name = "admin/entries/bin.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        items = binned.find(self.reader, self.collection, PAGE_SIZE + 1, (self.page_number - 1) * PAGE_SIZE)
        return super().get_context_data(rows=_entries(self, items[:PAGE_SIZE]), more=len(items) > PAGE_SIZE)

    def post(self, request: HttpRequest) -> HttpResponse:
        removing.restore(self.actor, self.collection.name, [request.POST.get("id", "")])
        return self.done("Restored, as a draft.", self.own_url("entry", request.POST["id"]))


class Erase(ChosenScreen):
    action, submit_label = "delete", "Delete for good"
    question, outcome = "Delete {} for good, history included? This cannot be undone.", "Deleted {} for good."

    def find(self) -> list[Entry]:
        return _entries(self, binned.find(self.reader, self.collection, len(self.ids), ids=self.ids))

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [super().get_crumbs()[0], ("Bin", self.own_url("bin"))]

    def act(self) -> None:
        removing.erase(self.actor, self.collection.name, self.ids)
