from argparse import ArgumentParser
from typing import Any

from cms.access.actors import Actor
from cms.actions.sites import create_site
from cms.management import base


class Command(base.Command):
    help = "Creates a site with the roles admin, editor, author and reader."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id")
        parser.add_argument("--name", default="")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Created the site {create_site(Actor.system(options['id']), options['name']).pk}.")
