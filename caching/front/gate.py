"""The one round trip that every request makes: read the site's pointer, and count against a budget."""

import itertools
import os
import secrets
from typing import Any

from caching import limits, link, pointer
from caching.front.runtime import Runtime, pipeline
from caching.pointer import Pointer

# A site, a budget and its limit. Either name may be empty.
Ask = tuple[str, str, int]
# The pointer, or else our confirmed claim on it, or else nothing; and the seconds to wait if over budget.
Pass = tuple[Pointer | bytes | None, int]

# With the process id, as a WSGI host may fork after this is imported.
_CLAIMANT, _claims = pointer.CLAIM_PREFIX + secrets.token_hex(8).encode(), itertools.count()
_SCRIPT = (
    limits.SPEND_FUNCTION
    + f"""
local sites, reply = tonumber(ARGV[2]), {{}}
for i = 1, sites do
  local value = redis.call('GET', KEYS[i])
  if not value then
    value = ARGV[1]
    redis.call('SET', KEYS[i], value, 'PX', {int(pointer.LEASE_SECONDS * 1000)})
  end
  reply[i] = value
end
for i = sites + 1, #KEYS do reply[i] = {{spend(KEYS[i], ARGV[i - sites + 2])}} end
return reply
"""
).encode()


async def pass_through(runtime: Runtime, asks: list[Ask]) -> list[Pass]:
    """A batch job. Requests that share the trip are counted one by one, in order of arrival."""
    sites: dict[str, Pointer | bytes | None] = {site: None for site, _, _ in asks if site}
    amounts: dict[str, int] = {}
    for _, budget, _ in asks:
        if budget:
            amounts[budget] = amounts.get(budget, 0) + 1
    if not sites and not amounts:
        return [(None, 0)] * len(asks)
    claim = b"%s.%d.%d" % (_CLAIMANT, os.getpid(), next(_claims))
    keys = [*map(pointer.key, sites), *map(limits.key, amounts)]
    [reply] = await runtime.redis([("EVAL", _SCRIPT, len(keys), *keys, claim, len(sites), *amounts.values())])
    if reply is link.FAILED:
        reply = [None] * len(sites) + [limits.spend_locally(*spent) for spent in amounts.items()]
    replies = iter(reply)
    for site in sites:
        sites[site] = _understand(next(replies), claim)
    windows = dict(zip(amounts, replies, strict=True))

    passes: list[Pass] = []
    for site, budget, limit in asks:
        wait = 0
        if budget:
            total, left = windows[budget]
            amounts[budget] -= 1
            if total - amounts[budget] > limit:
                wait = limits.retry_after(left)
        passes.append((sites.get(site), wait))
    return passes


def _understand(raw: Any, claim: bytes) -> Pointer | bytes | None:
    if raw == claim:
        return claim
    return None if raw is None or raw.startswith(pointer.CLAIM_PREFIX) else pointer.decode(raw)


async def ask_database(runtime: Runtime, asks: list[tuple[str, bytes | None]]) -> list[Pointer]:
    """A batch job, for sites whose pointer Redis did not have. Fills in the claims, all confirmed before this read."""
    claims = {site: claim for site, claim in asks if claim}
    may_fill, stored = await runtime.look_up(_read, {site for site, _ in asks}, bool(claims))
    if may_fill:
        fills = [pointer.fill_command(site, claim, stored[site]) for site, claim in claims.items()]
        await runtime.batched(pipeline, fills)
    return [stored[site] for site, _ in asks]


def _read(sites: set[str], to_fill: bool) -> tuple[bool, dict[str, Pointer]]:
    return to_fill and pointer.may_fill(), pointer.read_stored(sites)
