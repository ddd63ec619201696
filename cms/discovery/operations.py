"""One method on one path, and the parameters that several share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from rest_framework.serializers import Serializer

from cms.discovery.shapes import ANY, BYTES, FLAG, INTEGER, TEXT, Shape, between, ref
from cms.query import spec
from cms.query.operators import OPERATORS

JSON = "application/json"
_SECURITY: dict[str, list[Shape]] = {"key": [{"apiKey": []}], "optional": [{}, {"apiKey": []}], "none": []}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def parameter(name: str, shape: Shape, description: str = "", place: str = "query", required: bool = False) -> Shape:
    about = {"description": description} if description else {}
    return {"name": name, "in": place, "required": required or place == "path", "schema": shape, **about}


FIELDS = parameter("fields", TEXT, "Chooses fields and expands relations, as in `*,author.*`.")
SEARCH = parameter("search", TEXT, "Words to search for.")
PAGING = (
    parameter("limit", between(0, spec.MAX_LIMIT), "How many to give."),
    parameter("offset", between(0, spec.MAX_OFFSET), "How many to skip."),
)
LISTING = (
    parameter(
        "filter",
        TEXT,
        f'JSON, as in `{{"views": {{"_gte": 100}}}}`; or write `filter[views][_gte]=100`.'
        f" The operators are {', '.join(f'`{name}`' for name in (*OPERATORS, '_and', '_or'))}.",
    ),
    parameter("sort", TEXT, "Field names, with `-` for descending order, as in `-date,title`."),
    SEARCH,
    *PAGING,
    parameter("cursor", TEXT, "The `nextCursor` of the reply before."),
    parameter("total", FLAG, "`false` leaves the count out."),
)
CONFIRM = parameter("confirm", FLAG, "Goes ahead although content is affected.")
IF_MATCH = parameter("If-Match", TEXT, "The entry's `ETag`, to guard against lost updates.", "header")


@dataclass(frozen=True)
class Operation:
    # The method and the path below /api/v1, as in `GET /roles/{name}`.
    route: str
    # A verb and a noun, as in `listRoles`. Generated clients name their functions by it.
    name: str
    summary: str
    # `None` is a reply without a body.
    reply: Shape | None
    request: Shape | type[Serializer] | None = None
    parameters: Sequence[Shape] = ()
    status: int = 200
    reply_type: str = JSON
    # Further outcomes that are no errors, by status.
    also: dict[int, Shape] = field(default_factory=dict)
    # `key` needs a key and X-Lumi-Site, `optional` takes a key, and `none` has no use for one.
    credentials: str = "key"
    # The area that the caller's role must manage.
    area: str = ""

    @property
    def method(self) -> str:
        return self.route.partition(" ")[0].lower()

    @property
    def path(self) -> str:
        return self.route.partition(" ")[2]

    def _parameters(self) -> list[Shape]:
        named = {each["name"] for each in self.parameters if each["in"] == "path"}
        in_path = [
            parameter(name, INTEGER | {"minimum": 1} if name == "revision" else TEXT, place="path")
            for name in _PLACEHOLDER.findall(self.path)
            if name not in named
        ]
        site = [{"$ref": "#/components/parameters/Site"}] if self.credentials == "key" else []
        return [*site, *in_path, *self.parameters]

    def _responses(self) -> dict[str, Any]:
        status = HTTPStatus.NO_CONTENT if self.reply is None else HTTPStatus(self.status)
        content = {} if self.reply is None else {"content": {self.reply_type: {"schema": self.reply}}}
        return {
            str(status.value): {"description": status.phrase, **content},
            **{str(code): response for code, response in self.also.items()},
            "4XX": {"$ref": "#/components/responses/Refused"},
            "503": {"$ref": "#/components/responses/Unavailable"},
        }

    def described(self, tag: str, shape_of: Callable[[type[Serializer], str], Shape]) -> Shape:
        security = _SECURITY[self.credentials]
        about: Shape = {"operationId": self.name, "summary": self.summary, "tags": [tag], "security": security}
        if self.request is not None:
            shape = self.request if isinstance(self.request, dict) else shape_of(self.request, self.method)
            content = {"application/octet-stream" if shape == BYTES else JSON: {"schema": shape}}
            about["requestBody"] = {"required": True, "content": content}
        return about | {"parameters": self._parameters(), "responses": self._responses()}


def refusal(description: str) -> Shape:
    return {"description": description, "content": {JSON: {"schema": ref("Errors")}}}


def outcome(description: str, *, with_body: bool = False) -> Shape:
    return {"description": description} | ({"content": {"*/*": {"schema": ANY}}} if with_body else {})
