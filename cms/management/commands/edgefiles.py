import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from caching import edge
from cms.management import base

_FILES = ("lumibase.vcl", "worker/worker.js", "worker/wrangler.toml")


class Command(base.Command):
    help = "Copies the Varnish configuration, the Cloudflare Worker and its wrangler file into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        copies = {Path(edge.__file__).parent / name: folder / Path(name).name for name in _FILES}
        if taken := [str(copy) for copy in copies.values() if copy.exists()]:
            raise CommandError(f"Nothing was copied, since it would overwrite {', '.join(taken)}.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for source, copy in copies.items():
                self.stdout.write(str(shutil.copyfile(source, copy)))
        except OSError as error:
            raise CommandError(f"Cannot write to {folder}: {error.strerror}.") from None
