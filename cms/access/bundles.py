"""Compiles a principal's rights into the bundle that `caching` keeps.

A principal is `key-{hash of a token}`, `apikey-{id}` or `user-{id}`.
"""

from datetime import datetime
from hashlib import sha256

import orjson
from django.db.models import Q
from django.utils import timezone

from caching.front.admission import invalid_key
from caching.origin import Bundle
from caching.problems import Forbidden
from cms.access.rights import EVERYTHING, Rights
from cms.models import ApiKey, Membership, Role, Site, User


def rights_of(role: Role, identity: str) -> Rights:
    return Rights.of(role.permissions, role.manage, identity)


def _bundle(identity: str, name: str, role: str, rights: Rights, expires: datetime | None = None) -> Bundle:
    reads = {collection: actions["read"] for collection, actions in rights.permissions.items() if "read" in actions}
    shared_by = sha256(orjson.dumps(reads, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]
    rules = {"name": name, "role": role, "permissions": rights.permissions, "manage": rights.manage}
    return Bundle(identity, shared_by, rules, expires.timestamp() if expires else 0.0)


def _of_key(site: str, principal: str) -> Bundle:
    kind, _, identifier = principal.partition("-")
    lookup = Q(pk=identifier) if kind == "apikey" else Q(hashed=principal) | Q(former_hashed=principal)
    key = ApiKey.objects.select_related("role").filter(lookup, revoked_at=None).first()
    if key is None:
        raise invalid_key()
    ends = [key.expires_at, key.former_expires_at if key.former_hashed == principal else None]
    expires = min(filter(None, ends), default=None)
    if expires and expires <= timezone.now():
        raise invalid_key()
    if key.site_id != site:
        raise Forbidden("This key belongs to another site.")
    return _bundle(key.principal, key.name, key.role.name, rights_of(key.role, key.principal), expires)


def _of_user(site: str, principal: str) -> Bundle:
    user = User.objects.filter(pk=principal.partition("-")[2], is_active=True).first()
    if user and user.is_superuser and Site.objects.filter(pk=site).exists():
        return _bundle(principal, str(user), "admin", EVERYTHING)
    member = user and Membership.objects.select_related("role").filter(site=site, user=user).first()
    if not member:
        raise Forbidden("You are not a member of this site.")
    return _bundle(principal, str(user), member.role.name, rights_of(member.role, principal))


def compile_bundle(site: str, principal: str) -> Bundle:
    return _of_user(site, principal) if principal.startswith("user-") else _of_key(site, principal)


def rights_in(bundle: Bundle) -> Rights:
    return Rights(bundle.rules["permissions"], bundle.rules["manage"])
