from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cms.access.actors import Actor
from cms.transfer import console
from cms.transfer.exporting import export
from cms.transfer.sources import format_of


class Command(console.Command):
    help = "Writes a collection as CSV, XLSX, JSON or JSON Lines, by the extension of the file."
    outcome_of_failure = "Nothing was exported."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site")
        parser.add_argument("collection")
        parser.add_argument("file", type=Path)
        parser.add_argument("--published", action="store_true", help="Only what is live, without any drafts.")

    def handle(self, *args: Any, **options: Any) -> None:
        path, actor = options["file"], Actor.system(options["site"])
        kind = format_of(path.name)
        with console.replacing(path) as file:
            count = export(actor, options["collection"], file, kind, drafts=not options["published"])
        self.stdout.write(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {path}.")
