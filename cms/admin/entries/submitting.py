"""Takes what the form sends: an autosave, Save draft, Publish or a schedule."""

from dataclasses import replace
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils import timezone
from rest_framework import serializers

from caching.problems import Invalid, Problem, Unavailable
from cms.actions import drafting
from cms.actions.saving import Edit
from cms.admin.base import JsonScreen
from cms.admin.entries import differences, labels, live, wire
from cms.admin.entries.entry import Entry
from cms.admin.entries.form import EditingScreen
from cms.admin.entries.wording import Wording
from cms.admin.site import time_zones
from cms.content.merging import Clash
from cms.content.rows import Stored
from cms.models import Revision
from cms.query.selecting import Row
from cms.schema import walking
from cms.schema.values import each
from cms.validation import Strict, validated


class Submission(Strict):
    intent = serializers.ChoiceField(["autosave", "save", "publish", "schedule"])
    id = serializers.CharField(max_length=64, required=False)
    revision = serializers.IntegerField(default=0)
    zone = serializers.CharField(max_length=64, default="UTC")
    # The fields that were edited, and what each held before.
    changes = serializers.DictField(default=dict)
    base = serializers.DictField(default=dict)
    choices = serializers.DictField(child=serializers.ChoiceField(["mine", "theirs"]), default=dict)
    publishAt = serializers.CharField(max_length=64, allow_blank=True, default="")
    unpublishAt = serializers.CharField(max_length=64, allow_blank=True, default="")


def _with_schedule(edit: Edit, given: dict[str, Any]) -> Edit:
    keys = ("publishAt", "unpublishAt")
    start, end = each(((k, given[k]) for k in keys), lambda _, at: wire.typed_time(at) if at else None).values()
    if start and start <= timezone.now():
        raise Invalid("Must lie ahead.", "publishAt")
    return replace(edit, publish=bool(start), publish_at=start, unpublish_at=end)


class Save(JsonScreen, EditingScreen):
    """Like any Django form, it answers 200 with the errors."""

    http_method_names = ["post"]

    def refuse(self, problem: Problem) -> HttpResponse:
        # The form's script tries again later only after a status that says the request failed.
        return super().refuse(problem) if isinstance(problem, Unavailable) else JsonResponse(problem.body())

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            given = validated(Submission, orjson.loads(request.body))
        except orjson.JSONDecodeError:
            raise Invalid("The body must be JSON.") from None
        if given["zone"] not in time_zones():
            raise Invalid("There is no such time zone.", "zone")
        with timezone.override(given["zone"]):
            try:
                return JsonResponse(self._autosave(given) if given["intent"] == "autosave" else self._save(given))
            except drafting.Clashes as refused:
                return JsonResponse({"conflict": self._conflict(given["id"], refused.clashes)})

    def _autosave(self, given: dict[str, Any]) -> dict[str, Any]:
        """A field that cannot be saved does not hold back the others."""
        errors: list[dict[str, str]] = []
        while True:
            try:
                return self._save(given) | {"errors": errors}
            except Problem as problem:
                refused = {error.get("path", "").partition(".")[0] for error in problem.errors}
                if not refused & given["changes"].keys():
                    raise
                errors += problem.errors
            given = given | {"changes": {name: v for name, v in given["changes"].items() if name not in refused}}
            if not given["changes"]:
                return {"errors": errors}

    def _save(self, given: dict[str, Any]) -> dict[str, Any]:
        intent, changes = given["intent"], given["changes"]
        data = wire.from_form(self.schema, self.fields, changes)
        base = wire.from_form(self.schema, self.fields, {name: given["base"].get(name) for name in changes})
        edit = Edit(given.get("id"), data or None, incomplete=True, autosave=intent == "autosave")
        if intent == "publish":
            edit = replace(edit, publish=True, publish_at=None)
        elif intent == "schedule":
            edit = _with_schedule(edit, given)
        seen = drafting.Seen(given["revision"], base, given["choices"])
        (stored, merged), version = live.versioned(
            self.actor.site, lambda: drafting.save(self.actor, self.collection.name, edit, seen)
        )
        if (entry := self._visible(stored)) is None:
            return {"saved": list(changes), "leave": self.own_url("entries")}
        answer = {"saved": list(changes), "entry": self.standing(entry), "version": version}
        return answer | ({"merged": self.content(entry.data)} if merged else {})

    def _visible(self, stored: Stored) -> Entry | None:
        """Some roles may create an entry, and then not open it."""
        item = stored.item
        found = self.reader.by_id(self.collection, item.pk)
        if found is None or not found.is_draft:
            return None
        row = Row(item.pk, item.data, item.created_at, item.updated_at, item.published_at, is_draft=True)
        return Entry(self.reader, self.collection, row, item)

    def _conflict(self, item_id: str, clashes: list[Clash]) -> str:
        sides = [(replace(c.field, localized=False), value) for c in clashes for value in (c.mine, c.theirs)]
        held = (walking.references(self.schema, field, {field.name: value}) for field, value in sides)
        wording = Wording(self.schema, labels.of_references(self.reader, set().union(*held)))
        shown = [
            (clash, differences.pieces(wording.text(clash.field, clash.theirs), wording.text(clash.field, clash.mine)))
            for clash in clashes
        ]
        latest = Revision.objects.filter(item=item_id).defer("data").order_by("-number").first()
        return render_to_string("admin/entries/conflict.html", {"clashes": shown, "latest": latest})
