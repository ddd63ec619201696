"""Admits a request: the current pointer, the caller's bundle, and the rate limit that applies to them."""

import time
from collections.abc import Awaitable
from functools import lru_cache
from hashlib import sha256

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver

from caching import metrics, shapes
from caching.front import bundles, gate
from caching.front.runtime import FOR_VIEWS, Runtime, finish
from caching.origin import Bundle, origin
from caching.pointer import Pointer
from caching.problems import Forbidden, RateLimited, Unauthenticated

_MAX_REMEMBERED = 10_000
_BUNDLE_HITS = metrics.operation("bundle", "process", "hit")
# Neither of these grants anything. The first picks the budget before the bundle is known, and so saves a round trip.
_recently_valid: set[tuple[str, str]] = set()
# Until when an address that ran through its budget with bad keys gets no more look-ups.
_guessing_until: dict[str, float] = {}


def invalid_key() -> Unauthenticated:
    return Unauthenticated("The API key is invalid, expired or revoked.", headers={"WWW-Authenticate": "Bearer"})


def key_principal(token: str) -> str:
    return "key-" + sha256(token.encode()).hexdigest()


@lru_cache(1024)
def _principal_of(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return key_principal(token) if scheme.lower() == "bearer" and shapes.API_KEY.fullmatch(token) else ""


@lru_cache(4096)
def _address_budget(address: str) -> tuple[str, int]:
    limit = settings.DELIVER_RATE_LIMIT
    return (f"deliver:{address}", limit) if address and limit else ("", 0)


@lru_cache(1024)
def _key_budget(principal: str) -> tuple[str, int]:
    limit = settings.API_RATE_LIMIT
    return (principal, limit) if limit else ("", 0)


@receiver(setting_changed)
def _forget_budgets(**_: object) -> None:
    _address_budget.cache_clear()
    _key_budget.cache_clear()


async def current_pointer(runtime: Runtime, site: str, budget: str = "", limit: int = 0) -> Pointer:
    """Read anew for every request. Whatever is scheduled for now is carried out first."""
    found, wait = await runtime.batched(gate.pass_through, (site if runtime.keeps_pointers else "", budget, limit))
    if wait and not isinstance(found, bytes):
        raise RateLimited(wait)
    if type(found) is not Pointer:
        # A claim is filled in even for a refused request, or the others would go to the database until it expired.
        found = await runtime.batched(gate.ask_database, (site, found))
        if wait:
            raise RateLimited(wait)
    if found.due and found.due <= time.time():
        await runtime.batched(_run_due, site)
        found = await runtime.batched(gate.ask_database, (site, None))
    return found


async def _run_due(runtime: Runtime, sites: list[str]) -> list[None]:
    for site in set(sites):
        await runtime.render(origin().run_due, site)
    return [None] * len(sites)


async def _spend(runtime: Runtime, budget: str, limit: int) -> None:
    if budget and (wait := (await runtime.batched(gate.pass_through, ("", budget, limit)))[1]):
        raise RateLimited(wait)


def admit_visitor(runtime: Runtime, site: str, address: str) -> Awaitable[Pointer]:
    return current_pointer(runtime, site, *_address_budget(address))


async def count_visitor(runtime: Runtime, address: str) -> None:
    await _spend(runtime, *_address_budget(address))


async def _bundle(runtime: Runtime, site: str, pointer: Pointer, principal: str) -> Bundle:
    if bundle := bundles.held(bundles.key(site, pointer.access, principal), pointer.access[1]):
        runtime.count(_BUNDLE_HITS)
    else:
        bundle = await bundles.load(runtime, site, pointer.access, principal)
    if bundle.expires and bundle.expires <= time.time():
        raise invalid_key()
    return bundle


async def admit_key(runtime: Runtime, site: str, address: str, authorization: str) -> tuple[Pointer, Bundle]:
    """A valid key spends its own budget, and an invalid one the address's."""
    principal = _principal_of(authorization)
    expected = (site, principal) in _recently_valid
    if not expected and (left := _guessing_until.get(address, 0) - time.time()) > 0:
        raise RateLimited(int(left) + 1)
    try:
        if not principal:
            raise invalid_key()
        pointer = await current_pointer(runtime, site, *(_key_budget(principal) if expected else ("", 0)))
        bundle = await _bundle(runtime, site, pointer, principal)
    except (Unauthenticated, Forbidden):
        _recently_valid.discard((site, principal))
        try:
            await count_visitor(runtime, address)
        except RateLimited:
            if len(_guessing_until) >= _MAX_REMEMBERED:
                _guessing_until.clear()
            # Short, since a valid key that this process has not seen yet may share the address.
            _guessing_until[address] = time.time() + 0.1
            raise
        raise
    if not expected:
        if len(_recently_valid) >= _MAX_REMEMBERED:
            _recently_valid.clear()
        _recently_valid.add((site, principal))
        await _spend(runtime, *_key_budget(principal))
    return pointer, bundle


def key_bundle(site: str, address: str, authorization: str) -> Bundle:
    """For Django views: admits a request that carries `Authorization`."""
    return finish(admit_key(FOR_VIEWS, site, address, authorization))[1]


def principal_bundle(site: str, principal: str) -> Bundle:
    """For callers known by other means, such as a session. No budget is spent."""

    async def admit() -> Bundle:
        return await _bundle(FOR_VIEWS, site, await current_pointer(FOR_VIEWS, site), principal)

    return finish(admit())
