from collections.abc import Sequence

from django.db.models import Q, QuerySet

from cms.access.actors import Actor
from cms.access.rights import EVERY_COLLECTION
from cms.content import rows
from cms.models import AuditEntry, Site, User

_MAX_LISTED = 50
_MAX_SEARCHED_WORDS = 10
_SEARCHED = ("actor_name", "via", "action", "collection", "target", "summary")


def record(actor: Actor, action: str, targets: Sequence[tuple[str, str]], collection: str = "") -> None:
    rows.insert(lines_for(actor, action, targets, collection))


def lines_for(actor: Actor, action: str, targets: Sequence[tuple[str, str]], collection: str) -> list[AuditEntry]:
    """One for each of `targets`, an id and a name. A bulk action gets a single line."""
    if len(targets) > _MAX_LISTED:
        targets = [("", f"{len(targets):,} entries")]
    who = {"site_id": actor.site, "actor": actor.id, "actor_name": actor.name[:200], "via": actor.via}
    return [
        AuditEntry(**who, action=action, collection=collection, target=key, summary=name[:300]) for key, name in targets
    ]


def record_account(by: User, action: str, user: User, via: str = "admin") -> None:
    """An account belongs to no one site, so this goes to each site that it can enter."""
    sites = Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)
    line = {"actor": by.principal, "actor_name": str(by)[:200], "via": via, "action": action}
    rows.insert(
        [
            AuditEntry(**line, site_id=site, target=user.principal, summary=user.username)
            for site in sites.values_list("pk", flat=True)
        ]
    )


def visible(actor: Actor, search: str = "") -> QuerySet[AuditEntry]:
    """Newest first. Lines name entries, so those of a collection show only to someone who sees all of it."""
    rights = actor.rights
    rights.require_manage("site")
    named = {name: rights.sees_all_of(name) for name in rights.permissions if name != EVERY_COLLECTION}
    lines = AuditEntry.objects.filter(site=actor.site).order_by("-id")
    if rights.sees_all_of(EVERY_COLLECTION):
        lines = lines.exclude(collection__in=[name for name, seen in named.items() if not seen])
    else:
        lines = lines.filter(collection__in=["", *(name for name, seen in named.items() if seen)])
    for word in search.replace("\0", "").split()[:_MAX_SEARCHED_WORDS]:
        lines = lines.filter(Q(*((f"{column}__icontains", word) for column in _SEARCHED), _connector=Q.OR))
    return lines
