"""Adds up records that no longer change, so that a process reads the older ones only once."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

# By this age a record has been stored, also if its machine's clock is behind or its transaction had to wait.
SETTLED_AFTER = timedelta(hours=1)

Sum = TypeVar("Sum")


class RunningTotal(Generic[Sum]):
    def __init__(self, records: QuerySet[Any], add: Callable[[Sum, QuerySet[Any]], Sum], empty: Sum) -> None:
        """`add` returns a new sum, and must not change the sum that it is given."""
        self._records, self._add, self._empty = records, add, empty
        # The cache: the id of the newest record that can no longer change, and the sum up to that record.
        self._settled = ("", empty)

    def read(self, *, still_changing: Iterable[datetime] = ()) -> Sum:
        """The sum of all records. `still_changing` has the creation times of those that are not final yet."""
        newest, total = self._settled
        # That record is gone if a backup was restored.
        since = self._records.filter(pk=newest).values_list("created_at", flat=True).first()
        later, total = (self._after(since), total) if since else (self._records.all(), self._empty)
        final = later.filter(created_at__lt=min([timezone.now() - SETTLED_AFTER, *still_changing]))
        if last := final.order_by("created_at").values_list("pk", "created_at").last():
            total = self._add(total, later.filter(created_at__lte=last[1]))
            self._settled, later = (last[0], total), self._after(last[1])
        return self._add(total, later)

    def _after(self, moment: datetime) -> QuerySet[Any]:
        return self._records.filter(created_at__gt=moment)
