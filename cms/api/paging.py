"""Pages of logs and other lists that take `limit` and `offset`."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from cms.api.base import reply
from cms.query import spec


def query_in(request: Request) -> spec.Query:
    return spec.from_parameters(request.query_params.items())  # type: ignore[arg-type]


def paged(request: Request, rows: QuerySet[Any], spell: Callable[[list[Any]], Iterable[dict[str, Any]]]) -> Response:
    """`spell` gets the whole page, so that it can look up what the rows need in one go."""
    query = query_in(request)
    return reply(list(spell(list(rows[query.offset : query.offset + query.limit]))), total=rows.count())
