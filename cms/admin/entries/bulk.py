"""Publishing, unpublishing and deleting the chosen entries, after showing where they are used."""

from typing import Any

from django.forms import Form
from django.http import HttpRequest, HttpResponse

from caching.problems import Invalid, NotFound, Problem
from cms.actions import removing, saving
from cms.admin.base import ConfirmScreen
from cms.admin.entries import live
from cms.admin.entries.base import CollectionScreen
from cms.admin.entries.entry import Entry, look_up
from cms.content import usage
from cms.query import spec
from cms.schema.fields import PAGES


def chosen_ids(request: HttpRequest) -> list[str]:
    ids = list(dict.fromkeys(request.GET.getlist("id")))
    if not 0 < len(ids) <= spec.MAX_LIMIT:
        raise Invalid(f"Choose from 1 to {spec.MAX_LIMIT} entries.")
    return ids


class ChosenScreen(ConfirmScreen, CollectionScreen):
    """Acts on the entries that `id` names in the query string."""

    template_name = "admin/entries/confirm.html"
    shows_usage = True
    outcome = ""

    def prepare(self) -> None:
        super().prepare()
        self.ids = chosen_ids(self.request)
        self.entries = self.find()
        if len(self.entries) < len(self.ids):
            raise NotFound("One of those entries is no longer there.")

    def find(self) -> list[Entry]:
        return look_up(self.reader, [(self.collection.name, key) for key in self.ids])

    @property
    def subject(self) -> str:
        plural = "pages" if self.collection.name == PAGES else "entries"
        return f"“{self.entries[0].title}”" if len(self.entries) == 1 else f"{len(self.entries)} {plural}"

    def get_title(self) -> str:
        return self.submit_label

    def get_question(self) -> str:
        return self.question.format(self.subject)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return super().get_crumbs() + ([(self.entries[0].title, self.entries[0].url)] if len(self.ids) == 1 else [])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        uses = [self.shows_usage and usage.of(self.actor, self.schema, each.id, self.ids) for each in self.entries]
        return super().get_context_data(**kwargs) | {"chosen": list(zip(self.entries, uses, strict=True))}

    def act(self) -> object:
        raise NotImplementedError

    def destination(self) -> str:
        return self.get_crumbs()[-1][1]

    def save(self, form: Form) -> HttpResponse:
        _, version = live.versioned(self.actor.site, self.act)
        reaches_readers = self.action == "publish" or any(entry.is_live for entry in self.entries)
        url = self.destination() + (f"?live={version}" if reaches_readers else "")
        return self.done(self.outcome.format(self.subject), url)


class Publish(ChosenScreen):
    action, submit_label, shows_usage = "publish", "Publish", False
    question, outcome = "Publish {} now?", "Published {}."

    def act(self) -> object:
        edits = [saving.Edit(key, publish=True, publish_at=None, path=key) for key in self.ids]
        try:
            return saving.save(self.actor, self.collection.name, edits)
        except Problem as problem:
            problem.errors = [self._named(error) for error in problem.errors]
            raise

    def _named(self, error: dict[str, str]) -> dict[str, str]:
        key, name, *_ = (*error.get("path", "").split("."), "")
        entry, field = next((e for e in self.entries if e.id == key), None), self.collection.fields.get(name)
        place = ", ".join(filter(None, [f"“{entry.title}”" if entry else "", field.title if field else ""]))
        return {"message": f"{place}: {error['message']}" if place else error["message"]}


class Unpublish(ChosenScreen):
    action, submit_label = "publish", "Unpublish"
    question, outcome = "Take {} off the site? Drafts stay, and schedules are cancelled.", "Unpublished {}."

    def act(self) -> object:
        return removing.unpublish(self.actor, self.collection.name, self.ids)


class Delete(ChosenScreen):
    action, submit_label = "delete", "Move to bin"
    question = "Move {} to the bin? What is live leaves the site. You can restore it later."
    outcome = "Moved {} to the bin."

    def act(self) -> object:
        return removing.delete(self.actor, self.collection.name, self.ids, confirm=True)

    def destination(self) -> str:
        return self.own_url("entries")
