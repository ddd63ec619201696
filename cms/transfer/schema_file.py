"""A site's schema as one document, which can live in version control: exporting it, and making a site match it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rest_framework import serializers

from caching import sql
from caching.problems import Invalid, Problem
from cms.access.actors import Actor
from cms.actions import modelling, sites
from cms.actions.reshaping import Effect, NeedsConfirmation
from cms.models import BlockType, Collection, Item
from cms.schema import catalog, definitions
from cms.schema.fields import PAGES
from cms.transfer import undoing
from cms.transfer.schema_diff import differences
from cms.validation import Strict, validated

FORMAT, VERSION = "lumibase-schema", 1
_SETTINGS = ("locales", "pageUrlPattern")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "blockTypes": {"label": ""},
    "collections": {"label": "", "public": False, "singleton": False, "urlPattern": ""},
}
_SAVE: dict[str, Callable[..., Any]] = {
    "blockTypes": modelling.save_block_type,
    "collections": modelling.save_collection,
}
_DELETE = {"blockTypes": modelling.delete_block_type, "collections": modelling.delete_collection}
Document = dict[str, Any]


class _Shape(Strict):
    format = serializers.CharField()
    version = serializers.IntegerField()
    locales = serializers.ListField(required=False)
    pageUrlPattern = serializers.CharField(required=False)
    blockTypes = serializers.ListField(child=definitions.BlockTypeDefinition(), default=list, max_length=2000)
    collections = serializers.ListField(child=definitions.CollectionDefinition(), max_length=2000)


def require_format(document: Any, name: str, version: int) -> None:
    if not isinstance(document, dict) or document.get("format") != name or type(document.get("version")) is not int:
        raise Invalid(f"The file is not in the format {name}.")
    if document["version"] != version:
        raise Invalid(
            f"The file has version {document['version']} of {name}, and this LumiBase reads version {version}."
        )


def _described(row: Collection | BlockType) -> dict[str, Any]:
    """Keys come in one order, whichever database has held them."""
    definition = modelling.definition_of(row)
    ordered = [
        {"name": each["name"], "type": each["type"], **dict(sorted(each.items()))} for each in definition.pop("fields")
    ]
    return definition | {"fields": ordered}


def export(site: str) -> Document:
    with sql.snapshot():
        catalog.current(site)
        settings = sites.settings_of(site)
        rows: dict[str, Any] = {
            "blockTypes": BlockType.objects.filter(site=site),
            "collections": Collection.objects.filter(site=site).exclude(name=PAGES),
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            **{key: settings[key] for key in _SETTINGS},
            **{kind: sorted(map(_described, found), key=lambda each: each["name"]) for kind, found in rows.items()},
        }


def _by_name(document: Document, kind: str) -> dict[str, dict[str, Any]]:
    named = {}
    for definition in document[kind]:
        if definition["name"] in named:
            raise Invalid(f"{definition['name']} is listed twice.", kind)
        named[definition["name"]] = _DEFAULTS[kind] | definition
    return named


def _with_pending_renames(wanted: dict[str, Any], held: dict[str, Any] | None) -> dict[str, Any]:
    """A `renamedFrom` may stay in the file after it has been applied."""
    names = {each["name"] for each in held["fields"]} if held else set()
    fields = [
        each
        if each.get("renamedFrom") in names and each["name"] not in names
        else {key: value for key, value in each.items() if key != "renamedFrom"}
        for each in wanted["fields"]
    ]
    return wanted | {"fields": fields}


def _detached(definition: dict[str, Any]) -> dict[str, Any]:
    """The same, without needing any other block type."""
    return definition | {"fields": [each | {"components": []} for each in definition["fields"]]}


@dataclass
class Outcome:
    changes: list[str]
    effects: list[Effect]


@dataclass
class _Applying:
    actor: Actor
    effects: list[Effect] = field(default_factory=list)

    def run(self, path: str, action: Callable[..., Any], *arguments: Any) -> None:
        """Goes ahead with whatever the action would do to content, and notes it."""
        call = partial(action, self.actor, *arguments)
        try:
            try:
                call()
            except NeedsConfirmation as question:
                self.effects += question.effects
                call(confirm=True)
        except Problem as problem:
            raise problem.under(path) from None

    def save(self, path: str, action: Callable[..., Any], *arguments: Any) -> None:
        """The same for an action that reports its effects, which so goes through the content only once."""
        try:
            self.effects += action(self.actor, *arguments, confirm=True)[1]
        except Problem as problem:
            raise problem.under(path) from None

    def settings(self, before: Document, wanted: Document) -> None:
        if changed := {key: wanted[key] for key in _SETTINGS if wanted.get(key, before[key]) != before[key]}:
            self.run("", sites.update_site, changed)
            # A new default locale is given a fallback to the former one, which a site without content has no use for.
            if "locales" in changed and not Item.objects.filter(collection__site=self.actor.site).exists():
                self.run("", sites.update_site, changed)

    def definitions(self, before: Document, after: Document) -> None:
        held, wanted = ({kind: _by_name(each, kind) for kind in _SAVE} for each in (before, after))
        targets = {
            kind: {name: _with_pending_renames(each, held[kind].get(name)) for name, each in wanted[kind].items()}
            for kind in _SAVE
        }
        # Everything exists before anything points at it, so definitions may point at each other.
        for name in sorted(wanted["collections"].keys() - held["collections"].keys()):
            self.save(f"collections.{name}", modelling.save_collection, {"name": name})
        for name in sorted(wanted["blockTypes"].keys() - held["blockTypes"].keys()):
            self.save(f"blockTypes.{name}", modelling.save_block_type, _detached(targets["blockTypes"][name]))
        for kind, save in _SAVE.items():
            for name, definition in targets[kind].items():
                if definition != held[kind].get(name):
                    self.save(f"{kind}.{name}", save, definition, name)
        self._remove({kind: [each for name, each in held[kind].items() if name not in wanted[kind]] for kind in _SAVE})

    def _remove(self, unwanted: dict[str, list[dict[str, Any]]]) -> None:
        leaving = {each["name"] for each in unwanted["collections"]}
        for kind, save in _SAVE.items():
            for definition in unwanted[kind]:
                kept = [each for each in definition["fields"] if each.get("collection") not in leaving]
                if kept != definition["fields"] or any(each.get("components") for each in kept):
                    loose = _detached(_DEFAULTS[kind] | {"fields": kept})
                    self.save(f"{kind}.{definition['name']}", save, loose, definition["name"])
        for kind in ("collections", "blockTypes"):
            for definition in unwanted[kind]:
                self.run(f"{kind}.{definition['name']}", _DELETE[kind], definition["name"])


def apply(actor: Actor, document: Any, *, confirm: bool = False, dry_run: bool = False) -> Outcome:
    """Makes the site's schema that of the document. A change that touches content needs `confirm`."""
    actor.rights.require_manage("schema")
    require_format(document, FORMAT, VERSION)
    wanted, applying = validated(_Shape, document), _Applying(actor)
    with undoing.transaction(dry_run=dry_run):
        catalog.for_changing(actor.site)
        before = export(actor.site)
        applying.settings(before, wanted)
        applying.definitions(before, wanted)
        if applying.effects and not (confirm or dry_run):
            raise NeedsConfirmation(applying.effects)
        outcome = Outcome(list(differences(before, export(actor.site))), applying.effects)
    return outcome
