"""What every management endpoint shares: the key, the site, CORS and the reply's envelope."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from caching import proxies
from caching.front import admission
from caching.front.door import require_site_shape
from caching.origin import Bundle
from caching.problems import Invalid, NotFound, Unauthenticated
from cms.access.actors import Actor
from cms.models import Site
from cms.schema import catalog


def reply(data: Any, status: int = 200, **meta: Any) -> Response:
    return Response({"data": data, "meta": meta}, status)


def listing(entries: list[Any]) -> Response:
    return reply(entries, total=len(entries))


def body_stream(request: HttpRequest) -> Any:
    """Django reads nothing from a body of undeclared length, but the server's own stream ends where it does."""
    undeclared = not request.META.get("CONTENT_LENGTH") and "asgi.scope" in request.META
    return request.META["wsgi.input"] if undeclared else request


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Actor, Bundle]:
        site, authorization = request.META.get("HTTP_X_LUMI_SITE"), request.META.get("HTTP_AUTHORIZATION")
        if site is not None or authorization:
            require_site_shape(site or "")
        if not site or not authorization:
            raise Unauthenticated("Send Authorization: Bearer with an API key.", headers={"WWW-Authenticate": "Bearer"})
        bundle = admission.key_bundle(site, proxies.budget_owner_of(request), authorization)
        return Actor.of_bundle(site, bundle, "api"), bundle


class ManagementView(APIView):
    authentication_classes = [KeyAuthentication]
    permission_classes = []
    actor: Actor

    def perform_authentication(self, request: Request) -> None:
        if request.method != "OPTIONS":
            self.actor = request.user  # type: ignore[assignment]
            if "\0" in request.path:
                raise NotFound

    @cached_property
    def body(self) -> Any:
        return self.request.parsers[0].parse(body_stream(self.request))  # type: ignore[index]

    def flag(self, name: str) -> bool:
        if (value := self.request.query_params.get(name, "false")) not in ("true", "false"):
            raise Invalid("Must be true or false.", name)
        return value == "true"

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        return Response(status=204)

    def _admits(self, origin: str) -> bool:
        if hasattr(self, "actor"):
            return origin in catalog.current(self.actor.site).cors_origins
        # A preflight does not say which site it is for, and a refusal gives nothing away.
        return any(
            origin in origins
            for origins in Site.objects.exclude(cors_origins=[]).values_list("cors_origins", flat=True)
        )

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Any:
        response.headers.setdefault("Cache-Control", "private, no-store")
        if (origin := request.META.get("HTTP_ORIGIN")) and response.status_code < 500 and self._admits(origin):
            response["Access-Control-Allow-Origin"] = origin
            response["Access-Control-Allow-Methods"] = ", ".join(self.allowed_methods)
            response["Access-Control-Allow-Headers"] = "Authorization, Content-Type, If-Match, X-Lumi-Site"
            response["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        return super().finalize_response(request, response, *args, **kwargs)
