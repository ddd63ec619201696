"""What the commands that read and write files share."""

import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from django.core.management.base import CommandError
from tqdm import tqdm

from caching.problems import Problem
from cms.management import base


class Command(base.Command):
    """Gives each error a line of its own."""

    outcome_of_failure = ""

    def execute(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # The report comes after the commit, and must not fail on a terminal that lacks a character.
            sys.stdout.reconfigure(errors="backslashreplace")
        # Batches make many short-lived objects, and each collection of them would walk all of Django too.
        thresholds = gc.get_threshold()
        gc.set_threshold(100_000)
        try:
            return super().execute(*args, **options)
        except OSError as error:
            raise CommandError(f"{error.filename or 'The file'}: {error.strerror or error}.") from None
        except CommandError as error:
            if not isinstance(problem := error.__context__, Problem):
                raise
            lines = [": ".join(filter(None, [each.get("path"), each["message"]])) for each in problem.errors]
            raise CommandError("\n".join(filter(None, [self.outcome_of_failure, *lines]))) from None
        finally:
            gc.set_threshold(*thresholds)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int | None], None]]:
    """Shows only on a terminal."""
    with tqdm(unit=" rows", disable=None, leave=False) as bar:

        def advance(done: int, total: int | None) -> None:
            if total != bar.total:
                bar.reset(total)
            bar.update(done - bar.n)

        yield advance


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete. Only its owner may read it."""
    path.parent.stat()
    with NamedTemporaryFile(dir=path.parent, prefix=".lumibase-", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
        finally:
            Path(file.name).unlink(missing_ok=True)
