"""Health, metrics, and the errors of requests that reach no other view."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views import defaults
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST

from caching import metrics as cache_metrics
from caching import request_ids, sql
from caching.problems import NotFound, Problem, ServerError, Unauthenticated, Unavailable


def _refusal(problem: Problem) -> HttpResponse:
    return JsonResponse(problem.body(), status=problem.status, headers={"Cache-Control": "no-store", **problem.headers})


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@never_cache
def ready(request: HttpRequest) -> HttpResponse:
    try:
        sql.reconnecting(sql.run, "SELECT 1 FROM caching_installation")
    except sql.UNREACHABLE:
        return _refusal(Unavailable())
    return JsonResponse({"status": "ok"})


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _refusal(NotFound())
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return _refusal(Unauthenticated("Send Authorization: Bearer with the metrics token."))
    return HttpResponse(cache_metrics.exposition(), content_type=CONTENT_TYPE_LATEST)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _refusal(NotFound()) if request.path.startswith("/api/") else defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return _refusal(ServerError(request_ids.current.get()))
    return defaults.server_error(request)
