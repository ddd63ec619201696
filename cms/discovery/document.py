"""Assembles the OpenAPI document. drf-spectacular describes the serializers that the actions check their input with."""

from drf_spectacular.hooks import postprocess_schema_enum_id_removal
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, build_root_object, normalize_result_object
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from cms.access.rights import Rights
from cms.discovery import delivering, entries, management, replies
from cms.discovery.operations import Operation, parameter, refusal
from cms.discovery.shapes import Shape, one_of
from cms.discovery.site_shapes import SiteShapes
from cms.schema.catalog import Schema

PREFIX = "/api/v1"
_ABOUT = (
    "Delivery gives published content, and needs a key only for private collections."
    " Everything else needs a key and the header `X-Lumi-Site`. This description shows what one role may see."
)


class _Requests:
    """Gives each serializer a named shape."""

    def __init__(self) -> None:
        self.view, self.inspector = APIView(request=None), AutoSchema()
        self.inspector.view, self.inspector.registry = self.view, ComponentRegistry()

    def shape_of(self, serializer: type[Serializer], method: str) -> Shape:
        return self.inspector.resolve_serializer(serializer(partial=method == "patch"), "request").ref

    def named(self) -> dict[str, Shape]:
        return self.inspector.registry.build({}).get("schemas", {})


def operations_of(site: SiteShapes) -> dict[str, list[Operation]]:
    """By their heading in the reference."""
    groups = {
        "Delivery": delivering.of_site(site),
        "Pages": entries.of_pages(site),
        **{f"Items: {each.name}": entries.of_collection(site, each) for each in site.collections},
        "Items of any collection": entries.of_any_collection(site),
        **management.OPERATIONS,
    }
    areas = {"", *site.rights.manage}
    return {tag: allowed for tag, group in groups.items() if (allowed := [o for o in group if o.area in areas])}


def build(schema: Schema, rights: Rights, server: str) -> Shape:
    site, requests = SiteShapes(schema, rights), _Requests()
    groups = operations_of(site)
    paths: dict[str, Shape] = {}
    for tag, group in groups.items():
        for operation in group:
            paths.setdefault(PREFIX + operation.path, {})[operation.method] = operation.described(
                tag, requests.shape_of
            )
    components = {
        "schemas": site.delivered() | site.stored() | replies.DELIVERED | replies.MANAGED | requests.named(),
        "parameters": {"Site": parameter("X-Lumi-Site", one_of([schema.site]), place="header", required=True)},
        "responses": {
            "Refused": refusal("The request was refused, and changed nothing."),
            "Unavailable": refusal("Try again after the time in `Retry-After`."),
        },
        "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer", "description": "An API key, `lbk_…`."}},
    }
    document = build_root_object(paths, components, webhooks={}, version=None)
    document["info"] |= {"title": f"{schema.name} API", "version": "1", "description": _ABOUT}
    document |= {"servers": [{"url": server}], "tags": [{"name": tag} for tag in groups]}
    return postprocess_schema_enum_id_removal(normalize_result_object(document), generator=None)
