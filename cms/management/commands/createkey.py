from argparse import ArgumentParser
from typing import Any

from cms.access.actors import Actor
from cms.actions.keys import create_key
from cms.management import base
from cms.schema import catalog


class Command(base.Command):
    help = "Prints a new API key, and nothing else."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site")
        parser.add_argument("--role", required=True)
        parser.add_argument("--name", default="Command-line key")

    def handle(self, *args: Any, **options: Any) -> None:
        actor = Actor.system(catalog.current(options["site"]).site)
        self.stdout.write(create_key(actor, {"name": options["name"], "role": options["role"]})[1])
