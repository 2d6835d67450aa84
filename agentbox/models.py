"""The gateway's own records: who may come in, and which requests it has answered."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from works.actor import Scope
from works.models.base import Record


class Token(Record):
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=20, choices=Scope)
    digest = models.CharField(max_length=64, unique=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    digest = models.CharField(primary_key=True, max_length=64)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Link until {self.expires_at}"


class AnsweredRequest(models.Model):
    key = models.CharField(primary_key=True, max_length=255)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    body = models.JSONField(encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key
