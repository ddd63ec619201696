"""The names that callers give their files."""

import unicodedata

from caching.problems import Invalid

MAX_KEY_BYTES = 500
# Control characters, halves of surrogate pairs, and line and paragraph separators.
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}


def checked(given: str) -> str:
    """The key in NFC. It names no file of ours, but it does in dumps and in the folders of those who download it."""
    key = unicodedata.normalize("NFC", given)
    if len(key.encode(errors="replace")) > MAX_KEY_BYTES:
        raise Invalid(f"Is longer than the limit of {MAX_KEY_BYTES} bytes.", "key")
    if "\\" in key or any(unicodedata.category(character) in _UNPRINTABLE for character in key):
        raise Invalid("Cannot hold backslashes or control characters.", "key")
    if any(part.strip() in ("", ".", "..") for part in key.split("/")):
        raise Invalid("Must be a path such as photos/team.jpg, with no empty, . or .. part.", "key")
    return key
