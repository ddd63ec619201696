from collections.abc import Iterator
from contextlib import contextmanager, suppress

from caching import changes


class _Undo(Exception):
    pass


@contextmanager
def transaction(*, dry_run: bool) -> Iterator[None]:
    """A dry run does all the work and then takes it back, so that it finds whatever the real run would."""
    with suppress(_Undo), changes.transaction():
        yield
        if dry_run:
            raise _Undo
