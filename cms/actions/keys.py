"""API keys. Only a hash is stored, so a token is shown once."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from caching import changes
from caching.front.admission import key_principal
from caching.problems import Conflict, Forbidden, Invalid, NotFound
from cms.access.actors import Actor
from cms.access.granting import grantable_role, require_grantable, require_may_become
from cms.actions import audit
from cms.models import ApiKey
from cms.validation import Strict, validated


class KeyDefinition(Strict):
    name = serializers.CharField(max_length=200)
    role = serializers.CharField(max_length=63)
    expiresAt = serializers.DateTimeField(required=False, allow_null=True)


class Rotation(Strict):
    graceSeconds = serializers.IntegerField(min_value=0, max_value=30 * 86400, default=0)


def _issue_token(key: ApiKey) -> str:
    token = "lbk_" + secrets.token_urlsafe(32)
    key.hashed, key.prefix = key_principal(token), token[:10]
    key.save()
    return token


def within_own_life(actor: Actor, expires_at: datetime | None) -> datetime | None:
    """A key that expires cannot make one that outlives it."""
    own = ApiKey.objects.filter(pk=actor.id.removeprefix("apikey-")).values_list("expires_at", flat=True).first()
    return min(filter(None, [own, expires_at]), default=None)


def create_key(actor: Actor, given: Any) -> tuple[ApiKey, str]:
    actor.rights.require_manage("keys")
    definition = validated(KeyDefinition, given)
    if (expires_at := definition.get("expiresAt")) and expires_at <= timezone.now():
        raise Invalid("Must lie ahead.", "expiresAt")
    with changes.transaction():
        role = grantable_role(actor, definition["role"])
        key = ApiKey(
            site_id=actor.site, role=role, name=definition["name"], expires_at=within_own_life(actor, expires_at)
        )
        token = _issue_token(key)
        audit.record(actor, "create key", [(key.pk, f"{key.name} ({role.name})")])
        return key, token


def changeable(actor: Actor, key_id: str) -> ApiKey:
    actor.rights.require_manage("keys")
    if (key := ApiKey.objects.select_for_update().filter(site=actor.site, pk=key_id).first()) is None:
        raise NotFound(f"There is no key {key_id}.")
    if key.principal != actor.id:
        require_grantable(actor, key.role)
    return key


def revoke_key(actor: Actor, key_id: str) -> ApiKey:
    with changes.transaction():
        key = changeable(actor, key_id)
        if key.revoked_at is None:
            key.revoked_at = timezone.now()
            key.save()
            audit.record(actor, "revoke key", [(key.pk, key.name)])
        else:
            changes.vouch(actor.site)
        return key


def rotate_key(actor: Actor, key_id: str, given: Any) -> tuple[ApiKey, str]:
    """Gives the key a new token. The old one goes on working for `graceSeconds`."""
    with changes.transaction():
        key = changeable(actor, key_id)
        grace = timedelta(seconds=validated(Rotation, given)["graceSeconds"])
        require_may_become(actor, key.role, key.principal)
        if key.revoked_at or (key.expires_at and key.expires_at <= timezone.now()):
            raise Conflict("A revoked or expired key cannot be rotated. Create a new one.")
        if within_own_life(actor, key.expires_at) != key.expires_at:
            raise Forbidden("A key that expires cannot rotate one that outlives it.")
        key.former_hashed, key.former_expires_at = key.hashed, timezone.now() + grace
        token = _issue_token(key)
        audit.record(actor, "rotate key", [(key.pk, key.name)])
        return key, token
