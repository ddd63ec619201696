"""From the names of columns to the names of fields."""

import re
import unicodedata
from collections.abc import Collection

from cms.schema.fields import SYSTEM_FIELDS

# The two columns by which a file is known for one of our own exports.
ID, STATUS = "id", "_status"
_LOCALE_SUFFIX = re.compile(r"(.+?) ?[.:(\[]([A-Za-z0-9-]+)[)\]]?")
_LONGEST_STEM = 58


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name


def split_locale(column: str, locales: Collection[str]) -> tuple[str, str]:
    """`title.de` and `Title (de)` are the German title."""
    if match := _LOCALE_SUFFIX.fullmatch(column):
        for code in locales:
            if code.lower() == match[2].lower():
                return match[1], code
    return column, ""


def field_name(column: str, taken: Collection[str] = ()) -> str:
    latin = unicodedata.normalize("NFKD", column.replace("ß", "ss")).encode("ascii", "ignore").decode()
    words = [word.lower() if word.isupper() else word for word in re.findall(r"[A-Za-z0-9_]+", latin.strip("_"))]
    name = "".join(word[0].upper() + word[1:] for word in words)
    if not name[:1].isalpha():
        name = f"Column{name}"
    elif folded(name) in map(folded, SYSTEM_FIELDS) and "_" not in name:
        name = f"Source{name}"
    stem = name = name[0].lower() + name[1:_LONGEST_STEM]
    number = 1
    while name in taken:
        name = f"{stem}{(number := number + 1)}"
    return name
