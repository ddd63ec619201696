"""Fixed one-minute budgets, counted in Redis, or in this process when Redis does not answer."""

import math
import threading
from time import monotonic

from cachetools import TTLCache

from caching import installation, link
from caching.problems import RateLimited

WINDOW_SECONDS = 60

# Defines spend(), which gives the total so far and the milliseconds left in the window.
SPEND_FUNCTION = f"""
local function spend(key, amount)
  local total, left = redis.call('INCRBY', key, amount), redis.call('PTTL', key)
  if left < 0 then left = {WINDOW_SECONDS * 1000} redis.call('PEXPIRE', key, left) end
  return total, left
end
"""

_windows: TTLCache[str, list[float]] = TTLCache(50_000, WINDOW_SECONDS)
_lock = threading.Lock()


def key(budget: str) -> str:
    return f"{installation.namespace()}rl:{budget}"


def spend_locally(budget: str, amount: int) -> tuple[int, int]:
    with _lock:
        window = _windows.get(budget) or _windows.setdefault(budget, [0, monotonic() + WINDOW_SECONDS])
        window[0] += amount
        return int(window[0]), int((window[1] - monotonic()) * 1000)


def retry_after(milliseconds_left: int) -> int:
    return max(1, math.ceil(milliseconds_left / 1000))


def spend(budget: str, limit: int, amount: int = 1) -> None:
    """Counts against a budget, and raises `RateLimited` past `limit`. A limit of 0 is off."""
    if not limit:
        return
    [reply] = link.send([("EVAL", SPEND_FUNCTION + "return {spend(KEYS[1], ARGV[1])}", 1, key(budget), amount)])
    total, left = spend_locally(budget, amount) if reply is link.FAILED else reply
    if total > limit:
        raise RateLimited(retry_after(left))
