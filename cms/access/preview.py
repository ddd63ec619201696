"""Preview tokens: signed, expiring, and never worth more than their maker's rights at the moment of use."""

import time
from dataclasses import dataclass

from django.core import signing

from caching.problems import Forbidden, Unauthenticated
from cms.access import bundles
from cms.access.actors import Actor
from cms.access.rights import Rights

DEFAULT_SECONDS = 3600
MAX_SECONDS = 7 * 86400
_SALT = "lumibase.preview"


@dataclass(frozen=True)
class Preview:
    rights: Rights
    # The items and pages whose drafts are shown; `None` shows every draft that the maker may see.
    only: list[str] | None


def make_token(actor: Actor, *, item_id: str = "", seconds: int = DEFAULT_SECONDS) -> str:
    return signing.dumps(
        {"site": actor.site, "by": actor.id, "item": item_id, "until": int(time.time()) + seconds}, salt=_SALT
    )


def open_token(site: str, token: str) -> Preview:
    try:
        claims = signing.loads(token, salt=_SALT)
        if claims["site"] == site and claims["until"] > time.time():
            rights = bundles.rights_in(bundles.compile_bundle(site, claims["by"]))
            return Preview(rights, [claims["item"]] if claims["item"] else None)
    except (signing.BadSignature, Unauthenticated, Forbidden):
        pass
    raise Unauthenticated("The preview link is invalid or has expired.")
