"""sitemap.xml: one file while it fits, and otherwise an index of parts, each a stretch of one collection."""

import math
import re
from collections.abc import Iterator
from urllib.parse import quote
from xml.sax.saxutils import escape

from django.conf import settings

from caching import tombstones
from caching.origin import Absent, Rendered
from cms.query import outline
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema.addresses import VIEW_PREFIX, delivery_url
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES
from delivery import addresses
from delivery.calls import Call

# The protocol's limit for one file.
MAX_URLS = 50_000
# Below what the process cache takes for one response.
MAX_BYTES = 4_500_000
# Addresses in a part, counting each mention of a translation.
PART_SIZE = 10_000
# Every translation names every other, so past this many they are listed without that.
_MAX_ALTERNATES = 12
_NAMESPACES = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml"'
_PART = re.compile(r"([a-z0-9_]{1,63})-([1-9][0-9]{0,5})")
_URL_SAFE = "%/:?#[]@!$&'()*+,;="


def _document(root: str, lines: list[bytes]) -> Rendered:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {_NAMESPACES}>\n'
    body = b"".join([head.encode(), *lines, f"</{root}>\n".encode()])
    return Rendered(body, content_type="application/xml; charset=utf-8")


def _link(schema: Schema, collection: CollectionSchema, row: Row, locale: str) -> str | None:
    """A site that has no frontend yet is shown by the built-in view."""
    if schema.frontend_url:
        return schema.frontend_link(collection, row.id, row.data, locale)
    path = row.data.get("slug") if collection.name == PAGES else f"~{collection.name}/{row.id}"
    return path and f"{settings.PUBLIC_URL}{VIEW_PREFIX}{schema.site}/{path}"


def _lines(reader: Reader, collection: CollectionSchema, limit: int, offset: int) -> Iterator[bytes]:
    schema, locales = reader.schema, addresses.link_locales(reader.schema, collection)
    for row in outline.rows(reader, collection, ["updatedAt", *addresses.link_names(collection)], limit, offset):
        links: dict[str, str] = {}
        for locale in locales:
            if link := _link(schema, collection, row, locale):
                links.setdefault(escape(quote(link, _URL_SAFE)), locale)
        rest = f"<lastmod>{row.updated_at.isoformat()[:19]}Z</lastmod>"
        if len(links) > 1 and len(locales) <= _MAX_ALTERNATES:
            rest += "".join(f'<xhtml:link rel="alternate" hreflang="{c}" href="{to}"/>' for to, c in links.items())
        yield "".join(f"<url><loc>{link}</loc>{rest}</url>\n" for link in links).encode()


def _items_a_part(schema: Schema, collection: CollectionSchema) -> int:
    locales = len(addresses.link_locales(schema, collection))
    return max(1, PART_SIZE // (locales * (locales + 1) if 1 < locales <= _MAX_ALTERNATES else locales))


def _whole(reader: Reader, counts: dict[CollectionSchema, int]) -> Rendered | None:
    """`None` if one file cannot hold it all."""
    if sum(count * len(addresses.link_locales(reader.schema, each)) for each, count in counts.items()) > MAX_URLS:
        return None
    lines, size = [], 0
    for collection, count in counts.items():
        step = _items_a_part(reader.schema, collection)
        for offset in range(0, count, step):
            lines.append(b"".join(_lines(reader, collection, step, offset)))
            if (size := size + len(lines[-1])) > MAX_BYTES:
                return None
    return _document("urlset", lines)


def _index(schema: Schema, counts: dict[CollectionSchema, int]) -> Rendered:
    base = escape(delivery_url("sitemap.xml", schema.site))
    lines = [
        f"<sitemap><loc>{base}?part={collection.name}-{n + 1}</loc></sitemap>\n".encode()
        for collection, count in counts.items()
        for n in range(math.ceil(count / _items_a_part(schema, collection)))
    ]
    return _document("sitemapindex", lines)


def _part(reader: Reader, wanted: str) -> Rendered:
    site, named = reader.schema.site, _PART.fullmatch(wanted)
    if named and reader.can_read(named[1]) and (collection := reader.schema.collections[named[1]]).url_pattern:
        step = _items_a_part(reader.schema, collection)
        if lines := list(_lines(reader, collection, step, (int(named[2]) - 1) * step)):
            return _document("urlset", lines)
    raise Absent(tombstones.name(site, "sitemap", "part"), reader.tags)


def sitemap(reader: Reader, call: Call) -> Rendered:
    if "part" in call.parameters:
        return _part(reader, call.parameters["part"])
    counts = {each: outline.count(reader, each) for each in addresses.public_collections(reader) if each.url_pattern}
    return _whole(reader, counts) or _index(reader.schema, counts)
