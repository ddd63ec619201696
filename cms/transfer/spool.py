"""Working storage on disk, which keeps memory flat whatever the size of a file."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, Generic, Self, TypeVar

import orjson

from cms.content.rows import BATCH, BATCH_BYTES

T = TypeVar("T")


def batched(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Takes each value with its size in bytes. Large values make smaller batches."""
    batch, total = [], 0
    for value, size in sized:
        batch.append(value)
        if len(batch) == BATCH or (total := total + size) > BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Spool(Generic[T]):
    """Values written once and read back in batches. The file has no name, so only our own bytes are unpickled."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, value: T) -> None:
        held = pickle.dumps(value)
        self._file.write(len(held).to_bytes(4) + held)
        self.count += 1

    def batches(self) -> Iterator[list[T]]:
        self._file.seek(0)
        held = (self._file.read(int.from_bytes(self._file.read(4))) for _ in range(self.count))
        return batched((pickle.loads(each), len(each)) for each in held)


class _OnDisk:
    """A table in a temporary SQLite database."""

    definition: str

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(f"CREATE TABLE {self.definition}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()


class DiskList(_OnDisk):
    definition = "list (value)"

    def extend(self, values: Iterable[str]) -> None:
        self._database.executemany(
            "INSERT INTO list VALUES (?)", ((value.encode(errors="surrogatepass"),) for value in values)
        )

    def __getitem__(self, position: int) -> str:
        [(value,)] = self._database.execute("SELECT value FROM list WHERE rowid = ?", [position + 1])
        return value.decode(errors="surrogatepass")


class DiskMap(_OnDisk):
    """Text keys, each with any number of values."""

    definition = "map (key TEXT, value, PRIMARY KEY (key, value)) WITHOUT ROWID"

    def add(self, pairs: Iterable[tuple[str, Any]]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO map VALUES (?, ?)", pairs)

    def get(self, keys: Iterable[str]) -> dict[str, list[Any]]:
        """The lowest value comes first."""
        statement = "SELECT key, value FROM map WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key, value"
        found: dict[str, list[Any]] = {}
        for key, value in self._database.execute(statement, [orjson.dumps(list(keys)).decode()]):
            found.setdefault(key, []).append(value)
        return found
