"""What `caching` needs from the apps above it, which `lumibase` wires in as `settings.CACHE_ORIGIN`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

JSON = "application/json"


@dataclass(frozen=True, slots=True)
class Bundle:
    """A caller's compiled rights. Callers with the same `identity` may share responses."""

    principal: str
    identity: str
    rules: dict[str, Any]
    expires: float = 0.0


@dataclass(slots=True)
class Rendered:
    """A response as the origin made it. Without tags it is not cached anywhere."""

    body: bytes
    tags: Collection[str] = ()
    status: int = 200
    content_type: str = JSON
    headers: dict[str, str] = field(default_factory=dict)


class Absent(Exception):
    """The thing named by the `tombstone` does not exist for as long as none of `tags` fires."""

    def __init__(self, tombstone: str, tags: Collection[str]) -> None:
        self.tombstone = tombstone
        self.tags = tags


@dataclass(frozen=True, slots=True)
class Route:
    """A well-formed request. `key` is the same for all URLs that must get the same answer."""

    site: str
    key: str
    render: Callable[[Bundle | None], Rendered]
    # Those that could answer it, the narrowest last.
    tombstones: tuple[str, ...] = ()
    # Never read from or written to any cache, and marked private.
    uncached: bool = False


@dataclass(frozen=True)
class Origin:
    prefixes: tuple[str, ...]
    # Takes the path and the query string. Must do no I/O; raises a `Problem` for a malformed request.
    route: Callable[[str, str], Route]
    # Takes a site and a principal; raises a `Problem` for one that has no access.
    compile_bundle: Callable[[str, str], Bundle]
    # Carries out whatever is scheduled for now on a site.
    run_due: Callable[[str], None]
    # Changes whenever the code or a setting may change the output.
    fingerprint: Callable[[], str]
    # Takes a site, and gives the slug and locale of each public page.
    published_pages: Callable[[str], list[tuple[str, str]]]
    # Takes a site, a slug and a locale.
    page_route: Callable[[str, str, str], Route]
    # Hears the site, URL and header tags of each response that a CDN may now store.
    on_public_render: Callable[[str, str, list[str]], None] | None = None


@cache
def origin() -> Origin:
    return import_string(settings.CACHE_ORIGIN)
