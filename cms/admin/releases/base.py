from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.http import HttpResponse

from caching.problems import Problem
from cms.admin.base import Screen
from cms.releases import members, review


class ReleaseScreen(Screen):
    def prepare(self) -> None:
        self.release = members.stored_release(self.actor, self.kwargs["id"])

    @cached_property
    def lines(self) -> list[review.Line]:
        return review.of(self.actor, self.release)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Releases", self.url("releases")), (self.release.name, self.url("release", self.release.pk))]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"release": self.release}

    def carry_out(self, action: Callable[[], object], outcome: str) -> HttpResponse:
        """Runs an action on the release. Its errors name entries by their titles."""
        try:
            action()
        except Problem as problem:
            problem.errors = [self._named(error) for error in problem.errors]
            raise
        return self.done(outcome, self.url("release", self.release.pk))

    def _named(self, error: dict[str, str]) -> dict[str, str]:
        item_id, path = members.split_path(error.get("path", ""))
        line = next((line for line in self.lines if line.id == item_id), None)
        return {"message": f"“{line.title}”: {line.worded(error['message'], path)}"} if line else error
