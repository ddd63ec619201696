"""The background jobs of this installation. Each is a Celery task that looks for its own work in the database."""

from dataclasses import dataclass
from typing import Any

from celery import shared_task

from caching import consumers
from caching import tasks as edge_tasks
from caching.edge import layers
from cms.tasks import run_schedules
from cms.webhooks import queueing
from cms.webhooks.tasks import prune_webhook_logs, send_webhooks
from media.cleanup import clean_up_media


@dataclass(frozen=True)
class Job:
    task: Any
    every_seconds: float
    # Also starts as soon as the change log grows.
    follows_log: bool = False
    # The name of its cursor, if the log must be kept until it has read it.
    consumer: str = ""


@shared_task
def prune_change_log() -> None:
    cursors = [job.consumer for job in jobs() if job.consumer]
    consumers.prune(cursors + [layer.name for layer in layers.configured()])


def jobs() -> list[Job]:
    return [
        Job(run_schedules, 1),
        Job(send_webhooks, 1, follows_log=True, consumer=queueing.CONSUMER),
        Job(prune_webhook_logs, 600),
        Job(prune_change_log, 60),
        *(Job(task, 1, follows_log=True) for task in edge_tasks.followers()),
        Job(edge_tasks.tidy_edge, 60),
        Job(clean_up_media, 600),
    ]
