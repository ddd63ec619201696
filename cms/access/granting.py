"""Nobody hands out a role, or credentials for one, that allows more than their own."""

from caching.problems import Forbidden, Invalid
from cms.access.actors import Actor
from cms.access.bundles import rights_of
from cms.models import Role


def require_grantable(actor: Actor, role: Role) -> None:
    actor.rights.require_covers(rights_of(role, actor.id), actor.id)


def is_grantable(actor: Actor, role: Role) -> bool:
    try:
        require_grantable(actor, role)
    except Forbidden:
        return False
    return True


def require_may_become(actor: Actor, role: Role, principal: str) -> None:
    """For handing out another holder's credentials: `$CURRENT_USER` then means that holder, with all their rows."""
    actor.rights.require_covers(rights_of(role, principal))


def grantable_role(actor: Actor, name: str) -> Role:
    """The named role, if the actor holds all that it grants."""
    if (role := Role.objects.filter(site=actor.site, name=name).first()) is None:
        raise Invalid(f"There is no role {name}.", "role")
    require_grantable(actor, role)
    return role
