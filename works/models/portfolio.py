"""A named set of Works, which may depend on each other across Projects."""

from django.db import models

from works.models.base import Record


class Portfolio(Record):
    name = models.CharField(max_length=200)
    created_by = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name
