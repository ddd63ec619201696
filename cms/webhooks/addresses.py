"""Which addresses an outgoing webhook may reach."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

_NAT64 = ip_network("64:ff9b::/96")
# Cloud providers serve their own machines from these, which `is_global` takes for public.
_PROVIDER_INTERNAL = [ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32")]


class Refused(OSError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is not a public address, and not in LUMIBASE_WEBHOOK_ALLOWED_NETWORKS.")


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one leads to, if it does."""
    if isinstance(address, IPv4Address):
        return address
    return (
        IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour or address
    )


def is_allowed(written: str) -> bool:
    """Raises `ValueError` for anything but an IP address."""
    address = _unwrapped(ip_address(written))
    if any(address in network for network in settings.WEBHOOK_ALLOWED_NETWORKS):
        return True
    special = (
        address.is_multicast or address.is_reserved or (isinstance(address, IPv6Address) and address.is_site_local)
    )
    return address.is_global and not special and not any(address in network for network in _PROVIDER_INTERNAL)


def connect(host: str, port: int, seconds: float) -> socket.socket:
    """Resolves once and connects to the very address that it judged, so that a name cannot change in between."""
    resolved = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    allowed = list(filter(is_allowed, resolved))
    failure: OSError = Refused(host)
    for address in allowed:
        try:
            return socket.create_connection((address, port), max(2, seconds / len(allowed)))
        except OSError as error:
            failure = error
    raise failure
