from dataclasses import dataclass, field

from cms.schema.fields import INDEXABLE_TYPES, Field

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class Options:
    """What a person can say about an import. Messages name each as the command spells it, such as `--header-row`."""

    publish: bool = False
    key: str = ""
    dry_run: bool = False
    # These two apply to a collection that the import creates.
    public: bool = False
    types: dict[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    locale: str = ""
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    header_row: int | None = None
    # `None` has the import look out for rows of units and totals.
    skip_rows: frozenset[int] | None = None
    decimal: str = ""
    dates: str = ""
    time_zone: str = ""


def row_numbers(text: str) -> frozenset[int]:
    return frozenset(map(int, text.replace(",", " ").split()))


def typed_column(text: str) -> tuple[str, str]:
    """From `zip=string`."""
    column, kind = text.rsplit("=", 1)
    return column.strip(), kind.strip()


def can_be_key(candidate: Field) -> bool:
    return not candidate.many and candidate.type in {*INDEXABLE_TYPES, "text"}
