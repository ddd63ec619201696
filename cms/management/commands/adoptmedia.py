from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management.base import CommandError

from caching.problems import Problem
from cms.access.actors import Actor
from cms.actions.adopting import adopt
from cms.management import base
from cms.schema import catalog


class Command(base.Command):
    help = "Adopts and fingerprints the files that are in storage below SITE/. The originals stay where they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site")
        parser.add_argument("--private", action="store_true", help="Makes the adopted files private.")
        parser.add_argument(
            "--no-fingerprint",
            action="store_true",
            help="Serves the files from where they are, unread: never as immutable, and with any location data.",
        )

    def handle(self, *args: Any, site: str, private: bool, no_fingerprint: bool, **options: Any) -> None:
        catalog.current(site)
        counts: Counter[str] = Counter()
        for name, outcome in adopt(Actor.system(site), private=private, fingerprint=not no_fingerprint):
            if refused := isinstance(outcome, Problem):
                self.stderr.write(f"{name!r}: {outcome}")
            counts["refused" if refused else "adopted" if outcome else "known"] += 1
        self.stdout.write(f"Adopted {counts['adopted']:,} files below {site}/; {counts['known']:,} were known already.")
        if counts["refused"]:
            raise CommandError(f"{counts['refused']:,} could not be adopted.")
