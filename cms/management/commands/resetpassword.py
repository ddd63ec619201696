from argparse import ArgumentParser
from typing import Any

from caching.problems import NotFound
from cms.management import base
from cms.models import User


class Command(base.Command):
    help = "Gives a user a new password, and prints it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")

    def handle(self, *args: Any, **options: Any) -> None:
        if (user := User.objects.filter(username=options["user"]).first()) is None:
            raise NotFound(f"There is no user {options['user']}.")
        self.stdout.write(user.reset_password())
