"""Registers each record with the columns, filters and search that an auditor needs."""

import json
from typing import Any

from django.contrib import admin
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from agentbox.models import AnsweredRequest, Token
from runs.models import Approval, Cooldown, Job, Lease, Release, ReleaseStep, Rule, Worker
from works.models import (
    ArtifactRef,
    Attempt,
    Binding,
    CheckRun,
    Decision,
    Edit,
    Handoff,
    Integration,
    LedgerEntry,
    Portfolio,
    Profile,
    Project,
    Work,
)


class AuditSite(admin.AdminSite):
    site_header = site_title = "Agent-Box audit"
    index_title = "Records"

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("sign-in")


site = AuditSite(name="admin")


class ReadOnly(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _indented(field: models.JSONField) -> Any:
    @admin.display(description=field.verbose_name)
    def show(record: models.Model) -> str:
        return format_html("<pre>{}</pre>", json.dumps(getattr(record, field.name), indent=2, ensure_ascii=False))

    return staticmethod(show)


def _register(model: type[models.Model], columns: str, filters: str = "", search: str = "") -> None:
    shown = [field for field in model._meta.fields if field.name != "digest" or model is not Token]
    structured = {f"show_{field.name}": _indented(field) for field in shown if isinstance(field, models.JSONField)}
    fields = [f"show_{field.name}" if isinstance(field, models.JSONField) else field.name for field in shown]
    options = {
        "list_display": columns.split(),
        "list_filter": filters.split(),
        "search_fields": ["pk__exact", *search.split()],
        "ordering": ["-created_at"] if "created_at" in fields else None,
        "fields": fields,
        "readonly_fields": fields,
    }
    site.register(model, type(f"{model.__name__}Admin", (ReadOnly,), options | structured))


_register(Project, "name path target_branch created_at removed_at", search="name path")
_register(Profile, "name harness model base_url", "harness", "name model")
_register(
    Work, "id title project status reason phase created_at", "status phase workflow project", "objective task_ref"
)
_register(Binding, "work role profile revision changed_by changed_at", "role", "work__id__exact profile")
_register(
    Attempt,
    "id work number role profile status outcome created_at",
    "status role failure_class",
    "work__id__exact profile",
)
_register(Decision, "work number kind actor text created_at", "kind", "work__id__exact text")
_register(Handoff, "id work from_role to_role reason created_at", "to_role", "work__id__exact")
_register(ArtifactRef, "id work kind producer digest created_at", "kind", "work__id__exact digest__exact")
_register(CheckRun, "name work revision status exit_code created_at", "status", "work__id__exact name")
_register(
    LedgerEntry,
    "created_at entity entity_id action actor request_id",
    "",
    "entity_id__exact correlation_id__exact request_id__exact",
)
_register(Integration, "id work status authorised_by commit created_at", "status", "work__id__exact commit")
_register(Portfolio, "id name created_by created_at", search="name")
_register(Edit, "work number kind status actor commit created_at", "kind status", "work__id__exact commit")
_register(Release, "id project name status revision created_at", "status project", "name revision")
_register(ReleaseStep, "release action status authorised_by revision created_at", "action status", "revision")
_register(Rule, "pattern project created_by created_at revoked_at", "project", "pattern")
_register(Job, "id kind status work created_at", "kind status", "work__id__exact")
_register(Lease, "resource job owner token expires_at")
_register(Worker, "id host pid seen_at")
_register(Approval, "id work kind status answered_by created_at", "status", "work__id__exact title")
_register(Cooldown, "account until reset_is_known")
_register(Token, "name scope created_at revoked_at", "scope", "name")
_register(AnsweredRequest, "key status created_at")
