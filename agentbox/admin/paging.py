"""Pages through a list without counting all of it, which would take longer as history grows."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator

# How far a list is counted beyond the start of the page that is shown.
COUNTED_AHEAD = 1000


class BoundedCountPaginator(Paginator):  # type: ignore[type-arg]
    def __init__(self, records: Any, per_page: int, *, page: str) -> None:
        super().__init__(records, per_page)
        number = int(page) if page.isdecimal() and len(page) < 10 else 1
        self._records, self._limit = records, max(number - 1, 0) * per_page + COUNTED_AHEAD

    @cached_property
    def _found(self) -> int:
        return int(self._records.order_by().values("pk")[: self._limit + 1].count())

    @cached_property
    def count(self) -> int:
        return min(self._found, self._limit)

    @property
    def has_more(self) -> bool:
        return self._found > self._limit
