"""The shared cache in Redis, and the lock that lets one process at a time render a URL."""

from functools import cache
from hashlib import sha256
from typing import Any

from django.conf import settings

from caching import installation, link, tombstones
from caching.front.entries import STAMP_BYTES, Entry
from caching.front.runtime import Runtime, pipeline
from caching.origin import origin

LIFETIME_SECONDS = 900
# A filler that dies holds up the others for this long.
LOCK_MILLISECONDS = 1000

# Gives the first stored entry that the caller has not already rejected, with its index; else 1 if it got the lock.
_FETCH = f"""
for i = 2, #KEYS do
  local stamp = redis.call('GETRANGE', KEYS[i], 0, {STAMP_BYTES - 1})
  if stamp ~= '' and not string.find(ARGV[1], stamp, 1, true) then return {{i - 2, redis.call('GET', KEYS[i])}} end
end
return redis.call('SET', KEYS[1], 1, 'NX', 'PX', {LOCK_MILLISECONDS}) and 1 or 0
""".encode()

# URLs seen for the first time share a budget of bytes for each lifetime. Past it they stay only for their waiters.
_STORE = f"""
redis.call('DEL', KEYS[1])
local lifetime = ARGV[2]
if ARGV[3] ~= '0' then
  if redis.call('INCRBY', KEYS[3], #ARGV[1] + 200) > tonumber(ARGV[3]) then lifetime = 200 end
  if redis.call('PTTL', KEYS[3]) < 0 then redis.call('EXPIRE', KEYS[3], {LIFETIME_SECONDS}) end
end
redis.call('SET', KEYS[2], ARGV[1], 'PX', lifetime)
""".encode()


@cache
def _prefix() -> str:
    return f"{installation.namespace()}res:{origin().fingerprint()}:"


class Slot:
    """One URL's place in Redis, for one kind of caller."""

    def __init__(self, runtime: Runtime, key: str, tombstone_names: tuple[str, ...]) -> None:
        self.runtime = runtime
        self.entry_key = _prefix() + sha256(key.encode()).hexdigest()[:32]
        self.lock_key = self.entry_key + ":lock"
        self.tombstone_names = tombstone_names

    async def fetch(self, rejected: bytes) -> tuple[str, Entry] | bool | None:
        """An entry with its tombstone name, if it is one; else whether we may render; `None` without Redis."""
        keys = [self.lock_key, self.entry_key, *map(tombstones.key, self.tombstone_names)]
        reply = await self.runtime.batched(pipeline, [("EVAL", _FETCH, len(keys), *keys, rejected)])
        if reply is link.FAILED:
            return None
        if isinstance(reply, int):
            return bool(reply)
        return ("", *self.tombstone_names)[reply[0]], Entry.decode(reply[1])

    async def store(self, entry: Entry, *, proven: bool) -> None:
        budget = 0 if proven else settings.SHARED_CACHE_BYTES // 2
        keys = (self.lock_key, self.entry_key, f"{installation.namespace()}first-sight")
        await self._send(("EVAL", _STORE, 3, *keys, entry.encode(), LIFETIME_SECONDS * 1000, budget))

    async def store_tombstone(self, name: str, entry: Entry, lifetime: float) -> None:
        await self._send(
            ("SET", tombstones.key(name), entry.encode(), "PX", int(lifetime * 1000)),
            ("DEL", self.lock_key, self.entry_key),
            *tombstones.count_commands(name, entry.aged_at),
        )

    async def release(self) -> None:
        await self._send(("DEL", self.lock_key))

    async def _send(self, *commands: Any) -> None:
        await self.runtime.batched(pipeline, list(commands))
