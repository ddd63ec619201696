"""Defining roles, and keeping their rules true when the schema changes."""

from typing import Any

from django.db.models import RestrictedError
from rest_framework import serializers

from caching import changes, shapes
from caching.problems import Conflict, Forbidden, Invalid, NotFound
from cms.access import asset_rules
from cms.access.actors import Actor
from cms.access.granting import require_grantable
from cms.access.rights import ACTIONS, AREAS, EVERY_COLLECTION, EVERYTHING
from cms.actions import audit
from cms.models import Role
from cms.query import filters, scopes
from cms.query.reading import Reader
from cms.schema import catalog, scalars
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA, PAGES
from cms.schema.values import each
from cms.validation import Strict, named, validated

# A field list may name these, to no effect.
_ALWAYS_DELIVERED = ("id", "createdAt", "updatedAt", "publishedAt")


class PermissionDefinition(Strict):
    collection = serializers.CharField(max_length=63)
    action = serializers.ChoiceField(ACTIONS)
    fields_ = serializers.ListField(
        child=serializers.CharField(max_length=63), required=False, allow_null=True, max_length=500
    )
    filter = serializers.DictField(required=False, allow_null=True)


class RoleDefinition(Strict):
    name = named(shapes.SITE_ID, "lower-case letters, digits, dashes and underscores", max_length=63)
    permissions = serializers.ListField(child=PermissionDefinition(), default=list, max_length=2000)
    manage = serializers.ListField(child=serializers.ChoiceField(AREAS), default=list, max_length=len(AREAS))


def definition_of(role: Role) -> dict[str, Any]:
    return {"name": role.name, "permissions": role.permissions, "manage": role.manage}


def stored_role(site: str, name: str) -> Role:
    if (role := Role.objects.filter(site=site, name=name).first()) is None:
        raise NotFound(f"There is no role {name}.")
    return role


def check_permission(reader: Reader, permission: dict[str, Any]) -> None:
    name, collections = permission["collection"], reader.schema.collections
    if name == MEDIA:
        return asset_rules.check(permission)
    if name != EVERY_COLLECTION and name not in collections:
        raise Invalid(
            f"There is no collection {name}. Pages are {PAGES}, media {MEDIA}, and * is everything.", "collection"
        )
    if name != EVERY_COLLECTION:
        return _check_on(reader, collections[name], permission)
    # A rule on everything has to make sense somewhere. Elsewhere it matches no row.
    problem = None
    for collection in collections.values():
        try:
            return _check_on(reader, collection, permission | {"fields": None})
        except Invalid as found:
            problem = found
    if problem:
        raise problem


def _check_on(reader: Reader, collection: CollectionSchema, permission: dict[str, Any]) -> None:
    if unknown := set(permission.get("fields") or ()) - {*collection.fields, *_ALWAYS_DELIVERED}:
        raise Invalid(f"There is no field {min(unknown)}.", "fields")
    scope = scopes.live_rows(reader, scopes.Statement(), collection)[0].as_trusted()
    each(
        [("filter", permission.get("filter") or {})],
        lambda _, given: filters.condition(scope, scalars.json_value(given)),
    )


def _stored_permissions(site: str, given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    reader = Reader(catalog.for_writing(site), EVERYTHING)
    seen = set()

    def stored(_: str, permission: dict[str, Any]) -> dict[str, Any]:
        if (subject := (permission["collection"], permission["action"])) in seen:
            raise Invalid("A role has one rule for each collection and action. Join row filters with _or.")
        seen.add(subject)
        if "*" in (permission.get("fields") or ()):
            del permission["fields"]
        check_permission(reader, permission)
        return {key: value for key, value in permission.items() if value is not None}

    return list(each(((f"permissions.{n}", permission) for n, permission in enumerate(given)), stored).values())


def changeable(actor: Actor, name: str) -> Role:
    role = stored_role(actor.site, name)
    if name == "admin":
        raise Forbidden("The admin role cannot be changed, so that someone can always manage the site.")
    require_grantable(actor, role)
    return role


def save_role(actor: Actor, given: Any, name: str = "") -> Role:
    """Creates a role, or changes the one named."""
    actor.rights.require_manage("roles")
    with changes.transaction():
        catalog.for_changing(actor.site)
        role = changeable(actor, name) if name else Role(site_id=actor.site)
        definition = validated(
            RoleDefinition, definition_of(role) | given if name and isinstance(given, dict) else given
        )
        if definition["name"] != name and Role.objects.filter(site=actor.site, name=definition["name"]).exists():
            raise Conflict(f"The role {definition['name']} exists already.", "name")
        role.name, role.manage = definition["name"], sorted(set(definition["manage"]))
        role.permissions = _stored_permissions(actor.site, definition["permissions"])
        require_grantable(actor, role)
        role.save()
        audit.record(actor, "update role" if name else "create role", [(role.name, role.name)])
        return role


def delete_role(actor: Actor, name: str) -> None:
    actor.rights.require_manage("roles")
    with changes.transaction():
        role = changeable(actor, name)
        role.api_keys.exclude(revoked_at=None).delete()
        try:
            role.delete()
        except RestrictedError as error:
            holders = ", ".join(sorted(str(holder) for holder in error.restricted_objects)[:5])
            raise Conflict(f"The role is held by {holders}. Give them another first.") from None
        audit.record(actor, "delete role", [(name, name)])


def follow_fields(site: str, collection: str, new_names: dict[str, str | None]) -> None:
    """Keeps field lists true after a rename or removal, so that a later field never inherits a grant."""
    for role in Role.objects.filter(site=site):
        moved = False
        for permission in role.permissions:
            if permission["collection"] == collection and (old := permission.get("fields")):
                permission["fields"] = [new for name in old if (new := new_names.get(name, name))]
                moved |= permission["fields"] != old
        if moved:
            role.save()


def forget_collection(site: str, collection: str) -> None:
    for role in Role.objects.filter(site=site):
        if (kept := [each for each in role.permissions if each["collection"] != collection]) != role.permissions:
            role.permissions = kept
            role.save()
