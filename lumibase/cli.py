"""The `lumibase` command, which `manage.py` runs too."""

import os
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError

from lumibase import __version__

_OWN_APPS = ("lumibase", "delivery", "cms", "media", "caching")
_DJANGO_COMMANDS_ON_DATA = ("shell", "createsuperuser", "changepassword", "migrate")


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("version", "--version"):
        return print(__version__)
    with ExitStack() as stack:
        if command == "serve":
            # Must be set before prometheus_client is imported, and be empty.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="lumibase-metrics-"))
        try:
            django.setup()
            wants_help = {"-h", "--help"} & set(sys.argv)
            if not wants_help and (get_commands().get(command) in _OWN_APPS or command in _DJANGO_COMMANDS_ON_DATA):
                from lumibase import startup

                startup.prepare()
        except ImproperlyConfigured as error:
            sys.exit(str(error))
        except OperationalError as error:
            sys.exit(f"Cannot open the database that DATABASE_URL or LUMIBASE_DATA_DIR names: {error}")
        except OSError as error:
            sys.exit(f"Cannot use LUMIBASE_DATA_DIR: {error}")
        execute_from_command_line()
