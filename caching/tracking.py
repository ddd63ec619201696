"""Models that announce every write, whichever ORM call makes it.

Receivers of `rows_changed` get `pairs`: each row as stored before and after, `None` where it does not exist. They run
inside the write's transaction. Foreign keys of tracked models must not use `SET_NULL` or `SET_DEFAULT`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db import models
from django.db.models import signals
from django.dispatch import Signal, receiver
from more_itertools import chunked

from caching import changes

rows_changed = Signal()
M = TypeVar("M", bound=models.Model)
_BATCH = 500


def _stored(model: type[M], keys: Iterable[Any]) -> dict[Any, M]:
    keys = [key for key in keys if key is not None]
    return models.QuerySet(model).select_for_update().order_by("pk").in_bulk(keys) if keys else {}


def _announce(model: type[M], before: dict[Any, M], after: dict[Any, M]) -> None:
    if pairs := [(before.get(key), after.get(key)) for key in before | after]:
        rows_changed.send(model._meta.concrete_model, pairs=pairs)


class TrackedQuerySet(models.QuerySet[M]):
    """Closes the hole left by the calls that send no signal. `bulk_update()` goes through `update()`."""

    def update(self, **values: Any) -> int:
        count = 0
        with changes.transaction():
            for batch in chunked(list(self.values_list("pk", flat=True)), _BATCH):
                before = _stored(self.model, batch)
                count += models.QuerySet.update(self.filter(pk__in=batch), **values)
                _announce(self.model, before, _stored(self.model, batch))
        return count

    def bulk_create(self, objs: Iterable[M], *args: Any, **options: Any) -> list[M]:
        objs = list(objs)
        if options.get("ignore_conflicts") or options.get("update_conflicts"):
            raise TypeError(f"{self.model.__name__} announces its changes, and cannot tell which rows a conflict hits.")
        with changes.transaction():
            created = super().bulk_create(objs, *args, **options)
            _announce(self.model, {}, _stored(self.model, (obj.pk for obj in created)))
        return created

    def bulk_update(self, objs: Iterable[M], fields: Iterable[str], batch_size: int | None = None) -> int:
        with changes.transaction():
            return super().bulk_update(objs, fields, batch_size)

    def delete(self) -> tuple[int, dict[str, int]]:
        with changes.transaction():
            return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]


class TrackedModel(models.Model):
    objects = TrackedQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"

    def save(self, *args: Any, **options: Any) -> None:
        with changes.transaction():
            super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        with changes.transaction():
            return super().delete(*args, **options)


def _remember(sender: type[M], instance: Any, **_: Any) -> None:
    instance._stored_before = _stored(sender, [instance.pk])


def _saved(sender: type[M], instance: Any, **_: Any) -> None:
    _announce(sender, instance.__dict__.pop("_stored_before"), _stored(sender, [instance.pk]))


def _deleted(sender: type[M], instance: Any, **_: Any) -> None:
    _announce(sender, instance.__dict__.pop("_stored_before"), {})


@receiver(signals.class_prepared)
def _track(sender: type[models.Model], **_: Any) -> None:
    if issubclass(sender, TrackedModel):
        signals.pre_save.connect(_remember, sender)
        signals.pre_delete.connect(_remember, sender)
        signals.post_save.connect(_saved, sender)
        signals.post_delete.connect(_deleted, sender)


Pairs = Sequence[tuple[M | None, M | None]]
