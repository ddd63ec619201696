from typing import Any

from django.core.management.base import BaseCommand, CommandError

from cms.api.errors import as_problem


class Command(BaseCommand):
    """Reports a refusal as a plain message."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Exception as error:
            if problem := as_problem(error):
                raise CommandError(str(problem)) from None
            raise
