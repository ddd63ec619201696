"""Rich text is sanitised HTML. `item:{collection}/{id}` and `asset:{id}` links become addresses on delivery."""

import html
import re
from collections.abc import Callable

import nh3

from cms.schema.fields import MEDIA

Reference = tuple[str, str]
_LINK = re.compile(r"(?:item:(_?[a-z][a-z0-9_]*)/|asset:)([0-9a-v]{20})")
_SCHEMES = {"http", "https", "mailto", "tel", "item", "asset"}
_CLEANER = nh3.Cleaner(url_schemes=_SCHEMES, link_rel=None)
_TAG_REMOVER = nh3.Cleaner(tags=set())


def sanitise(markup: str) -> str:
    return _CLEANER.clean(markup)


def plain_text(markup: str) -> str:
    return html.unescape(_TAG_REMOVER.clean(markup.replace("<", " <")))


def rewrite_links(markup: str, address_of: Callable[[Reference], str | None]) -> str:
    """Replaces each internal link. One without an address loses its target and keeps its text."""
    if not _LINK.search(markup):
        return markup

    def rewrite(_tag: str, attribute: str, value: str) -> str | None:
        link = _LINK.fullmatch(value) if attribute in ("href", "src") else None
        return address_of((link[1] or MEDIA, link[2])) if link else value

    return nh3.clean(markup, url_schemes=_SCHEMES, link_rel=None, attribute_filter=rewrite)


def links(markup: str) -> list[Reference]:
    found: list[Reference] = []
    rewrite_links(markup, found.append)
    return found
