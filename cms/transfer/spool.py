"""Working storage on disk, which keeps memory flat whatever the size of a file."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, Generic, Self, TypeVar

import orjson

T = TypeVar("T")
BATCH_ROWS = 1000
BATCH_BYTES = 4 << 20


def chunks(values: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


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
        batch, size = [], 0
        for left in reversed(range(self.count)):
            held = self._file.read(int.from_bytes(self._file.read(4)))
            batch.append(pickle.loads(held))
            if not left or len(batch) == BATCH_ROWS or (size := size + len(held)) > BATCH_BYTES:
                yield batch
                batch, size = [], 0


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
