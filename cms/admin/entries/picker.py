from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from cms.admin.base import JsonScreen
from cms.admin.entries import labels
from cms.admin.entries.base import CollectionScreen
from cms.admin.entries.entry import entries_of
from cms.query import search
from cms.query.spec import Query


class Picker(JsonScreen, CollectionScreen):
    """The entries that match what is typed into a relation picker, or else the latest."""

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        typed = request.GET.get("q", "").strip()[: search.MAX_LENGTH]
        query = Query(search=typed, sort=[] if typed else ["-updatedAt"], limit=20, search_depth=200)
        rows = self.read(lambda reader, collection: reader.find(collection, query).rows)
        found = entries_of(self.reader, [(self.collection, row) for row in rows])
        return JsonResponse({"data": [labels.of_entry(entry) for entry in found]})
