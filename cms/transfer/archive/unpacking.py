"""Reads an archive without trusting it. No name in it ever becomes a path on disk."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache, partial
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import orjson
from django.db import models
from rest_framework import serializers

from caching.ids import ByteOrderedField
from caching.problems import Invalid, Problem, TooLarge
from cms.actions.roles import RoleDefinition
from cms.schema import scalars
from cms.transfer.archive import layout
from cms.transfer.archive.layout import Part
from cms.transfer.schema_file import require_format
from cms.transfer.spool import batched
from cms.validation import Strict, validated

# An entry's line holds up to three versions of its data.
MAX_LINE_BYTES = 32 << 20
MAX_PACKING_RATIO = 800
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
# A line's number and its checked values.
Line = tuple[int, dict[str, Any]]


class _Manifest(Strict):
    ignored = ("format", "version", "site", "createdAt")
    settings = serializers.DictField()
    schema = serializers.DictField()
    roles = serializers.ListField(child=RoleDefinition(), max_length=2000)
    people = serializers.DictField(child=serializers.CharField(max_length=150))
    counts = serializers.DictField(child=serializers.IntegerField(min_value=0))


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        for error in problem.errors:
            error["path"] = ", ".join(filter(None, [where, error.get("path")]))
        raise
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise Invalid(f"The archive is damaged, or is not one that the dump command wrote ({error}).", where) from None


def _parsed(text: bytes) -> Any:
    if len(text) > MAX_LINE_BYTES:
        raise TooLarge(f"Is longer than the limit of {MAX_LINE_BYTES >> 20} MiB.")
    if b"\\u0000" in text and _NUL.search(text):
        raise Invalid("Must not contain the NUL character.")
    try:
        value = orjson.loads(text)
        # Writing has the lower limit on nesting.
        orjson.dumps(value)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError) as error:
        raise Invalid(f"Is not valid JSON: {error}.") from None
    return value


def _checked(test: Callable[[Any], bool], message: str) -> Callable[[Any], Any]:
    def clean(value: Any) -> Any:
        if not test(value):
            raise Invalid(message)
        return value

    return clean


@lru_cache(64)
def _moment(text: str | None) -> datetime:
    """The times of a line, and those of its neighbours, are often the same."""
    return datetime.fromisoformat(scalars.moment(text))


def _cleaner(column: Any) -> Callable[[Any], Any]:
    if column.choices:
        choices = [choice for choice, _ in column.choices]
        return _checked(choices.__contains__, f"Must be one of {', '.join(choices)}.")
    if isinstance(column, ByteOrderedField | models.ForeignKey):
        return scalars.identifier
    if isinstance(column, models.DateTimeField):
        return lambda value: _moment(value if type(value) is str else None)
    if isinstance(column, models.JSONField):
        if column.default is list:
            return _checked(
                lambda value: type(value) is list and all(type(each) is dict for each in value),
                "Must be a list of objects.",
            )
        return _checked(lambda value: type(value) is dict, "Must be an object.")
    if isinstance(column, models.IntegerField):
        return _checked(lambda value: type(value) is int and 0 <= value < 2**30, "Must be a whole number.")
    if isinstance(column, models.FloatField):
        return _checked(lambda value: type(value) in (int, float) and 0 <= value <= 1, "Must be a number from 0 to 1.")
    if isinstance(column, models.BooleanField):
        return scalars.boolean
    return partial(scalars.text, limit=column.max_length or scalars.MAX_TEXT_LENGTH)


def _rules(part: Part) -> dict[str, tuple[Callable[[Any], Any], bool]]:
    """How each key is checked, which follows from its column, and whether it may be null."""
    rules = {}
    for key, path in part.keys.items():
        own, _, related = path.partition("__")
        column: Any = part.model._meta.get_field(own)
        rules[key] = _cleaner(column.related_model._meta.get_field(related) if related else column), column.null
    return rules


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        with located(""):
            self._zip = ZipFile(file)
        with located(layout.MANIFEST), self.open(layout.MANIFEST) as member:
            document = _parsed(member.read(MAX_LINE_BYTES + 1))
            require_format(document, layout.FORMAT, layout.VERSION)
            self.manifest = validated(_Manifest, document)

    def open(self, name: str) -> IO[bytes]:
        """Reading it to the end checks its CRC."""
        try:
            member = self._zip.getinfo(name)
        except KeyError:
            raise BadZipFile(f"it has no {name}") from None
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.header_offset < 0:
            raise BadZipFile(f"{name} is encrypted or packed in an unknown way")
        if member.file_size > max(member.compress_size * MAX_PACKING_RATIO, MAX_LINE_BYTES):
            raise TooLarge(f"Unpacks to more than {MAX_PACKING_RATIO} times its size.")
        return self._zip.open(member)

    def _texts(self, part: Part) -> Iterator[bytes]:
        count = 0
        with located(part.file), self.open(part.file) as member:
            while text := member.readline(MAX_LINE_BYTES + 1):
                count += 1
                yield text
            if count != (expected := self.manifest["counts"].get(part.name)):
                raise Invalid(f"Has {count:,} lines, and {layout.MANIFEST} says {expected}.")

    def _lines(self, part: Part) -> Iterator[tuple[Line, int]]:
        rules = _rules(part)
        for number, text in enumerate(self._texts(part), 1):
            try:
                yield (number, _line(text, rules)), len(text)
            except Problem:
                with located(f"{part.file}, line {number}"):
                    raise

    def batches(self, part: Part) -> Iterator[list[Line]]:
        return batched(self._lines(part))


def _line(text: bytes, rules: dict[str, tuple[Callable[[Any], Any], bool]]) -> dict[str, Any]:
    line = _parsed(text)
    if type(line) is not dict or line.keys() != rules.keys():
        raise Invalid(f"Must be an object with the keys {', '.join(rules)}.")
    for key, (clean, may_be_null) in rules.items():
        if line[key] is not None or not may_be_null:
            try:
                line[key] = clean(line[key])
            except Problem as problem:
                raise problem.under(key) from None
    return line
