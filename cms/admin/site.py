"""The AdminSite. Any active user may sign in; their role on each site decides what they see."""

from collections.abc import Callable
from functools import cache, wraps
from itertools import chain
from typing import Any
from zoneinfo import available_timezones

from django.http import HttpRequest
from django.template.response import SimpleTemplateResponse
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.utils import timezone
from unfold.sites import UnfoldAdminSite

from caching import shapes
from cms.admin import registry

# Set by shell.js.
_ZONE_COOKIE = "time_zone"


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones())


def _zone_of(request: HttpRequest) -> str:
    names = (getattr(request.user, "time_zone", ""), request.COOKIES.get(_ZONE_COOKIE, ""))
    return next((name for name in names if name in time_zones()), "UTC")


def _in_own_time_zone(view: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(view)
    def localized(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(_zone_of(request)):
            response = view(request, *args, **kwargs)
            return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return localized


class LumiBaseAdmin(UnfoldAdminSite):
    logout_template = "admin/signed_out.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def _guarded(self, name: str) -> list[URLPattern]:
        patterns = chain.from_iterable(registry.offered(name))
        return [
            URLPattern(each.pattern, self.admin_view(_in_own_time_zone(each.callback)), each.default_args, each.name)
            for each in patterns
        ]

    def get_urls(self) -> list[URLPattern | URLResolver]:
        # Sites have a prefix of their own, so that one may be called `login`.
        return [
            path("logout/", self.admin_view(self.logout), name="logout"),
            *chain.from_iterable(registry.offered("public_urlpatterns")),
            *self._guarded("global_urlpatterns"),
            re_path(rf"^sites/(?P<site>{shapes.SITE_ID.pattern})/", include(self._guarded("urlpatterns"))),
            *self._guarded("final_urlpatterns"),
        ]


admin_site = LumiBaseAdmin()
