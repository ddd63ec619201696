"""Files on their way to or from storage. They are kept beside the uploads, since /tmp is often held in memory."""

import errno
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from caching.ids import new_id
from caching.problems import Unavailable

CHUNK_BYTES = 128 << 10


def _folder() -> Path:
    return settings.UPLOAD_DIR / "_incoming"


@contextmanager
def scratch_file() -> Iterator[Path]:
    _folder().mkdir(parents=True, exist_ok=True)
    path = _folder() / new_id()
    try:
        yield path
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable("The server's disk is full.") from error
        raise
    finally:
        path.unlink(missing_ok=True)


def discard_abandoned(seconds: float) -> None:
    for path in _folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - seconds:
                path.unlink()


def chunks(stream: Any, length: int) -> Generator[bytes, None, None]:
    """Up to `length` bytes of an open stream, which is closed with the generator, even if nothing was read."""

    def read(left: int) -> Generator[bytes, None, None]:
        with closing(stream):
            yield b""
            while left and (chunk := stream.read(min(left, CHUNK_BYTES))):
                left -= len(chunk)
                yield chunk

    next(started := read(length))
    return started
