"""Everything that would stop a release, found without writing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from caching.problems import Forbidden, Invalid, Problem, raise_together
from cms.actions.guards import errors_on
from cms.content import index
from cms.releases.members import Member


def _own_problems(member: Member) -> Iterator[Problem]:
    if member.binned:
        yield Invalid("It is in the bin. Restore it, or take it out of the release.")
        return
    try:
        if member.publishable:
            member.batch.require_publishable(member.stored, member.data)
        else:
            yield Forbidden("Your role may not publish it.")
            member.batch.require_complete(member.data)
    except Problem as problem:
        yield problem


def problems_of(members: Sequence[Member]) -> dict[str, list[Problem]]:
    """By item id, with paths that start at the item's fields."""
    found = {member.id: list(_own_problems(member)) for member in members}
    # A draft's unique values are reserved in the index. Those of an earlier revision may have been taken since.
    earlier = defaultdict(list)
    for member in members:
        if member.entry.data is not None:
            earlier[member.batch].append((member.id, member.data))
    for batch, versions in earlier.items():
        for duplicate in index.clashes(batch.schema, batch.collection, versions):
            found[duplicate.item_id].append(duplicate)
    return found


def shown(member: Member, errors: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The errors, less what they say of fields that the caller cannot read."""
    return errors_on(member.batch.reader.readable_fields(member.batch.collection), errors)


def errors_of(members: Sequence[Member]) -> dict[str, list[dict[str, Any]]]:
    found = problems_of(members)
    return {m.id: shown(m, [error for problem in found[m.id] for error in problem.errors]) for m in members}


def require_authority(members: Sequence[Member]) -> None:
    if not all(member.publishable for member in members):
        raise Forbidden("Your role may not publish everything in this release.")


def require_ready(members: Sequence[Member]) -> None:
    """Raises every problem at once, each under `{collection}.{id}`."""
    require_authority(members)
    found, problems = problems_of(members), []
    for member in members:
        for problem in found[member.id]:
            problem.errors = shown(member, problem.errors)
            problems.append(problem.under(member.path) if member.visible else Invalid("An entry is not ready."))
    raise_together(problems)
