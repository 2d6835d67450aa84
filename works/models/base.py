"""Base classes for records: a random id, measured resources, and append-only storage for history."""

from typing import Any, ClassVar, NoReturn, Self

from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string


def new_id() -> str:
    return get_random_string(12, "0123456789abcdefghjkmnpqrstvwxyz")


class Record(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Measured(models.Model):
    """What an agent or a check used of the machine."""

    class LimitedBy(models.TextChoices):
        CGROUP = "cgroup", "A control group"
        WATCHER = "watcher", "Watching its processes"

    peak_memory_mb = models.PositiveIntegerField(null=True, blank=True, help_text="Null if it was not measured.")
    cpu_s = models.FloatField(null=True, blank=True, help_text="The CPU time of all of its processes.")
    limited_by = models.CharField(
        max_length=10, choices=LimitedBy, blank=True, help_text="How it was held to its Project's `resources`."
    )

    class Meta:
        abstract = True


class HistoryIsImmutable(Exception):
    pass


class AppendOnlyQuerySet(models.QuerySet[Any]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise HistoryIsImmutable(self.model.__name__)

    def delete(self) -> NoReturn:
        raise HistoryIsImmutable(self.model.__name__)


class AppendOnlyManager(models.Manager[Any]):
    def get_queryset(self) -> AppendOnlyQuerySet:
        return AppendOnlyQuerySet(self.model, using=self._db)


class AppendOnly(models.Model):
    objects: ClassVar[models.Manager[Self]] = AppendOnlyManager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise HistoryIsImmutable(type(self).__name__)
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise HistoryIsImmutable(type(self).__name__)
