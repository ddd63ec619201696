from typing import Any

import orjson
from django.conf import settings
from rest_framework import negotiation, parsers, renderers

from caching.problems import Invalid, TooLarge

TIME_OPTIONS = orjson.OPT_UTC_Z | orjson.OPT_NAIVE_UTC


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, option=TIME_OPTIONS)


def read_limited(stream: Any) -> bytes:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if len(body := stream.read(limit + 1)) > limit:
        raise TooLarge(f"The body is larger than the limit of {limit >> 20} MiB.")
    return body


def loads(body: bytes) -> Any:
    try:
        parsed = orjson.loads(body or b"{}")
        # Writing has the lower depth limit, which keeps everything after this clear of Python's recursion limit.
        orjson.dumps(parsed)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None
    except orjson.JSONEncodeError:
        raise Invalid("The body is nested deeper than the limit of 254 levels.") from None
    return parsed


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return loads(read_limited(stream))


class JSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else dumps(data)


class AlwaysJSON(negotiation.BaseContentNegotiation):
    """Takes and gives JSON, whatever the headers say."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
