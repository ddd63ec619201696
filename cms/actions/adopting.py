"""Takes over files that were put in storage by other means, below `{site}/`."""

from collections.abc import Iterator

from caching.problems import Problem, Unavailable
from cms.access.actors import Actor
from cms.actions import assets
from media import intake, keys
from media.models import Asset
from media.storage import store


def _adopt(actor: Actor, name: str, private: bool, fingerprint: bool) -> bool:
    file, key = f"{actor.site}/{name}", keys.checked(name)
    existing = Asset.objects.filter(site=actor.site, key=key).first()
    if existing and (existing.content_hash or not fingerprint):
        return False
    details = {"private": True} if private else {}
    if fingerprint:
        with store().local(file) as path, path.open("rb") as stream:
            columns = intake.receive(actor.site, key, stream).columns()
    else:
        columns = {"file": file, "size": store().size(file), "content_type": intake.claimed_type(key)}
    # An upload to the same key while this one was being read is the newer, and stays.
    assets.put(actor, key, columns, details, may_replace=lambda asset: not asset.content_hash)
    return True


def adopt(actor: Actor, *, private: bool = False, fingerprint: bool = True) -> Iterator[tuple[str, bool | Problem]]:
    """Yields each name, and whether it was adopted now or why it cannot be.

    To fingerprint a file is to copy it, since whoever put it there can also rewrite it.
    """
    for name in store().walk(actor.site):
        try:
            yield name, _adopt(actor, name, private, fingerprint)
        except Unavailable:
            raise
        except Problem as problem:
            yield name, problem
        except OSError as error:
            yield name, Problem(f"Cannot be read: {error.strerror or 'it is gone'}.")
