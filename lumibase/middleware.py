from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from caching import proxies


class TrustedProxyMiddleware:
    """Believes `X-Forwarded-Proto` from trusted proxies only."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        scheme = request.META.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip()
        if scheme == "https" and proxies.is_trusted(request.META.get("REMOTE_ADDR", "")):
            request.META["wsgi.url_scheme"] = scheme
        return self.get_response(request)
