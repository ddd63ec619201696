from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import IntegrityError, OperationalError
from django.http import UnreadablePostError
from rest_framework import exceptions
from rest_framework.response import Response

from caching import sql
from caching.problems import Conflict, Invalid, MethodNotAllowed, Problem, TooLarge, Unavailable, Unconfirmed

_DEADLOCK = "40P01"


def as_problem(error: BaseException) -> Problem | None:
    """What to tell a user about an exception, or `None` for one that is our own fault."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, IntegrityError) or getattr(error.__cause__, "sqlstate", None) == _DEADLOCK:
        return Conflict("Another change got in the way, and nothing was saved. Try again.")
    if isinstance(error, OperationalError) and "locked" in str(error):
        return Unavailable("A long write, such as an import, is under way. Try again shortly.")
    if isinstance(error, sql.UNREACHABLE):
        return Unavailable()
    if isinstance(error, ConnectionResetError | UnreadablePostError):
        return Invalid("The body was cut off.")
    if isinstance(error, RequestDataTooBig):
        return TooLarge("The body is too large.")
    if isinstance(error, TooManyFieldsSent):
        return Invalid("The request has too many parameters.")
    return MethodNotAllowed(str(error.detail)) if isinstance(error, exceptions.MethodNotAllowed) else None


@contextmanager
def as_problems() -> Iterator[None]:
    """Raises what `as_problem` makes of an exception in its place."""
    try:
        yield
    except Exception as error:
        if (problem := as_problem(error)) and problem is not error:
            raise problem from error
        raise


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    problem = as_problem(error)
    if isinstance(problem, Unconfirmed):
        problem.errors[0]["message"] += " To confirm, repeat the request with ?confirm=true."
    return Response(problem.body(), problem.status, headers=problem.headers) if problem else None
