from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from cms.access.actors import Actor
from cms.transfer import console
from cms.transfer.importing import import_file
from cms.transfer.options import DATE_ORDERS, DECIMAL_MARKS, Options, row_numbers, typed_column


class Command(console.Command):
    help = "Loads CSV, XLSX, JSON or JSON Lines into a collection, and creates that from the columns if it is missing."
    outcome_of_failure = "Nothing was imported."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("site")
        add("collection")
        add("file", type=Path)
        add("--publish", action="store_true", help="Publish the rows. Otherwise they are saved as drafts.")
        add("--key", metavar="FIELD", help="Update the entry that has the row's value of this field, if there is one.")
        add("--dry-run", action="store_true", help="Check and count everything, and save nothing.")
        add("--public", action="store_true", help="Let anyone read the collection, if the import creates it.")
        add(
            "--type",
            dest="types",
            metavar="COLUMN=TYPE",
            type=typed_column,
            action="append",
            help="The type of a new field.",
        )
        add("--ignore", metavar="COLUMN", action="append", help="Leave a column out. May be repeated.")
        add("--locale", help="The locale of columns that name none.")
        add("--encoding", help="Such as cp1252 or utf-16. The default is UTF-8.")
        add("--separator", help="The character between cells, or the word tab.")
        add("--sheet", help="The sheet of a workbook, or the key under which a JSON object has its rows.")
        add("--header-row", metavar="ROW", type=int, help="The row with the names of the columns.")
        add("--skip-rows", metavar="ROWS", type=row_numbers, help="Rows to leave out, such as 2,57.")
        add("--decimal", choices=DECIMAL_MARKS, help="The decimal mark.")
        add("--dates", choices=DATE_ORDERS, help="Whether 01/02/2027 has the day or the month first.")
        add("--time-zone", metavar="ZONE", help="The zone of times that name none. The default is UTC.")

    def handle(self, *args: Any, **given: Any) -> None:
        given |= {"types": dict(given["types"] or ()), "ignore": tuple(given["ignore"] or ())}
        options = Options(**{each.name: given[each.name] for each in fields(Options) if given[each.name] is not None})
        actor, path = Actor.system(given["site"], "import"), given["file"]
        with path.open("rb") as file, console.progress_bar() as progress:
            report = import_file(actor, given["collection"], file, path.name, options, progress)
        self.stdout.write("\n".join([*report.notes, report.summary]))
