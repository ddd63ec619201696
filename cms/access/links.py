"""How an invitation or a reset link reaches its person: by mail, or else through whoever asked for it."""

import logging
from urllib.parse import urlencode

from django.conf import settings
from django.core.mail import send_mail

from caching.problems import Unavailable

logger = logging.getLogger(__name__)
INVITATION_PATH = "/admin/invitation/"
RESET_PATH = "/admin/reset/"


def can_mail(address: str) -> bool:
    return bool(settings.EMAIL_URL and address)


def url(path: str, token: str) -> str:
    # In the query string, which the server's log leaves out.
    return f"{settings.PUBLIC_URL}{path}?{urlencode({'token': token})}"


def mail(address: str, subject: str, body: str) -> None:
    try:
        send_mail(" ".join(subject.split()), body, None, [address])
    except OSError as error:
        # A mail server's answer may quote the message, link and all.
        logger.error("Mail could not be sent through EMAIL_URL: %s", type(error).__name__)
        raise Unavailable("The mail could not be sent. Check the address, and the server's EMAIL_URL.") from None
