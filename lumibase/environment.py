"""Readers for environment variables. A wrong value stops start-up with a message that names the variable."""

import os
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")
Network = IPv4Network | IPv6Network


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def parsed(name: str, parse: Callable[[str], T], expected: str, default: str = "") -> T:
    try:
        return parse(text(name, default))
    except (ValueError, KeyError, ImproperlyConfigured):
        # The value is left out, because it may hold a password.
        raise ImproperlyConfigured(f"{name} must be {expected}.") from None


def number(name: str, default: int, minimum: int = 0) -> int:
    def parse(value: str) -> int:
        if int(value) < minimum:
            raise ValueError
        return int(value)

    return parsed(name, parse, f"a whole number, {minimum} or more", str(default))


def choice(name: str, options: dict[str, Any], default: str) -> Any:
    return parsed(name, lambda value: options[value.lower()], "one of " + ", ".join(options), default)


def flag(name: str) -> bool:
    return choice(name, {"true": True, "false": False, "1": True, "0": False}, "false")


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def url(name: str, schemes: tuple[str, ...] = ("https", "http"), default: str = "") -> str:
    def parse(value: str) -> str:
        parts = urlsplit(value)
        if value and (parts.scheme not in schemes or not (parts.hostname or parts.path) or parts.port == 0):
            raise ValueError
        return value.rstrip("/") if parts.scheme.startswith("http") else value

    return parsed(name, parse, "a URL that starts with " + " or ".join(f"{scheme}://" for scheme in schemes), default)


def urls(name: str) -> list[str]:
    def parse(_: str) -> list[str]:
        found = [urlsplit(word) for word in words(name)]
        if any(parts.scheme not in ("https", "http") or not parts.hostname or parts.port == 0 for parts in found):
            raise ValueError
        return list(dict.fromkeys(parts.geturl().rstrip("/") for parts in found))

    return parsed(name, parse, "a comma-separated list of URLs that start with https:// or http://")


def networks(name: str, default: str = "", named: dict[str, str] | None = None) -> list[Network]:
    def parse(_: str) -> list[Network]:
        ranges = [cidr for word in words(name, default) for cidr in (named or {}).get(word.lower(), word).split()]
        return [ip_network(cidr, strict=False) for cidr in ranges]

    return parsed(name, parse, "a comma-separated list of CIDR ranges, such as 10.0.0.0/8")


def together(*names: str) -> bool:
    """Whether a group of variables that only work as a set is configured."""
    missing = [name for name in names if not text(name)]
    if missing and len(missing) < len(names):
        raise ImproperlyConfigured(f"{missing[0]} must be set too: {', '.join(names)} only work together.")
    return not missing
