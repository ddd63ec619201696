"""The site's settings, its collections and its block types."""

from dataclasses import asdict
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from caching.problems import NotFound
from cms.access.rights import FIELD_ACTIONS
from cms.actions import modelling, sites
from cms.actions.reshaping import Effect
from cms.api.base import ManagementView, listing, reply
from cms.models import BlockType, Collection
from cms.schema.fields import PAGES


class SchemaView(ManagementView):
    @property
    def consent(self) -> dict[str, bool]:
        return {"confirm": self.flag("confirm"), "dry_run": self.flag("dryRun")}

    def changed(self, data: Any, effects: list[Effect], status: int = 200) -> Response:
        return reply(data, status, effects=[asdict(effect) for effect in effects])

    def saved(self, save: Any, name: str = "") -> Response:
        row, effects = save(self.actor, self.body, name, **self.consent)
        return self.changed(modelling.definition_of(row), effects, 200 if name else 201)

    def shown(self, row: Collection) -> dict[str, Any] | None:
        """The definition, less what the caller can neither read nor write."""
        rights, definition = self.actor.rights, modelling.definition_of(row)
        if "schema" in rights.manage:
            return definition
        if not (rules := [rule for action in FIELD_ACTIONS if (rule := rights.rule(row.name, action))]):
            return None
        return definition | {
            "fields": [field for field in row.fields if any(rule.allows(field["name"]) for rule in rules)]
        }


class Site(SchemaView):
    def get(self, request: Request) -> Response:
        return reply(sites.settings_of(self.actor.site))

    def patch(self, request: Request) -> Response:
        effects = sites.update_site(self.actor, self.body, **self.consent)
        return self.changed(sites.settings_of(self.actor.site), effects)


class Collections(SchemaView):
    def get(self, request: Request) -> Response:
        rows = Collection.objects.filter(site=self.actor.site).exclude(name=PAGES).order_by("name")
        return listing([shown for row in rows if (shown := self.shown(row))])

    def post(self, request: Request) -> Response:
        return self.saved(modelling.save_collection)


class OneCollection(SchemaView):
    def get(self, request: Request, name: str) -> Response:
        if (shown := self.shown(modelling.stored_collection(self.actor.site, name))) is None:
            raise NotFound(f"There is no collection {name}.")
        return reply(shown)

    def patch(self, request: Request, name: str) -> Response:
        return self.saved(modelling.save_collection, name)

    def delete(self, request: Request, name: str) -> Response:
        modelling.delete_collection(self.actor, name, confirm=self.flag("confirm"))
        return Response(status=204)


class BlockTypes(SchemaView):
    def get(self, request: Request) -> Response:
        return listing(
            [modelling.definition_of(row) for row in BlockType.objects.filter(site=self.actor.site).order_by("name")]
        )

    def post(self, request: Request) -> Response:
        return self.saved(modelling.save_block_type)


class OneBlockType(SchemaView):
    def get(self, request: Request, name: str) -> Response:
        return reply(modelling.definition_of(modelling.stored_block_type(self.actor.site, name)))

    def patch(self, request: Request, name: str) -> Response:
        return self.saved(modelling.save_block_type, name)

    def delete(self, request: Request, name: str) -> Response:
        modelling.delete_block_type(self.actor, name, confirm=self.flag("confirm"))
        return Response(status=204)
