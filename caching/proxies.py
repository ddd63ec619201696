"""Works out who is calling, believing forwarding headers only from trusted proxies."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest

Address = IPv4Address | IPv6Address

CLOUDFLARE_RANGES = (
    "173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18 108.162.192.0/18 190.93.240.0/20 "
    "188.114.96.0/20 197.234.240.0/22 198.41.128.0/17 162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13 "
    "131.0.72.0/22 2400:cb00::/32 2606:4700::/32 2803:f800::/32 2405:b500::/32 2405:8100::/32 2a06:98c0::/29 "
    "2c0f:f248::/32"
)
_CLOUDFLARE = [ip_network(cidr) for cidr in CLOUDFLARE_RANGES.split()]
UNTRUSTED_PROXY_ADVICE = (
    "Requests arrive through a proxy at %s that is not trusted, so all its visitors share one rate limit. "
    "Add its range, or the word cloudflare, to LUMIBASE_TRUSTED_PROXIES."
)

# Read and cleared by the log follower, which stores it for the admin.
untrusted_proxy = ""


def _parse(text: str) -> Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _within(address: Address | None, networks: Iterable[IPv4Network | IPv6Network]) -> bool:
    return address is not None and any(address in network for network in networks)


def is_trusted(peer: str) -> bool:
    return _within(_parse(peer), settings.TRUSTED_PROXIES)


def client_address(peer: str, forwarded_for: str, connecting_ip: str) -> Address | None:
    """Walks `X-Forwarded-For` from the right, and stops at the first address that is no trusted proxy."""
    global untrusted_proxy
    address = _parse(peer)
    hops = forwarded_for.split(",") if forwarded_for else []
    while _within(address, settings.TRUSTED_PROXIES):
        if _within(address, _CLOUDFLARE) and (visitor := _parse(connecting_ip)):
            return visitor
        if not hops or not (hop := _parse(hops.pop())):
            return address
        address = hop
    # Any visitor can send the header, so only addresses where proxies live raise the suspicion.
    if address and hops and (address.is_private or _within(address, _CLOUDFLARE)):
        untrusted_proxy = str(address)
    return address


@lru_cache(4096)
def budget_owner(peer: str, forwarded_for: bytes, connecting_ip: bytes) -> str:
    """The name under which a visitor's requests are counted; empty for an exempt one. IPv6 counts by /64."""
    address = client_address(peer, forwarded_for.decode("latin-1"), connecting_ip.decode("latin-1"))
    if _within(address, settings.RATE_LIMIT_EXEMPT):
        return ""
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address or "unknown")


def budget_owner_of(request: HttpRequest) -> str:
    forwarded = (request.headers.get(name, "").encode("latin-1") for name in ("x-forwarded-for", "cf-connecting-ip"))
    return budget_owner(request.META.get("REMOTE_ADDR", ""), *forwarded)
