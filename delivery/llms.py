"""llms.txt: a Markdown outline of a site's public content."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from caching.origin import Rendered
from cms.query import outline
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema.addresses import delivery_url
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGES, Field
from delivery import addresses
from delivery.calls import Call

MAX_PAGES = 1000
MAX_ITEMS = 100
_SUMMARY_NAMES = ("description", "summary", "excerpt")
_MARKUP = re.compile(r"[\\`*_\[\]<>&]")


def _text(written: str) -> str:
    """One line of at most 200 characters, which Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(written.split())[:200])


def _link(label: str, url: str) -> str:
    return f"- [{_text(label)}]({quote(url, '%/:?#&=@')})"


def _summary_field(collection: CollectionSchema) -> Field | None:
    fields = (collection.fields.get(name) for name in _SUMMARY_NAMES)
    return next((field for field in fields if field and field.type in ("string", "text") and not field.many), None)


def _json_url(reader: Reader, kind: str, *steps: str) -> str:
    query = "" if reader.locale == reader.schema.default_locale else f"?locale={reader.locale}"
    return delivery_url(kind, reader.schema.site, *steps) + query


def _entry(reader: Reader, collection: CollectionSchema, row: Row) -> str:
    """It links to the frontend where that shows the item, and otherwise to its JSON."""
    schema, summary_field = reader.schema, _summary_field(collection)
    title, summary = (
        field and schema.value(field, row.data, reader.locale) for field in (collection.title_field, summary_field)
    )
    steps = ("page", row.data.get("slug", "")) if collection.name == PAGES else ("items", collection.name, row.id)
    url = schema.frontend_url and schema.frontend_link(collection, row.id, row.data, reader.locale)
    return _link(title or collection.label, url or _json_url(reader, *steps)) + (
        f": {_text(summary)}" if summary else ""
    )


def _section(reader: Reader, collection: CollectionSchema) -> Iterator[str]:
    is_pages = collection.name == PAGES
    names = [field.name for field in (collection.title_field, _summary_field(collection)) if field]
    limit = MAX_PAGES if is_pages else MAX_ITEMS
    rows = outline.rows(reader, collection, names + addresses.link_names(collection), limit, newest_first=not is_pages)
    yield f"\n## {_text(collection.label)}\n"
    yield from (_entry(reader, collection, row) for row in rows)
    listing = _json_url(reader, "pages") if is_pages else _json_url(reader, "items", collection.name)
    yield _link(f"{collection.label}: the whole list, as JSON", listing)


def overview(reader: Reader, call: Call) -> Rendered:
    lines = [
        f"# {_text(reader.schema.name)}\n",
        "> This site's pages, and the newest entries of its public collections.",
    ]
    for collection in addresses.public_collections(reader):
        lines += _section(reader, collection)
    return Rendered("\n".join([*lines, ""]).encode(), content_type="text/plain; charset=utf-8")
