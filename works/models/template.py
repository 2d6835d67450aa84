"""Saved fields for new Works."""

from django.db import models

from works.models.base import Record


class Template(Record):
    name = models.CharField(max_length=100, unique=True)
    work = models.JSONField(default=dict, help_text="The fields that a Work gets unless its request has them.")

    def __str__(self) -> str:
        return self.name
