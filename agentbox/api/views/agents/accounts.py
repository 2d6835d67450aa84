"""The API route for the accounts' usage and cooldowns."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentbox.api.base import query_of
from agentbox.api.pagination import OffsetQuery, page_by_offset
from agentbox.status.accounts import Account, all_accounts
from runs.models import Cooldown


class UsageWindowOutput(s.Serializer[Any]):
    name = s.CharField()
    label = s.CharField()  # type: ignore[assignment]
    utilization = s.FloatField(source="used", allow_null=True, help_text="The fraction used. Null if unknown.")
    exhausted = s.BooleanField(help_text="Whether the provider refused requests because of this window.")
    resets_at = s.DateTimeField(allow_null=True)
    reported_at = s.DateTimeField()


class CooldownOutput(s.Serializer[Any]):
    model = s.SerializerMethodField(help_text="A model or a family of models. Null for the whole account.")
    until = s.DateTimeField()
    reset_is_known = s.BooleanField(help_text="False if the provider named no time, so that `until` is a guess.")
    detail = s.CharField()

    def get_model(self, cooldown: Cooldown) -> str | None:
        return cooldown.limited_model or None


class AccountOutput(s.Serializer[Any]):
    name = s.CharField()
    profiles = s.ListField(child=s.CharField())
    cooling_until = s.DateTimeField(allow_null=True, help_text="Null unless the whole account is cooling down.")
    cooldowns = CooldownOutput(many=True)
    windows = UsageWindowOutput(many=True, help_text="Empty if no agent has reported any since they last reset.")
    waiting = s.SerializerMethodField(help_text="The Works that wait for its quota.")

    def get_waiting(self, account: Account) -> list[str]:
        return [work.id for work in account.waiting]


class AccountsOutput(s.Serializer[Any]):
    results = AccountOutput(many=True)
    next = s.CharField(allow_null=True)


class AccountsQuery(OffsetQuery):
    name = s.CharField(required=False)


class Accounts(APIView):
    @extend_schema(parameters=[AccountsQuery], responses=AccountsOutput)
    def get(self, request: Request) -> Response:
        """The accounts that a Profile uses, by name."""
        query = query_of(request, AccountsQuery)
        accounts = [account for account in all_accounts() if query.get("name") in (None, account.name)]
        return Response(AccountsOutput(page_by_offset(request, accounts, query)).data)
