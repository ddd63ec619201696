import logging
import time
from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from caching import request_ids

logger = logging.getLogger("lumibase.request")


def _route(request: HttpRequest) -> str:
    """The pattern, not the URL, since paths and query strings can hold tokens."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def without_urls(record: logging.LogRecord) -> bool:
    """A filter for Django's own lines about failed requests."""
    if isinstance(request := record.__dict__.pop("request", None), HttpRequest) and record.name == "django.request":
        record.msg, record.args = "%s %s failed.", (request.method, _route(request))
    return True


class RequestLogMiddleware:
    """Gives each request an id, and logs those that write or fail. Reads are left to the proxy's access log."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        request_id = request_ids.adopt(request.META.get("HTTP_X_REQUEST_ID", ""))
        started = time.perf_counter()
        response = self.get_response(request)
        # A shared cache would repeat the id to everyone.
        if "public" not in response.get("Cache-Control", ""):
            response[request_ids.HEADER] = request_id
        if request.method not in ("GET", "HEAD", "OPTIONS") or response.status_code >= 500:
            facts = {"method": request.method, "route": _route(request), "status": response.status_code}
            logger.info(
                "%s %s %s", *facts.values(), extra=facts | {"ms": round((time.perf_counter() - started) * 1000)}
            )
        return response
