from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.middleware import common

from caching import proxies


class TrustedProxyMiddleware:
    """Takes the scheme from a trusted proxy's `X-Forwarded-Proto`, or else from the public URL.

    So a proxy that is not trusted, or does not say, causes no endless redirect to HTTPS.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        scheme = request.META.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip()
        if scheme not in ("http", "https") or not proxies.is_trusted(request.META.get("REMOTE_ADDR", "")):
            scheme = settings.PUBLIC_URL.partition(":")[0]
        request.META["wsgi.url_scheme"] = scheme
        return self.get_response(request)


class CommonMiddleware(common.CommonMiddleware):
    """Lets probes and scrapers, which call a machine by its address, past the check of the host name."""

    def process_request(self, request: HttpRequest) -> None:
        if request.path not in ("/health", "/health/ready", "/metrics"):
            request.get_host()
