import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.utils._os import safe_join

from media.storage import spool


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def _path(self, name: str) -> Path:
        return Path(safe_join(self.root, name))

    def put(self, name: str, path: Path, content_type: str, content_hash: str = "") -> None:
        target = self._path(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        # A row is about to promise these bytes, so they must survive a power cut as it does.
        _flush(path)
        path.replace(target)
        _flush(target.parent)

    def read(self, name: str, start: int, length: int) -> Generator[bytes, None, None]:
        file = self._path(name).open("rb")
        file.seek(start)
        return spool.chunks(file, length)

    @contextmanager
    def local(self, name: str) -> Iterator[Path]:
        yield self._path(name).resolve(strict=True)

    def size(self, name: str) -> int:
        return self._path(name).stat().st_size

    def delete(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def walk(self, folder: str) -> Iterator[str]:
        top = self._path(folder)
        for path in top.rglob("*"):
            # A link could lead out of the site's folder.
            if path.is_file() and not path.is_symlink():
                yield path.relative_to(top).as_posix()
