"""Refusals that reach a user. Every entry point shows the same codes, messages and paths."""

from typing import Any

# Checking stops at this many, so that a body full of mistakes is refused quickly.
MAX_ERRORS = 200


class Problem(Exception):
    status = 400
    code = "VALIDATION"

    def __init__(self, message: str, path: str = "", *, code: str = "", headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.errors = [{"code": code or self.code, "message": message, **({"path": path} if path else {})}]
        self.headers = headers or {}

    def __str__(self) -> str:
        return " ".join(f"{e['path']}: {e['message']}" if "path" in e else e["message"] for e in self.errors)

    def under(self, prefix: str) -> "Problem":
        """Moves every path below `prefix`."""
        for error in self.errors:
            error["path"] = ".".join(filter(None, [prefix, error.get("path")]))
        return self

    def body(self) -> dict[str, Any]:
        return {"errors": self.errors}


def merged(problems: list[Problem]) -> Problem:
    """The first problem, carrying the errors of all."""
    problems[0].errors = [error for problem in problems for error in problem.errors]
    return problems[0]


def raise_together(problems: list[Problem]) -> None:
    if problems:
        raise merged(problems)


class Invalid(Problem):
    pass


class Unauthenticated(Problem):
    status = 401
    code = "UNAUTHENTICATED"


class Forbidden(Problem):
    status = 403
    code = "FORBIDDEN"


class NotFound(Problem):
    status = 404
    code = "NOT_FOUND"

    def __init__(self, message: str = "Not found.", path: str = "") -> None:
        super().__init__(message, path)


class MethodNotAllowed(Problem):
    status = 405
    code = "METHOD_NOT_ALLOWED"


class Conflict(Problem):
    status = 409
    code = "CONFLICT"


class Unconfirmed(Conflict):
    """A write that goes ahead once it is confirmed. Each entry point has its own way to do that."""


class PreconditionFailed(Problem):
    status = 412
    code = "PRECONDITION_FAILED"


class TooLarge(Problem):
    status = 413
    code = "TOO_LARGE"


class RateLimited(Problem):
    status = 429
    code = "RATE_LIMITED"

    def __init__(self, retry_after: int) -> None:
        super().__init__(f"Too many requests. Try again in {retry_after} s.", headers={"Retry-After": str(retry_after)})


class ServerError(Problem):
    status = 500
    code = "INTERNAL"

    def __init__(self, request_id: str | None) -> None:
        super().__init__(f"Something went wrong on the server. Its log has the details, under request {request_id}.")


class Unavailable(Problem):
    status = 503
    code = "UNAVAILABLE"

    def __init__(self, message: str = "The database cannot be reached. Try again shortly.") -> None:
        super().__init__(message, headers={"Retry-After": "1"})


class Overloaded(Unavailable):
    def __init__(self) -> None:
        super().__init__("The server is overloaded. Try again shortly.")
