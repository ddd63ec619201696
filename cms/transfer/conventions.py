"""Settles whether 1.234 has a decimal point and whether 01/02/2027 is in February, or says that the file cannot."""

from caching.problems import Invalid
from cms.transfer.faults import place, quoted
from cms.transfer.options import Options
from cms.transfer.survey import NUMERIC, Survey, Votes

DATED = {"date", "datetime"}


def _settled(column: str, own: Votes, others: list[Votes], usual: str, question: str) -> str:
    """The column's own cells decide. Failing that, the other columns and what is usual for such a file must agree."""
    if own.needed:
        return min(own.needed, key=lambda convention: own.needed[convention][0])
    if own.ambiguous is None:
        return ""
    hints = {convention for votes in others for convention in votes.needed} | ({usual} if usual else set())
    if len(hints) == 1:
        return hints.pop()
    row, text = own.ambiguous
    raise Invalid(f"{quoted(text)} can be read in two ways. {question}", place(row, column))


def decimal_mark(survey: Survey, options: Options, column: str) -> str:
    # An export with semicolons has been saved again by a spreadsheet.
    if options.decimal or (survey.is_export and survey.table.separator != ";"):
        return options.decimal or "point"
    own = survey.profiles[column].decimal
    others = [each.decimal for each in survey.profiles.values() if each.kinds.keys() <= NUMERIC]
    # Spreadsheets with a decimal comma do not separate cells with commas.
    plain = survey.table.typed or survey.table.separator == ","
    usual = "point" if plain and own.ambiguous and "." in own.ambiguous[1] else ""
    return _settled(column, own, others, usual, "Set --decimal to point (1,234.5) or comma (1.234,5).") or "point"


def date_order(survey: Survey, options: Options, column: str) -> str:
    others = [each.dates for each in survey.profiles.values() if each.kinds.keys() <= DATED]
    question = "Set --dates to dmy (day first) or mdy (month first)."
    return options.dates or _settled(column, survey.profiles[column].dates, others, "", question) or "dmy"
