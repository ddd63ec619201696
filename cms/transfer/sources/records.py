"""JSON and JSON Lines."""

import codecs
import io
import json
from collections.abc import Iterator
from decimal import Decimal
from types import SimpleNamespace
from typing import IO, Any

import ijson

from caching.problems import Invalid
from cms.transfer.faults import place, quoted
from cms.transfer.options import Options
from cms.transfer.sources.table import Record, decoding, encoding_of, text_lines

MAX_DEPTH = 64
# Where APIs put their rows.
_ENVELOPES = ("data", "items", "results", "records", "rows", "entries", "docs")
# How deep an event of the parser is, its kind and its value.
Event = tuple[int, str, Any]


def _record(number: int, value: Any) -> Record:
    if not isinstance(value, dict):
        raise Invalid('Must be an object, such as {"title": "Hello"}.', place(number))
    return number, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(built := dict(pairs)) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {quoted(key)} occurs twice")
            seen.add(key)
    return built


def _is_deeper(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(not levels or _is_deeper(each, levels - 1) for each in inner)


def of_lines(file: IO[bytes], options: Options) -> Iterator[Record]:
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object)
    for number, line in enumerate(text_lines(file, options), 1):
        try:
            # Files that were joined together have a byte-order mark at the start of each part.
            if line := line.strip().lstrip("\ufeff"):
                value = decoder.decode(line)
                if line.count("[") + line.count("{") > MAX_DEPTH and _is_deeper(value, MAX_DEPTH):
                    raise RecursionError
                yield _record(number, value)
        except RecursionError:
            raise Invalid(f"Is nested deeper than the limit of {MAX_DEPTH} levels.", place(number)) from None
        except (ValueError, ArithmeticError) as error:
            cause = f"{error.msg} at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
            advice = " If the file is a single JSON array, end its name in .json." if line[0] == "[" else ""
            raise Invalid(f"Is not one JSON object on one line: {cause}.{advice}", place(number)) from None


def _events(file: IO[bytes], options: Options) -> Iterator[Event]:
    file.seek(0)
    # Only `read`, or the parser would find the file's own `readinto` and go past the codec.
    depth, recoded = 0, SimpleNamespace(read=codecs.EncodedFile(file, "utf-8", encoding_of(options)).read)
    with decoding(options):
        for kind, value in ijson.basic_parse(recoded, multiple_values=True, allow_comments=True):
            if kind in ("end_map", "end_array"):
                depth -= 1
            yield depth, kind, value
            if kind in ("start_map", "start_array") and (depth := depth + 1) > MAX_DEPTH:
                raise Invalid(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.")


def _list_name(events: Iterator[Event], options: Options) -> str | None:
    """The key under which an outer object has the rows, or `None` if that object is a row itself."""
    keys, lists, previous = [], [], ""
    for depth, kind, value in events:
        if depth == 0:
            break
        if (depth, kind) == (1, "map_key"):
            keys.append(value)
        elif previous == "start_array" and (depth, kind) in ((2, "start_map"), (1, "end_array")):
            lists.append(keys[-1])
        previous = kind
    if options.sheet in lists:
        return options.sheet
    if not options.sheet and (not lists or next(events, None)):
        return None
    likely = lists if len(keys) == 1 else [name for name in lists if name.lower() in _ENVELOPES]
    if options.sheet or len(likely) != 1:
        raise Invalid(
            f"The file is one object, whose lists are: {', '.join(map(quoted, lists[:20])) or 'none'}. Set --sheet to"
            " the one with the rows. If the object is a single row, put [ and ] around it."
        )
    return likely[0]


def _value(kind: str, value: Any, events: Iterator[Event]) -> Any:
    if kind == "start_array":
        return list(_entries(events))
    if kind != "start_map":
        return value
    pairs = []
    for _, kind, key in events:
        if kind == "end_map":
            break
        _, kind, value = next(events)
        pairs.append((key, _value(kind, value, events)))
    return _object(pairs)


def _entries(events: Iterator[Event]) -> Iterator[Any]:
    for _, kind, value in events:
        if kind == "end_array":
            return
        yield _value(kind, value, events)


def _rows(file: IO[bytes], options: Options) -> Iterator[Any]:
    events = _events(file, options)
    name = _list_name(events, options) if next(events)[1] == "start_map" else None
    events = _events(file, options)
    for depth, kind, value in events:
        if name is None:
            yield from _entries(events) if kind == "start_array" else [_value(kind, value, events)]
        elif (depth, kind, value) == (1, "map_key", name) and next(events)[1] == "start_array":
            yield from _entries(events)


def of_document(file: IO[bytes], options: Options) -> Iterator[Record]:
    number = 0
    try:
        for number, value in enumerate(_rows(file, options), 1):
            yield _record(number, value)
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        if not file.seek(0, io.SEEK_END):
            raise Invalid("The file is empty.") from None
        cause, *context = (line.strip() for line in detail.splitlines())
        near = f" near {quoted(context[0])}" if context and context[0] else ""
        raise Invalid(f"Is not valid JSON{near}: {cause.rstrip('.')}.", place(number + 1)) from None
