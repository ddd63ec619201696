"""Limits on guessing passwords and on asking for reset mail, shared by every process."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from caching import sql
from caching.problems import RateLimited
from cms.models import Attempts

WINDOW = timedelta(minutes=15)


class Budget(NamedTuple):
    name: tuple[str, ...]
    limit: int

    @property
    def key(self) -> str:
        # Keyed, because people type their password into the name field.
        return salted_hmac("lumibase.throttle", repr(self.name), algorithm="sha256").hexdigest()


def for_signing_in(account: str, address: str, *, known: bool) -> list[Budget]:
    """Browsers that have signed in to the account before have a budget of their own, which no stranger can spend."""
    if known:
        return [Budget(("known", account), 10)]
    return [Budget(("address", address), 50), Budget(("both", account, address), 5), Budget(("account", account), 50)]


def spend(budgets: Sequence[Budget]) -> None:
    """Counts before the attempt, so that parallel ones cannot overshoot. A refusal never lengthens a window."""
    now = timezone.now()
    Attempts.objects.filter(ends_at__lte=now).delete()
    for budget in budgets:
        [(count,)] = sql.run(
            "INSERT INTO cms_attempts (budget, count, ends_at) VALUES ($1, 1, $2)"
            " ON CONFLICT (budget) DO UPDATE SET count = cms_attempts.count + 1 RETURNING count",
            [budget.key, now + WINDOW],
        )
        if count > budget.limit:
            ends_at = Attempts.objects.filter(pk=budget.key).values_list("ends_at", flat=True).first() or now
            raise RateLimited(int((ends_at - now).total_seconds()) + 1)


def refund(budgets: Sequence[Budget]) -> None:
    Attempts.objects.filter(pk__in=[budget.key for budget in budgets], count__gt=0).update(count=F("count") - 1)
