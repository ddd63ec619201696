from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cms.transfer import console
from cms.transfer.archive.dumping import dump
from cms.transfer.archive.layout import described


class Command(console.Command):
    help = "Writes a whole site to a ZIP file: settings, schema, roles, content with its history, releases and media."
    outcome_of_failure = "Nothing was written."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site")
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        with console.replacing(options["file"]) as file:
            counts = dump(options["site"], file)
        self.stdout.write(f"Wrote {options['file']}. {described(counts)}")
