from collections.abc import Sequence

from cms.access.actors import Actor
from cms.content import rows
from cms.models import AuditEntry

_MAX_LISTED = 50


def record(actor: Actor, action: str, targets: Sequence[tuple[str, str]], collection: str = "") -> None:
    """Logs an action on each of `targets`, an id and a name. A bulk action gets a single line."""
    if len(targets) > _MAX_LISTED:
        targets = [("", f"{len(targets):,} entries")]
    who = {"site_id": actor.site, "actor": actor.id, "actor_name": actor.name[:200], "via": actor.via}
    rows.insert(
        [
            AuditEntry(**who, action=action, collection=collection, target=key, summary=name[:300])
            for key, name in targets
        ]
    )
