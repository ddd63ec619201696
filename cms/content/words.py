"""Splits text into search terms here, not in the database, so that SQLite and PostgreSQL match the same things."""

import unicodedata
from base64 import b32encode
from functools import lru_cache
from hashlib import blake2s

import regex

_MAX_WORD_LENGTH = 40
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_RUN = regex.compile(rf"(?V1)([[{_UNSPACED}]&&[\p{{L}}\p{{M}}\p{{N}}]]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)")
_ASCII_WORDS = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))
# Accents, and the letters with a stroke or ligature that Unicode does not take apart.
_UNACCENT = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENT))


def terms(text: str, *, to_index: bool = False) -> list[str]:
    """Words, once each. Scripts without spaces give pairs of characters, and the index also gets the single ones."""
    if text.isascii():
        found = text.encode().translate(_ASCII_WORDS).decode().split()
    else:
        found = []
        for unspaced, word in _RUN.findall(_fold(text)):
            found += [word] if word else [unspaced[n : n + 2] for n in range(len(unspaced) - 1)]
            if to_index or len(unspaced) == 1:
                found += unspaced
    distinct = list(dict.fromkeys(found))
    if max(map(len, distinct), default=0) > _MAX_WORD_LENGTH:
        return list(dict.fromkeys(word[:_MAX_WORD_LENGTH] for word in distinct))
    return distinct


@lru_cache(4096)
def scope(collection_id: int, field: str, locale: str) -> str:
    """Put before each term, so that a search matches only the fields and the locale that the caller may read."""
    return b32encode(blake2s(f"{collection_id}.{field}.{locale}".encode(), digest_size=5).digest()).decode().lower()[:6]
