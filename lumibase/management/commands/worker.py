from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from cms.management import base
from lumibase import scheduler
from lumibase.celery import app


class Command(base.Command):
    help = "Runs the Celery worker and its scheduler. Several may run."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.CELERY_BROKER_URL:
            raise CommandError(
                "CELERY_BROKER_URL is not set. Without a broker, serve runs the background tasks itself."
            )
        app.set_default()
        with scheduler.running(scheduler.send_to_broker):
            # Threads, since the tasks wait on the network and share one process's memory.
            app.worker_main(
                [
                    "--quiet",
                    "worker",
                    "--pool=threads",
                    "--concurrency=8",
                    "--without-gossip",
                    "--without-mingle",
                    "--without-heartbeat",
                ]
            )
