"""Reads a delivery URL, with no I/O. A malformed name gets the ordinary 404 here, before any look-up."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import itemgetter
from urllib.parse import parse_qsl

from caching import shapes, tombstones
from caching.origin import Route
from caching.problems import Invalid, NotFound
from cms.query import spec
from cms.schema.addresses import DELIVERY_PREFIX, VIEW_PREFIX
from cms.schema.fields import PAGES
from delivery import changes, html, items, llms, pages, sitemap
from delivery.calls import Call, Renderer, render

PREFIXES = (DELIVERY_PREFIX, VIEW_PREFIX)
_MAX_PARAMETERS = 500
_ONE = frozenset({"fields", "locale", "preview"})
_MANY = _ONE | {"filter", "sort", "limit", "offset", "cursor", "search", "total"}


@dataclass(frozen=True)
class Endpoint:
    render: Renderer
    # The query parameters that can change the answer. All others are ignored.
    parameters: frozenset[str]
    collection: str = ""
    takes_slug: bool = False
    uncached: bool = False
    # Shows what visitors see, whatever key comes with the request.
    public_only: bool = False


# By the first step of the path, and whether anything follows the site and collection.
ENDPOINTS = {
    ("page", True): Endpoint(pages.page, _ONE, PAGES, takes_slug=True),
    ("changes", False): Endpoint(changes.feed, frozenset({"since"}), uncached=True),
    ("pages", False): Endpoint(pages.index, _MANY, PAGES),
    ("items", False): Endpoint(items.listing, _MANY),
    ("items", True): Endpoint(items.item, _ONE, takes_slug=True),
    ("llms.txt", False): Endpoint(llms.overview, frozenset({"locale"}), public_only=True),
    ("sitemap.xml", False): Endpoint(sitemap.sitemap, frozenset({"part"}), public_only=True),
}
_VIEW = Endpoint(html.view, _ONE - {"fields"}, PAGES, takes_slug=True)


@lru_cache(256)
def _parameter(written: str, known: frozenset[str]) -> list[tuple[str, str]]:
    """Read one by one, because even a new URL is mostly made of parameters that have been seen."""
    pairs = parse_qsl(written, keep_blank_values=True)
    return [pair for pair in pairs if ("filter" if spec.is_filter(pair[0]) else pair[0]) in known]


def _parameters(query: str, known: frozenset[str]) -> list[tuple[str, str]]:
    if query.count("&") >= _MAX_PARAMETERS:
        raise Invalid(f"The query string has more than the limit of {_MAX_PARAMETERS} parameters.")
    # Sorted by name alone, since the order of one name's values can matter.
    return sorted([pair for written in query.split("&") for pair in _parameter(written, known)], key=itemgetter(0))


def route(path: str, query: str) -> Route:
    if not path.startswith(PREFIXES):
        raise NotFound
    is_view = path.startswith(VIEW_PREFIX)
    kind, _, rest = path.removeprefix("/" if is_view else DELIVERY_PREFIX).partition("/")
    site, *steps = rest.split("/")
    # The built-in view shows an item at /view/{site}/~{collection}/{id or slug}. No slug starts with a tilde.
    of_items = bool(steps) and (steps[0].startswith("~") if is_view else kind == "items")
    collection = steps.pop(0)[is_view:] if of_items else ""
    endpoint = _VIEW if is_view else ENDPOINTS.get((kind, bool(steps)))
    slug = unicodedata.normalize("NFC", "/".join(steps))
    if (
        endpoint is None
        or not shapes.SITE_ID.fullmatch(site)
        or ((of_items or kind == "items") and not shapes.COLLECTION_NAME.fullmatch(collection))
        or (endpoint.takes_slug and not shapes.is_slug(slug))
    ):
        raise NotFound
    pairs = _parameters(query, endpoint.parameters)
    call = Call(site, collection or endpoint.collection, slug, path.removesuffix("/".join(steps)), pairs, dict(pairs))
    absences = [tombstones.name(site, "site", site)]
    if collection:
        absences.append(tombstones.name(site, "collection", collection))
    if slug:
        absences.append(call.tombstone)
    return Route(
        site,
        f"{kind}/{site}/{collection}/{slug}?{pairs!r}",
        partial(render, endpoint.render, call, public_only=endpoint.public_only),
        tuple(absences),
        uncached=endpoint.uncached or "preview" in call.parameters,
    )
