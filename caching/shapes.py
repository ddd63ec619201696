"""The shapes of names in URLs and headers. A name of another shape exists nowhere, so it needs no look-up."""

import re

import regex

SITE_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
COLLECTION_NAME = re.compile(r"[a-z][a-z0-9_]{0,62}")
FIELD_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_]{0,62}")
LOCALE = re.compile(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}")
ID = re.compile(r"[0-9a-v]{20}")
TAG = re.compile(r"[a-z]+(:[a-z0-9_-]+){1,3}")
API_KEY = re.compile(r"lbk_[A-Za-z0-9_-]{43}")
MAX_SLUG_LENGTH = 200
_SLUG = regex.compile(r"[\p{L}\p{M}\p{N}]++(?:(?:[-_]++|/)[\p{L}\p{M}\p{N}]++)*+")

# The same for ASCII, several times quicker.
_ASCII_SLUG = re.compile(_SLUG.pattern.replace(r"\p{L}\p{M}\p{N}", "A-Za-z0-9"))


def is_slug(text: str) -> bool:
    return len(text) <= MAX_SLUG_LENGTH and (_ASCII_SLUG if text.isascii() else _SLUG).fullmatch(text) is not None
