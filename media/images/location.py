"""Erases where a photo was taken. Every byte keeps its place, so no pixel is encoded again and no offset breaks."""

import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

Edit = tuple[int, bytes]

# EXIF is a TIFF structure in every container, and a JPEG may hold several images, each with its own.
_TIFF_HEADERS = {b"II*\0": "<", b"MM\0*": ">"}
_MAX_HEADERS = 200
_MAX_ENTRIES = 1000
_GPS_POINTER = 0x8825
_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_MAX_VALUE_BYTES = 4096
# An XMP property such as exif:GPSLatitude or drone-dji:GpsLongitude, as an attribute or as an element.
_XMP_VALUE = re.compile(
    rb""":(?:G[Pp][Ss]\w{1,30}|Latitude|Longt?itude)(?:\s?=\s?(?:"([^"<]{1,200})"|'([^'<]{1,200})')|>([^<]{1,200})</)"""
)
_PNG = b"\x89PNG\r\n\x1a\n"
# Text chunks that hold EXIF or XMP in a packed form, which cannot be edited in place.
_PNG_PACKED = re.compile(
    rb"(?:tEXt|zTXt|iTXt)(?:Raw profile type (?:exif|APP1|xmp)|exif:GPS)|zTXtXML:com|iTXtXML:com\.adobe\.xmp\0\x01"
)


def _entries(data: mmap.mmap, order: str, directory: int) -> list[tuple[int, int, int, int]]:
    """Each is a tag, a type, a count, and a value or its offset."""
    [count] = struct.unpack_from(f"{order}H", data, directory)
    size = 12 * count if count <= _MAX_ENTRIES else 0
    return list(struct.iter_unpack(f"{order}HHII", data[directory + 2 : directory + 2 + size]))


def _gps_directory(data: mmap.mmap, order: str, base: int) -> Iterator[Edit]:
    [first] = struct.unpack_from(f"{order}I", data, base + 4)
    for tag, kind, count, offset in _entries(data, order, base + first):
        if tag == _GPS_POINTER and kind in (4, 13) and count == 1 and offset >= 8:
            entries = _entries(data, order, base + offset)
            # A version alone tells nothing.
            if not any(entry[0] for entry in entries):
                continue
            for _, value_kind, values, at in entries:
                if at >= 8 and 4 < (size := _TYPE_BYTES.get(value_kind, 0) * values) <= _MAX_VALUE_BYTES:
                    yield base + at, bytes(size)
            yield base + offset, bytes(2 + 12 * len(entries))
            return


def _occurrences(data: mmap.mmap, wanted: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(wanted, at + 1)) >= 0:
        yield at


def _exif_edits(data: mmap.mmap) -> Iterator[Edit]:
    for header, order in _TIFF_HEADERS.items():
        for base in islice(_occurrences(data, header), _MAX_HEADERS):
            # The same four bytes turn up by chance among the pixels.
            with suppress(struct.error):
                yield from _gps_directory(data, order, base)


def _xmp_edits(data: mmap.mmap) -> Iterator[Edit]:
    for found in _XMP_VALUE.finditer(data):
        start, end = found.span(found.lastindex or 0)
        yield start, b" " * (end - start)


def _mend_png(data: mmap.mmap) -> None:
    """Blanks packed metadata, and renews the checksums of edited chunks."""
    at = len(_PNG)
    while at + 12 <= len(data) and (end := at + 8 + int.from_bytes(data[at : at + 4])) + 4 <= len(data):
        kind = data[at + 4 : at + 8]
        if _PNG_PACKED.match(data[at + 4 : min(end, at + 48)]):
            data[at + 4 : end] = b"skIp".ljust(end - at - 4, b"\0")
        if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            data[end : end + 4] = zlib.crc32(data[at + 4 : end]).to_bytes(4)
        at = end + 4


def erase(path: Path) -> bool:
    """Says whether the file may have changed."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        changed = False
        for edits in (_exif_edits, _xmp_edits):
            for at, blank in edits(data):
                if at + len(blank) <= len(data):
                    data[at : at + len(blank)], changed = blank, True
        if data[: len(_PNG)] == _PNG:
            _mend_png(data)
            return True
        return changed
