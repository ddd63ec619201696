"""The delivery endpoints. They have no views, so a test compares them with delivery's own table of routes."""

from cms.discovery import shapes
from cms.discovery.operations import FIELDS, LISTING, Operation, outcome, parameter
from cms.discovery.shapes import BYTES, FLAG, INTEGER, TEXT, Shape, between, enveloped, list_of, maybe, one_of, ref
from cms.discovery.site_shapes import SiteShapes
from cms.schema.catalog import CollectionSchema
from media.images import transform

_LOCALE = parameter("locale", ref("Locale"))
_ONE = (FIELDS, _LOCALE, parameter("preview", TEXT, "A preview token, which shows drafts."))
_UNCHANGED = {304: outcome("The `ETag` in `If-None-Match` still holds.")}
_MOVED = _UNCHANGED | {301: outcome("A former slug. `Location` has the current one.")}
_FEED = enveloped(
    list_of(ref("Change")),
    version=INTEGER,
    nextSince=TEXT,
    more=FLAG,
    startOver=FLAG,
    reason=maybe(TEXT),
    omitted=list_of(TEXT),
)


def _get(path: str, name: str, summary: str, reply: Shape, *parameters: Shape, kind: str = "") -> Operation:
    return Operation(
        f"GET /deliver/{path}",
        f"deliver{name}",
        summary,
        reply,
        parameters=parameters,
        reply_type=kind or "application/json",
        also=_MOVED if path.endswith("{slug}") else _UNCHANGED,
        credentials="optional",
    )


def _download(site: str) -> Operation:
    side = between(1, transform.MAX_SIDE)
    parameters = [
        parameter("site", one_of([site]), required=True),
        parameter("v", TEXT, "The file's `version`, which lets caches keep it for good."),
        parameter("width", side),
        parameter("height", side),
        parameter("fit", one_of(transform.FITS)),
        parameter("focus", TEXT, "The point to keep in view, as in `0.5,0.3`."),
        parameter("format", one_of(transform.FORMATS)),
        parameter("quality", between(1, 100)),
    ]
    also = _UNCHANGED | {206: outcome("The range that was asked for.", with_body=True)}
    summary = "A file, or a transformed image"
    return Operation(
        "GET /media/{key}", "deliverMedia", summary, BYTES, None, parameters, 200, "*/*", also, credentials="optional"
    )


def of_site(site: SiteShapes) -> list[Operation]:
    key = site.schema.site
    since = parameter("since", TEXT, "A version, or the `nextSince` of the reply before.")
    part = parameter("part", TEXT, "As the sitemap index names it.")
    pages = [
        _get(f"page/{key}/{{slug}}", "Page", "A page, with its sections filled in", ref("Page"), *_ONE),
        _get(f"pages/{key}", "Pages", "Published pages", shapes.paged(ref("PageSummary")), *LISTING, *_ONE),
    ]
    return [
        *(pages if site.pages and site.may(site.pages, "read") else ()),
        *(operation for collection in site.readable for operation in _of_collection(site, collection)),
        _get(f"changes/{key}", "Changes", "What has changed since a version", _FEED, since),
        _get(f"sitemap.xml/{key}", "Sitemap", "The sitemap, or its index", TEXT, part, kind="application/xml"),
        _get(f"llms.txt/{key}", "LlmsTxt", "An outline of public content", TEXT, _LOCALE, kind="text/plain"),
        _download(key),
    ]


def _of_collection(site: SiteShapes, collection: CollectionSchema) -> list[Operation]:
    path, stem, item = f"items/{site.schema.site}/{collection.name}", site.stems[collection.name], site.item(collection)
    listed = enveloped(maybe(item)) if collection.singleton else shapes.paged(item)
    return [
        _get(path, f"{stem}Items", collection.label, listed, *LISTING, *_ONE),
        _get(f"{path}/{{slug}}", f"{stem}Item", f"{collection.label}: one, by id or slug", enveloped(item), *_ONE),
    ]
