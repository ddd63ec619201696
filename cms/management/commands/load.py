from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cms.access.actors import Actor
from cms.transfer import console
from cms.transfer.archive.layout import described
from cms.transfer.archive.loading import load


class Command(console.Command):
    help = "Creates a site from a file that the dump command wrote."
    outcome_of_failure = "Nothing was loaded."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site", help="The id of the new site. It need not be the one that was dumped.")
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        with options["file"].open("rb") as file:
            loaded = load(Actor.system(options["site"]), file)
        self.stdout.write(f"Created the site {options['site']}. {described(loaded.counts)}")
        if loaded.has_new_ids:
            self.stdout.write("Another site here has the ids of its entries, so they have new ones.")
        self.stdout.write("Members, API keys and webhooks are not part of a dump.")
