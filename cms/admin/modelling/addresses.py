"""Delivery URLs, for people to copy."""

from django.conf import settings


def delivery_url(kind: str, site: str, *steps: str) -> str:
    return "/".join([f"{settings.PUBLIC_URL}/api/v1/deliver", kind, site, *steps])
