from typing import Any

from celery import shared_task, signals

from cms.webhooks import dispatch, pruning


@shared_task
def send_webhooks() -> None:
    dispatch.run()


@shared_task
def prune_webhook_logs() -> None:
    pruning.prune()


@signals.worker_shutting_down.connect
def stop_sending(**_: Any) -> None:
    """Celery waits for running tasks, and this one runs for as long as any receiver is slow."""
    dispatch.stopping.set()
