from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from caching.edge.calls import counted
from caching.edge.checking import Check
from cms.management import base
from cms.schema import catalog


class Command(base.Command):
    help = "Checks the CDN from outside, through LUMIBASE_PUBLIC_URL, and says what to change."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site")
        parser.add_argument("--wait", type=int, default=20, metavar="SECONDS", help="How long a purge may take.")

    def handle(self, *args: Any, site: str, wait: int, **options: Any) -> None:
        faults = 0
        for finding in Check(catalog.current(site).site, wait).findings():
            faults += bool(finding.advice)
            self.stdout.write(
                f"FAIL  {finding.claim}\n      {finding.advice}" if finding.advice else f"ok    {finding.claim}"
            )
        if faults:
            raise CommandError(f"{counted(faults, 'check')} failed.")
