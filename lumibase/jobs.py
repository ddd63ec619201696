"""The background jobs of this installation. Each is a Celery task that looks for its own work in the database."""

from dataclasses import dataclass
from typing import Any

from celery import shared_task

from caching import consumers
from cms.tasks import run_schedules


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
    consumers.prune(job.consumer for job in jobs() if job.consumer)


def jobs() -> list[Job]:
    return [
        Job(run_schedules, 1),
        Job(prune_change_log, 60),
    ]
