"""What a caller may do on one site. Nothing is allowed unless a rule grants it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from caching.problems import Forbidden
from cms.schema.catalog import Schema
from cms.schema.fields import SYSTEM_FIELDS

ACTIONS = ("read", "create", "update", "delete", "publish")
# Those whose holder needs to know the fields.
FIELD_ACTIONS = ("read", "create", "update")
AREAS = ("site", "schema", "roles", "keys", "webhooks")
EVERY_COLLECTION = "*"
CURRENT_USER = "$CURRENT_USER"
NOW = "$NOW"


@dataclass(frozen=True, slots=True)
class Rule:
    """`None` means every field, or every row."""

    fields: list[str] | None = None
    filter: dict[str, Any] | None = None

    def allows(self, field: str) -> bool:
        return self.fields is None or field in self.fields

    def covers(self, other: "Rule") -> bool:
        fields = self.fields is None or (other.fields is not None and set(other.fields) <= set(self.fields))
        return fields and self.filter in (None, other.filter)


UNLIMITED = Rule()


def _resolved(value: Any, identity: str) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(inner, identity) for key, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, identity) for inner in value]
    return identity if value == CURRENT_USER else value


def _paths(condition: Any, within: str = "") -> Iterator[str]:
    """The fields that a filter reads, such as `author.name`."""
    for key, inner in condition.items() if isinstance(condition, dict) else ():
        if key in ("_and", "_or"):
            for part in inner.values() if isinstance(inner, dict) else inner:
                yield from _paths(part, within)
        elif not key.startswith("_"):
            yield within + key
            yield from _paths(inner, f"{within}{key}.")


def _singles_out(value: Any, identity: str, operator: str = "_eq") -> bool:
    """Whether a filter names the identity other than by equality, and so means more rows for anyone else."""
    if isinstance(value, dict):
        return any(_singles_out(inner, identity, key if key[:1] == "_" else operator) for key, inner in value.items())
    if isinstance(value, list):
        return any(_singles_out(inner, identity, operator) for inner in value)
    return value == identity and operator not in ("_eq", "_in", "_contains", "_and", "_or")


@dataclass(frozen=True, slots=True)
class Rights:
    # Collection, then action, then the rule's options. A collection's own rule for an action replaces that of `*`.
    permissions: dict[str, dict[str, dict[str, Any]]]
    manage: list[str]

    @classmethod
    def of(cls, permissions: Iterable[dict[str, Any]], manage: Iterable[str], identity: str) -> "Rights":
        compiled: dict[str, dict[str, dict[str, Any]]] = {}
        for permission in permissions:
            options = {
                "fields": permission.get("fields"),
                "filter": _resolved(permission.get("filter"), identity) or None,
            }
            compiled.setdefault(permission["collection"], {})[permission["action"]] = {
                key: value for key, value in options.items() if value is not None
            }
        return cls(compiled, sorted(manage))

    @classmethod
    def public(cls, schema: Schema) -> "Rights":
        return cls({name: {"read": {}} for name, collection in schema.collections.items() if collection.public}, [])

    def rule(self, collection: str, action: str) -> Rule | None:
        for name in (collection, EVERY_COLLECTION):
            if (options := self.permissions.get(name, {}).get(action)) is not None:
                return Rule(**options) if options else UNLIMITED
        return None

    def require(self, collection: str, action: str) -> Rule:
        if (rule := self.rule(collection, action)) is None:
            raise Forbidden(f"Your role may not {action} {collection.lstrip('_')}.")
        return rule

    def require_manage(self, area: str) -> None:
        if area not in self.manage:
            raise Forbidden(f"Your role may not manage {'the site' if area == 'site' else area}.")

    def sees_all_of(self, collection: str) -> bool:
        """Every field of every row, drafts included."""
        editing = (self.rule(collection, action) for action in ("update", "publish"))
        return self.rule(collection, "read") == Rule() and any(rule and not rule.filter for rule in editing)

    def _could_filter(self, collection: str, condition: dict[str, Any] | None) -> bool:
        """A row rule reads past its holder's rights, so its matches would give hidden values away."""
        read = self.rule(collection, "read")
        everything = all(self.rule(name, "read") == Rule() for name in {*self.permissions, EVERY_COLLECTION})
        return all(
            everything if "." in path else path in SYSTEM_FIELDS or bool(read and read.allows(path))
            for path in _paths(condition)
        )

    def require_covers(self, other: "Rights", identity: str = "") -> None:
        """Nobody can grant more than they hold. `identity` stands for `$CURRENT_USER` in `other`."""
        if beyond := set(other.manage) - set(self.manage):
            raise Forbidden(f"That role manages {min(beyond)}, which yours does not.")
        for collection in sorted({*self.permissions, *other.permissions}):
            for action in ACTIONS:
                wanted, held = other.rule(collection, action), self.rule(collection, action)
                if wanted is None:
                    continue
                if not (held and held.covers(wanted)) or (identity and _singles_out(held.filter, identity)):
                    raise Forbidden(f"That role may {action} more of {collection} than yours.")
                if wanted.filter != held.filter and not self._could_filter(collection, wanted.filter):
                    raise Forbidden(f"That role's rows of {collection} depend on values that yours cannot read.")


def _on_everything(*actions: str, **options: Any) -> list[dict[str, Any]]:
    return [{"collection": EVERY_COLLECTION, "action": action, **options} for action in actions]


# Permissions and managed areas of the roles that every site starts with.
BUILT_IN_ROLES: dict[str, tuple[list[dict[str, Any]], list[str]]] = {
    "admin": (_on_everything(*ACTIONS), list(AREAS)),
    "editor": (_on_everything(*ACTIONS), []),
    "author": (
        _on_everything("read", "create")
        + _on_everything("update", "delete", filter={"createdBy": {"_eq": CURRENT_USER}}),
        [],
    ),
    "reader": (_on_everything("read"), []),
}
EVERYTHING = Rights.of(*BUILT_IN_ROLES["admin"], identity="")
