"""One signed POST. It follows no redirect, takes no proxy from the environment, and touches no database."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import unquote

import standardwebhooks
from django.conf import settings
from django.utils import timezone
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry, Url, make_headers, parse_url

from cms.models import Delivery, Webhook
from cms.webhooks import addresses

_KEPT_RESPONSE_BYTES = 500
_tls = cache(ssl.create_default_context)


@dataclass
class Outcome:
    at: datetime = field(default_factory=timezone.now)
    milliseconds: int = 0
    status: int | None = None
    text: str = ""
    response: str = ""
    retry_after: float = 0

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def _headers(webhook: Webhook, url: Url, delivery: Delivery, now: datetime) -> dict[str, str]:
    signers = map(standardwebhooks.Webhook, webhook.valid_secrets)
    login = url.auth and unquote(url.auth if ":" in url.auth else f"{url.auth}:")
    return make_headers(user_agent="LumiBase", basic_auth=login, basic_auth_encoding="utf-8") | {
        "host": url.netloc or "",
        "content-type": "application/json",
        "webhook-id": delivery.event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signer.sign(delivery.event_id, now, delivery.body) for signer in signers),
    }


@contextmanager
def _cut_off_at(deadline: float, connected: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts over with each byte, so a receiver could drip its answer for ever."""

    def cut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    connected.settimeout(None)
    with connected.dup() as handle:
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


@contextmanager
def _posted(url: Url, body: bytes, headers: dict[str, str], deadline: float) -> Iterator[HTTPResponse]:
    host, secure = (url.host or "").strip("[]"), url.scheme == "https"
    port = url.port or (443 if secure else 80)
    with (
        addresses.connect(host, port, settings.WEBHOOK_TIMEOUT) as connected,
        _cut_off_at(deadline, connected),
        closing(HTTPConnection(host, port)) as connection,
    ):
        connection.sock = _tls().wrap_socket(connected, server_hostname=host) if secure else connected
        connection.request("POST", url.request_uri, body, headers)
        with connection.getresponse() as response:
            yield response


def _note_answer(outcome: Outcome, response: HTTPResponse) -> None:
    outcome.status = response.status
    outcome.text = f"The receiver answered {response.status}."
    if 300 <= response.status < 400:
        outcome.text += " Redirects are not followed: give the final URL."
    if not outcome.succeeded:
        with suppress(InvalidHeader, ValueError):
            outcome.retry_after = Retry().parse_retry_after(response.getheader("retry-after", "0"))
        with suppress(OSError, HTTPException):
            outcome.response = response.read(_KEPT_RESPONSE_BYTES).decode(errors="replace").replace("\0", "")


def _explained(error: Exception) -> str:
    """Never quotes the URL, which may be a secret."""
    if isinstance(error, addresses.Refused):
        return str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The receiver's certificate was refused: {error.verify_message}"
    if isinstance(error, OSError):
        return f"The receiver could not be reached: {error.strerror or error}."
    return "The receiver did not answer in HTTP." if isinstance(error, HTTPException) else "The URL cannot be used."


def send(webhook: Webhook, delivery: Delivery) -> Outcome:
    outcome, started = Outcome(), time.monotonic()
    deadline = started + settings.WEBHOOK_TIMEOUT
    try:
        url = parse_url(webhook.url)
        with _posted(url, delivery.body.encode(), _headers(webhook, url, delivery, outcome.at), deadline) as response:
            _note_answer(outcome, response)
    except (OSError, HTTPException, ValueError) as error:
        late = time.monotonic() >= deadline
        outcome.text = f"No answer came within {settings.WEBHOOK_TIMEOUT} s." if late else _explained(error)[:300]
    outcome.milliseconds = round((time.monotonic() - started) * 1000)
    return outcome
