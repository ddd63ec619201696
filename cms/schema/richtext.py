"""Rich text is sanitised HTML. `item:{collection}/{id}` and `asset:{id}` links become addresses on delivery."""

import html
import re
from collections import Counter
from collections.abc import Callable

import nh3

from caching.problems import Invalid
from cms.schema.fields import MEDIA

Reference = tuple[str, str]
MAX_DEPTH = 1000
_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)")
# These need no end tag, so a run of them does not nest.
_SELF_ENDING = {"br", "hr", "img", "col", "wbr", "input", "meta", "option", "p", "li", "dt", "dd", "tr", "td", "th"}
_LINK = re.compile(r"(?:item:(_?[a-z][a-z0-9_]*)/|asset:)([0-9a-v]{20})")
_SCHEMES = {"http", "https", "mailto", "tel", "item", "asset"}
_CLEANER = nh3.Cleaner(url_schemes=_SCHEMES, link_rel=None)
_TAG_REMOVER = nh3.Cleaner(tags=set())


def _require_shallow(markup: str) -> None:
    """The parser's time grows with the square of the depth."""
    unclosed: Counter[str] = Counter()
    depth = 0
    for closing, name in _TAG.findall(markup.lower()):
        if name not in _SELF_ENDING and (unclosed[name] or not closing):
            step = -1 if closing else 1
            unclosed[name] += step
            if (depth := depth + step) > MAX_DEPTH:
                raise Invalid(f"Its tags are nested deeper than the limit of {MAX_DEPTH:,} levels.")


def sanitise(markup: str) -> str:
    if markup.count("<") > MAX_DEPTH:
        _require_shallow(markup)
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
