"""A bound on what the agents of several Works may spend together."""

from django.db import models

from works.models.base import Record


class Budget(Record):
    limits = models.JSONField(default=dict, help_text="By period, the most minutes, Attempts and cost.")

    def __str__(self) -> str:
        return f"Budget {self.id}"
