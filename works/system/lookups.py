"""Filters that keep a query on the right index, in SQLite and in PostgreSQL."""

from typing import Any

from django.db import models
from django.db.models.lookups import In


@models.CharField.register_lookup
class InFew(In):  # type: ignore[type-arg]
    """IN for a subquery with few rows. PostgreSQL scans the table for a plain IN, but uses the index for an array."""

    lookup_name = "in_few"

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, before = self.process_lhs(compiler, connection)
        subquery, after = self.process_rhs(compiler, connection)
        return f"{column} = ANY(ARRAY{subquery})", [*before, *after]


def among(first: models.QuerySet[Any, Any], *others: models.QuerySet[Any, Any]) -> models.Q:
    """A filter for the records whose ids any of these queries returns."""
    return models.Q(pk__in_few=first.union(*others, all=True))


def besides(*conditions: models.Q, **equal: Any) -> models.Q:
    """A filter that uses no index. SQLite has no statistics here, so it could otherwise choose a worse index."""
    return ~models.Q(~models.Q(*conditions, **equal)) if conditions or equal else models.Q()
