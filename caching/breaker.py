import logging
from time import monotonic

logger = logging.getLogger(__name__)


class Breaker:
    """Skips a failing service, and lets one caller through now and then to see whether it is back."""

    def __init__(self, service: str, pause: float) -> None:
        self.service = service
        self.pause = pause
        self.retry_at = 0.0

    def allows(self) -> bool:
        if not self.retry_at:
            return True
        if monotonic() < self.retry_at:
            return False
        self.retry_at = monotonic() + self.pause
        return True

    def failed(self, error: BaseException) -> None:
        if not self.retry_at:
            logger.warning("%s is not answering (%s).", self.service, type(error).__name__)
        self.retry_at = monotonic() + self.pause

    def succeeded(self) -> None:
        if self.retry_at:
            logger.info("%s is answering again.", self.service)
            self.retry_at = 0.0
