"""The process cache: bounded by bytes, and split so that URLs asked for once cannot push out those asked for again."""

import threading
from collections import OrderedDict

from django.conf import settings

from caching.front.entries import Entry

_TOMBSTONE_BYTES = 8 << 20
_PROVEN_SHARE = 0.75


class _Segment:
    def __init__(self) -> None:
        self.entries: OrderedDict[str, Entry] = OrderedDict()
        self.size = 0

    def add(self, key: str, entry: Entry) -> None:
        self.entries[key] = entry
        self.size += entry.size + len(key)

    def take(self, key: str) -> Entry | None:
        if entry := self.entries.pop(key, None):
            self.size -= entry.size + len(key)
        return entry

    def oldest(self) -> str:
        return next(iter(self.entries))


class ProcessCache:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._new = _Segment()
        self._proven = _Segment()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return self._new.size + self._proven.size

    def get(self, key: str) -> Entry | None:
        with self._lock:
            if entry := self._proven.entries.get(key):
                self._proven.entries.move_to_end(key)
            elif entry := self._new.take(key):
                self._proven.add(key, entry)
                self._make_room()
            return entry

    def is_proven(self, key: str) -> bool:
        return key in self._proven.entries

    def put(self, key: str, entry: Entry) -> None:
        with self._lock:
            segment = self._proven if self._proven.take(key) else self._new
            self._new.take(key)
            if entry.size < self.capacity * (1 - _PROVEN_SHARE):
                segment.add(key, entry)
                self._make_room()

    def _make_room(self) -> None:
        while self._proven.size > self.capacity * _PROVEN_SHARE:
            key = self._proven.oldest()
            self._new.add(key, self._proven.entries[key])
            self._proven.take(key)
        while self.size > self.capacity:
            self._new.take(self._new.oldest())

    def clear(self) -> None:
        with self._lock:
            self._new, self._proven = _Segment(), _Segment()


responses = ProcessCache(settings.PROCESS_CACHE_BYTES)
tombstones = ProcessCache(_TOMBSTONE_BYTES)
