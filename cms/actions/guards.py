"""The checks that item actions share. Their errors tell nothing about rows or fields that the actor cannot see."""

from collections.abc import Collection, Iterable
from typing import Any

from caching import sql
from caching.problems import Forbidden, Invalid, NotFound, PreconditionFailed, Problem, raise_together
from cms import assets
from cms.access.actors import Actor
from cms.access.rights import ACTIONS
from cms.content.batch import Batch
from cms.content.rows import Stored, same
from cms.query import spec
from cms.query.reading import Reader
from cms.query.shaping import Shaper
from cms.schema import catalog, constraints, walking
from cms.schema.fields import MEDIA
from cms.schema.richtext import Reference
from cms.schema.values import each


def check_source(reader: Reader, source: dict[str, Any]) -> None:
    """Raises what delivering a section with this source would."""
    name = source.get("collection")
    if not isinstance(name, str) or not reader.can_read(name):
        raise Invalid("Must name a collection of this site.", "collection")
    collection, query = reader.schema.collections[name], spec.from_source(source)
    reader.check(collection, query)
    Shaper(reader).check(collection, query.selection)


def errors_on(fields: Collection[str], errors: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The errors, less what they say of any other field."""
    shown = {"", *fields}
    kept = [error for error in errors if error.get("path", "").partition(".")[0] in shown]
    return kept if kept or not errors else Invalid("A field that your role cannot see is missing or invalid.").errors


def require_revision(stored: Stored, expected: int | None) -> None:
    if expected not in (None, stored.item.revision):
        raise PreconditionFailed(
            f"The entry has changed since revision {expected}. It is now at {stored.item.revision}."
        )


class GuardedBatch(Batch):
    def __init__(
        self,
        actor: Actor,
        collection: str,
        ids: Iterable[str],
        lock: str = "NO KEY UPDATE",
        *,
        named_by_actor: bool = True,
    ) -> None:
        # Before the look-up, so that a hidden collection and an unknown one get the same answer.
        if named_by_actor and not any(actor.rights.rule(collection, action) for action in ACTIONS):
            raise Forbidden(f"Your role may not change {collection.lstrip('_')}.")
        schema = catalog.for_writing(actor.site)
        super().__init__(actor, schema, schema.collection(collection), ids, lock)
        self.reader = Reader(schema, actor.rights, drafts=True)
        # Each reference that an edit added, with the path of the field that holds it.
        self._new_references: dict[Reference, str] = {}

    def require(self, action: str, ids: list[str], *, binned: bool = False) -> list[Stored]:
        """The items, if they exist and the actor may act on every one of them."""
        if not ids:
            return []
        self.actor.rights.require(self.collection.name, action)
        present = [key for key in ids if key in self.stored and bool(self.stored[key].item.deleted_at) == binned]
        permitted = self.reader.permitted(self.collection, action, present)
        for key in ids:
            if key not in permitted:
                if key in present and self.reader.by_id(self.collection, key):
                    raise Forbidden(f"Your role may not {action} the entry {key}.")
                raise NotFound(f"There is no entry {key}.")
        return [self.stored[key] for key in ids]

    def require_still(self, action: str, ids: list[str]) -> None:
        """After writing: nobody may move an item outside the rows that their role allows."""
        if len(self.reader.permitted(self.collection, action, ids)) < len(set(ids)):
            raise Forbidden(f"Your role may not {action} an entry with these values.")

    def require_fields(self, action: str, names: Iterable[str]) -> None:
        rule = self.actor.rights.require(self.collection.name, action)
        for name in names if rule.fields is not None else ():
            if name in self.reader.readable_fields(self.collection) and not rule.allows(name):
                raise Forbidden(f"Your role may not {action} the field {name}.", name)
            if not rule.allows(name):
                raise Invalid(f"There is no field {name}.", name)

    def require_publishable(self, stored: Stored, data: dict[str, Any]) -> None:
        rule, live = self.actor.rights.require(self.collection.name, "publish"), stored.live.data if stored.live else {}
        if not all(rule.allows(name) or same(data.get(name), live.get(name)) for name in data | live):
            raise Forbidden("The draft changes fields that your role may not publish.")
        self.require_complete(data)

    def require_complete(self, data: dict[str, Any], names: Iterable[str] | None = None) -> None:
        try:
            constraints.check(self.schema, self.collection.fields, data, names)
        except Problem as problem:
            known = {*self.reader.readable_fields(self.collection), *(names or ())}
            problem.errors = errors_on(known, problem.errors)
            raise

    def note_references(self, before: dict[str, Any], after: dict[str, Any], path: str) -> None:
        for name, field in self.collection.fields.items():
            if field.type in walking.HOLDS_REFERENCES and before.get(name) != after.get(name):
                added = walking.references(self.schema, field, after) - walking.references(self.schema, field, before)
                self._new_references |= dict.fromkeys(added, f"{path}.{name}".lstrip("."))
                if field.type == "sections":
                    self._check_sources(name, *(walking.blocks_in(field, data.get(name)) for data in (before, after)))

    def _check_sources(self, name: str, before: list[dict[str, Any]], after: list[dict[str, Any]]) -> None:
        known = [section.get("source") for section in before]
        added = [(n, s["source"]) for n, s in enumerate(after) if "source" in s and s["source"] not in known]
        reader = Reader(self.schema, self.actor.rights)
        each(
            ((f"{name}.sections.{n}.source", source) for n, source in added),
            lambda _, source: check_source(reader, source),
        )

    def require_references(self) -> None:
        wanted = self._new_references
        found: set[Reference] = set()
        for name in {name for name, _ in wanted}:
            ids = sorted(key for collection, key in wanted if collection == name)
            if name == MEDIA:
                found.update((name, key) for key in assets.deliverable(self.schema.site, self.actor.rights, ids))
            elif self.reader.can_read(name):
                # The lock makes a concurrent deletion wait, and then find the new reference.
                sql.run(
                    f"SELECT 1 FROM cms_item WHERE id {sql.among('$1')} ORDER BY id{sql.locked('KEY SHARE')}", [ids]
                )
                found.update(
                    (name, key) for key, row in self.reader.related(self.schema.collections[name], ids).items() if row
                )
        missing = [(name, key, path) for (name, key), path in wanted.items() if (name, key) not in found]
        raise_together(
            [Invalid(f"There is no entry {key} in {name.lstrip('_')}.", path) for name, key, path in missing]
        )
