from dataclasses import dataclass

from caching.front import admission
from caching.origin import Bundle
from cms.access.bundles import compile_bundle, rights_in
from cms.access.rights import EVERYTHING, Rights
from cms.models import User


@dataclass(frozen=True, slots=True)
class Actor:
    """Who is acting, on which site, and through which entry point."""

    site: str
    id: str
    name: str
    via: str
    rights: Rights

    @classmethod
    def of_bundle(cls, site: str, bundle: Bundle, via: str) -> "Actor":
        return cls(site, bundle.principal, bundle.rules["name"], via, rights_in(bundle))

    @classmethod
    def of_user(cls, site: str, user: User) -> "Actor":
        """Raises `Forbidden` for someone who is no member of the site."""
        return cls.of_bundle(site, admission.principal_bundle(site, user.principal), "admin")

    @classmethod
    def of_principal(cls, site: str, principal: str, via: str) -> "Actor":
        """Someone who acted earlier, with the rights that they hold now. Raises if they hold none."""
        if principal == "system":
            return cls.system(site, via)
        return cls.of_bundle(site, compile_bundle(site, principal), via)

    @classmethod
    def system(cls, site: str, via: str = "command") -> "Actor":
        return cls(site, "system", "LumiBase", via, EVERYTHING)
