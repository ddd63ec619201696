"""Where files are kept: a folder, or an S3-compatible bucket.

LumiBase writes and deletes only below `OWN`, under names that hold no text from a caller. No site id begins with an
underscore, so `{site}/` is free for files that wait to be adopted.
"""

from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Protocol

from django.conf import settings

from media.storage.folder import Folder

OWN = "_lumibase/"


class Store(Protocol):
    """A missing file raises `FileNotFoundError`, and a store that does not answer `Unavailable`."""

    def put(self, name: str, path: Path, content_type: str, content_hash: str = "") -> None:
        """Stores all of the file or none. It may move it."""

    def read(self, name: str, start: int, length: int) -> Generator[bytes, None, None]:
        """Opens the file at once, and gives its bytes in chunks."""

    def local(self, name: str) -> AbstractContextManager[Path]:
        """The file on this machine's disk, to be read only."""

    def size(self, name: str) -> int: ...

    def delete(self, name: str) -> None: ...

    def walk(self, folder: str) -> Iterator[str]:
        """The names of all files below a folder, relative to it."""


@cache
def store() -> Store:
    if not settings.MEDIA_BUCKET:
        return Folder(settings.UPLOAD_DIR)
    # Imported here, since boto3 is large.
    from media.storage.bucket import Bucket

    return Bucket(settings.MEDIA_BUCKET)
