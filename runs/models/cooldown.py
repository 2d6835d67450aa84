"""The time for which an account is left alone."""

from django.db import models

from works.models.base import Record


class Cooldown(Record):
    """An account that is out of quota."""

    account = models.TextField(unique=True)
    until = models.DateTimeField()
    reset_is_known = models.BooleanField()
    detail = models.TextField()

    def __str__(self) -> str:
        return self.account
