"""Takes a file in: spools, checks, fingerprints and stores it, all before any row points at it."""

import hashlib
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.http import UnreadablePostError

from caching.ids import new_id
from caching.problems import Invalid, TooLarge
from media import cleanup
from media.images import facts, location
from media.images.facts import Facts
from media.storage import OWN, spool, store

UNKNOWN_TYPE = "application/octet-stream"
_CUT_OFF = "The body was cut off."
_CONTENT_TYPE = re.compile(r"[a-z0-9][a-z0-9!#$&^_.+-]{0,29}/[a-z0-9][a-z0-9!#$&^_.+-]{0,95}")
# What HTTP clients send when they have not been told the type.
_DEFAULT_TYPES = {UNKNOWN_TYPE, "application/x-www-form-urlencoded"}
# Python's own table, so that the result does not depend on the machine.
_BY_SUFFIX = mimetypes.MimeTypes().types_map[True] | {".webp": "image/webp", ".woff2": "font/woff2", ".vtt": "text/vtt"}


@dataclass(frozen=True)
class Received:
    file: str
    content_hash: str
    size: int
    facts: Facts

    def columns(self) -> dict[str, Any]:
        return {"file": self.file, "content_hash": self.content_hash, "size": self.size, **vars(self.facts)}


def require_size(size: int) -> None:
    if size > settings.MEDIA_MAX_BYTES:
        raise TooLarge(f"The file is larger than the limit of {settings.MEDIA_MAX_BYTES >> 20:,} MiB.")


def claimed_type(key: str, declared: str = "") -> str:
    declared = declared.partition(";")[0].strip().lower()
    if declared == "multipart/form-data":
        raise Invalid("Send the file's own bytes as the body, not a form.")
    usable = _CONTENT_TYPE.fullmatch(declared) and declared not in _DEFAULT_TYPES
    return _BY_SUFFIX.get(PurePosixPath(key).suffix.lower()) or (declared if usable else UNKNOWN_TYPE)


def _next_chunk(stream: Any) -> bytes:
    try:
        return stream.read(spool.CHUNK_BYTES)
    except (ConnectionResetError, UnreadablePostError):
        raise Invalid(_CUT_OFF) from None


def _spool(stream: Any, path: Path) -> tuple[Any, int]:
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:
        while chunk := _next_chunk(stream):
            require_size(size := size + len(chunk))
            digest.update(chunk)
            file.write(chunk)
    return digest, size


def receive(site: str, key: str, stream: Any, declared_type: str = "", declared_size: int | None = None) -> Received:
    """Call it outside any transaction. Unless an asset comes to hold the file, it is deleted in time."""
    claimed = claimed_type(key, declared_type)
    require_size(declared_size or 0)
    with spool.scratch_file() as path:
        digest, size = _spool(stream, path)
        if declared_size not in (None, size):
            raise Invalid(_CUT_OFF)
        if not size:
            raise Invalid("The file is empty.")
        found = facts.of(path, claimed)
        if not settings.MEDIA_KEEP_LOCATION and facts.may_be_photo(path, found.content_type) and location.erase(path):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        received = Received(f"{OWN}{site}/files/{new_id()}", digest.hexdigest()[:32], size, found)
        cleanup.leave_behind([received.file])
        store().put(received.file, path, found.content_type, received.content_hash)
    return received
