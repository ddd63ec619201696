"""Calls Cloudflare's API, and tells a refusal from trouble that will pass."""

from typing import Any

import requests
from django.conf import settings

from caching.edge.calls import Failure, Refusal, send

_TIMEOUT = 10
_RATE_LIMITED_CODE = 1134
_LONGEST_RETRY_AFTER = 3600


class Api:
    def __init__(self, token: str) -> None:
        self.token = token
        self.calls = 0
        self.session = requests.Session()

    def call(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        """Gives the envelope's `result`."""
        self.calls += 1
        url = settings.CF_API_BASE_URL + path
        response = send(self.session, method, url, timeout=_TIMEOUT, json=body, auth=self._authorize)
        envelope = _envelope(response)
        if response.status_code < 300 and envelope.get("success") is True:
            return envelope.get("result") or {}
        raise self._failure(response, envelope.get("errors") or [])

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _failure(self, response: requests.Response, errors: list[dict[str, Any]]) -> Failure:
        status = response.status_code
        reasons = "; ".join(f"{error.get('message')}, code {error.get('code')}" for error in errors)
        reasons = reasons.replace(self.token, "…")[:300]
        message = f"Cloudflare answered {status}{f' ({reasons})' if reasons else ''}."
        asked = response.headers.get("Retry-After", "")
        retry_after = min(int(asked), _LONGEST_RETRY_AFTER) if asked.isdecimal() else 0
        if status == 429 or any(error.get("code") == _RATE_LIMITED_CODE for error in errors):
            return Failure(message, retry_after=retry_after, rate_limited=True)
        # Valid tokens get a 401 now and then.
        if 400 <= status < 500 and status != 401:
            return Refusal(message)
        return Failure(message, retry_after=retry_after)


def _envelope(response: requests.Response) -> dict[str, Any]:
    try:
        envelope = response.json()
    except ValueError:
        return {}
    return envelope if isinstance(envelope, dict) else {}
