import re

from django.http import HttpRequest

from caching.problems import Problem

_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class Unsatisfiable(Problem):
    status = 416
    code = "RANGE_NOT_SATISFIABLE"


def asked_in(request: HttpRequest, size: int, etag: str | None) -> range | None:
    """`None` means the whole file, which is also the answer to several ranges or a malformed one.

    A download is resumed only if its `If-Range` is `etag`.
    """
    found = _RANGE.fullmatch(request.headers.get("Range", ""))
    if not found or not any(found.groups()) or request.headers.get("If-Range", etag) != etag:
        return None
    first, last = found.groups()
    if first and last and int(last) < int(first):
        return None
    part = range(size)[int(first) : int(last) + 1 if last else None] if first else range(max(0, size - int(last)), size)
    if not part:
        raise Unsatisfiable(f"The file has {size:,} bytes.", headers={"Content-Range": f"bytes */{size}"})
    return part
