"""`GET /media/{key}`: finds the asset and decides whether the caller may have it. `media` makes the response."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from caching import proxies, shapes
from caching.front import admission
from caching.front.door import require_site_shape
from caching.problems import Invalid, NotFound, Problem
from cms import assets
from cms.access.actors import Actor
from cms.api.errors import as_problems
from cms.api.json import dumps
from media import keys, links
from media.models import Asset
from media.serving import responses

_EXPOSED = "Accept-Ranges, Content-Range, ETag, Retry-After, X-Lumi-Media-Version"


def _site(request: HttpRequest) -> str:
    if site := request.GET.get("site"):
        if not shapes.SITE_ID.fullmatch(site):
            raise NotFound
        return site
    if (site := request.headers.get("X-Lumi-Site")) is None:
        raise Invalid("Name the site, as in ?site=demo.", "site")
    require_site_shape(site)
    return site


def _asset(site: str, key: str) -> Asset:
    try:
        return Asset.objects.get(site=site, key=keys.checked(key))
    except (Invalid, Asset.DoesNotExist):
        raise NotFound from None


def _answer(request: HttpRequest, key: str) -> HttpResponseBase:
    site, address, actor = _site(request), proxies.budget_owner_of(request), None
    if authorization := request.headers.get("Authorization"):
        actor = Actor.of_bundle(site, admission.key_bundle(site, address, authorization), "api")
    asset = _asset(site, key)
    if asset.private and not (
        (actor and assets.may(actor, "read", asset))
        or links.is_signed(asset, request.GET.get("expires", ""), request.GET.get("signature", ""))
    ):
        raise NotFound
    return responses.for_asset(request, asset, "" if actor else address)


def download(request: HttpRequest, key: str) -> HttpResponseBase:
    try:
        with as_problems():
            response = _answer(request, key)
    except Problem as problem:
        headers = {"Cache-Control": "no-store", **problem.headers}
        response = HttpResponse(dumps(problem.body()), "application/json", problem.status, headers=headers)
    response["Access-Control-Allow-Origin"] = "*"
    response["Access-Control-Expose-Headers"] = _EXPOSED
    return response


def preflight() -> HttpResponseBase:
    allowed = {"Origin": "*", "Methods": "GET, HEAD", "Headers": "Authorization, *"}
    return HttpResponse(status=204, headers={f"Access-Control-Allow-{name}": value for name, value in allowed.items()})
