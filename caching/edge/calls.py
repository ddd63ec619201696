"""What the back ends share: how a call is made, how it fails, and what a purge reports."""

from dataclasses import dataclass
from typing import Any, Protocol

import requests


class Failure(Exception):
    """The work is kept and tried again. The message is shown to operators, and never holds a secret."""

    def __init__(self, message: str, *, retry_after: float = 0, rate_limited: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited


class Refusal(Failure):
    """The service understood the call, and will not carry out this kind."""


@dataclass(frozen=True)
class Purged:
    detail: str
    best_effort: bool = False


class Purger(Protocol):
    @property
    def rest_seconds(self) -> float:
        """How long to rest after the calls made so far."""

    def purge(self, tags: set[str], urls: set[str], *, frugal: bool) -> Purged:
        """Evicts at least what is named, or raises `Failure`. `frugal` asks for as few calls as will do."""


def send(session: requests.Session, method: str, url: str, *, timeout: float, **options: Any) -> requests.Response:
    try:
        return session.request(method, url, timeout=timeout, allow_redirects=False, **options)
    except requests.Timeout:
        raise Failure(f"No answer within {timeout:g} s.") from None
    except requests.RequestException as error:
        raise Failure(f"Cannot connect ({type(error).__name__}).") from None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
