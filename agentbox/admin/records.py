"""Registers each model with the columns, filters and search that an auditor needs."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest

from agentbox.admin.attempts import AttemptAdmin
from agentbox.admin.read_only import ReadOnlyAdmin, column
from agentbox.admin.site import site
from agentbox.auth.roles import role_of
from agentbox.models import AnsweredRequest, Notification, Token
from runs.models import Approval, Cooldown, Job, Lease, PullRequest, Release, ReleaseStep, Rule, UsageWindow, Worker
from schedules.models import Finding, Occurrence, Schedule
from works.models import (
    ArtifactRef,
    Attempt,
    Binding,
    Budget,
    CheckRun,
    Comparison,
    Concern,
    Decision,
    Edit,
    Handoff,
    Integration,
    LedgerEntry,
    Portfolio,
    Profile,
    Project,
    Template,
    Work,
)
from works.workflows.definitions import WORKFLOWS

__all__ = ["site"]


class FixedChoicesFilter(admin.SimpleListFilter):
    """Filters by one field. Django's own filter would scan the whole table for its choices."""

    def queryset(self, request: HttpRequest, queryset: models.QuerySet[Any]) -> models.QuerySet[Any]:
        return queryset.filter(**{str(self.parameter_name): self.value()}) if self.value() else queryset


class ByEntity(FixedChoicesFilter):
    title = parameter_name = "entity"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        names = sorted(model.__name__.lower() for model in site._registry if model is not LedgerEntry)
        # Harnesses and the registry have ledger rows but no model: they are kept in files.
        return [(name, name) for name in (*names, "harness", "registry")]


class ByWorkflow(FixedChoicesFilter):
    title = parameter_name = "workflow"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in sorted(WORKFLOWS)]


class LedgerAdmin(ReadOnlyAdmin):
    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """A person's name also finds what their tokens did."""
        found, repeats = super().get_search_results(request, queryset, search_term)
        name = search_term.strip()
        return found | queryset.filter(actor__startswith=f"{name} (token:") if name else found, repeats


@admin.display(description="role")
def _role(person: User) -> str:
    return str(role_of(person).label) if person.is_active else "Removed"


def _register(
    topic: str,
    model: type[models.Model],
    about: str,
    *,
    columns: str,
    filters: str = "",
    search: str = "",
    base: type[ReadOnlyAdmin] = ReadOnlyAdmin,
    **more: Any,
) -> None:
    fields = {field.name: field for field in model._meta.fields}
    options = {
        "topic": topic,
        "about": about,
        "list_display": [column(model, name) for name in columns.split()],
        "list_select_related": [name for name in columns.split() if name in fields and fields[name].is_relation],
        "list_filter": [*filters.split(), *({"created_at"} & set(fields))],
        "search_fields": ["pk__exact", *search.split(), *(["work__id__exact"] if "work" in fields else [])],
        "ordering": ["-created_at"] if "created_at" in fields else None,
    }
    site.register(model, type(f"{model.__name__}Admin", (base,), options | more))


_register_works = partial(_register, "Works")
_register_works(
    Work,
    "What was asked for",
    columns="title project status reason phase created_at",
    list_filter=["status", "phase", ByWorkflow, "project", "created_at"],
    search="objective task_ref parent__id__exact comparison__id__exact head_sha__startswith merged_sha__startswith",
)
_register_works(
    Attempt,
    "Each run of an agent, with why and how it ran",
    columns="id work number role profile status outcome created_at",
    filters="status role outcome failure_class",
    search="profile work__objective head_after__startswith work__merged_sha__startswith",
    base=AttemptAdmin,
)
_register_works(
    Decision,
    "What every later agent is told",
    columns="text work kind actor created_at",
    filters="kind",
    search="text actor",
)
_register_works(
    Handoff,
    "What one Attempt passed to the next",
    columns="id work from_role to_role reason created_at",
    filters="to_role reason",
)
_register_works(
    Binding,
    "Which Profile has which Role",
    columns="profile work role review revision changed_by changed_at",
    filters="role",
    search="profile",
)
_register_works(
    Edit,
    "The revisions of direct edits",
    columns="summary work number kind status actor commit created_at",
    filters="kind status",
    search="summary commit",
)
_register_works(
    Comparison,
    "Several Works on one task, and the one that was chosen",
    columns="id project chosen judge created_by created_at",
    search="chosen__id__exact created_by",
)
_register_works(Portfolio, "Named sets of Works", columns="name created_by created_at", search="name")


_register_evidence = partial(_register, "Evidence")
_register_evidence(
    LedgerEntry,
    "Every change, with who made it",
    columns="action entity entity_id work actor request_id created_at",
    list_filter=[ByEntity, "created_at"],
    search="entity_id__exact request_id__exact causation_id__exact actor__exact action__exact",
    ordering=["-pk"],
    base=LedgerAdmin,
)
_register_evidence(
    Approval,
    "What agents asked to do, and who answered",
    columns="title work kind status answered_by created_at",
    filters="status kind",
    search="title detail answered_by",
)
_register_evidence(
    CheckRun,
    "Each check at an exact commit",
    columns="name project work revision status exit_code created_at",
    filters="status project",
    search="name revision",
)
_register_evidence(
    Concern,
    "What Agent-Box found at a commit, and who accepted it",
    columns="id work kind commit accepted_by withdrawn created_at",
    filters="kind",
    search="detail commit accepted_by",
)
_register_evidence(
    ArtifactRef,
    "Prompts, plans, patches and logs, with their digests",
    columns="id work kind producer digest pruned created_at",
    filters="kind",
    search="digest__startswith locator",
)
_register_evidence(
    Integration,
    "Merges, and who authorised them",
    columns="id work status authorised_by commit created_at",
    filters="status",
    search="commit head_sha authorised_by",
)
_register_evidence(
    Release,
    "Releases and their conditions",
    columns="name project status revision created_at",
    filters="status project",
    search="name revision",
)
_register_evidence(
    PullRequest,
    "What was pushed for review, and who authorised it",
    columns="url work status pushed_sha authorised_by created_at",
    filters="status",
    search="url pushed_sha",
)
_register_evidence(
    ReleaseStep,
    "Tags, pushes and publications",
    columns="action release status authorised_by revision created_at",
    filters="action status",
    search="revision",
)


_register_schedules = partial(_register, "Schedules")
_register_schedules(
    Schedule,
    "Recurring tasks, including removed ones",
    columns="name project kind status shadow next_at",
    filters="kind status shadow project",
    search="name",
)
_register_schedules(
    Occurrence,
    "Each window, with what was decided and why",
    columns="id schedule window status decision shadow work",
    filters="status decision shadow schedule",
    search="reason outcome",
)
_register_schedules(
    Finding,
    "What scans suggested",
    columns="text project path status decided_by created_at",
    filters="status project",
    search="text path",
)
_register_schedules(Budget, "What a Schedule's agents may spend", columns="id limits created_at")
_register_schedules(
    Notification,
    "What was sent to a person, and whether it arrived",
    columns="title service status tries created_at",
    filters="status",
    search="title body",
)


_register_settings = partial(_register, "Settings")
_register_settings(
    Project,
    "Repositories, including removed ones",
    columns="name path target_branch created_at removed_at",
    search="name path",
)
_register_settings(
    Profile,
    "Ways to run an agent",
    columns="name harness model base_url",
    filters="harness",
    search="name model",
)
_register_settings(Template, "Saved fields for new Works", columns="name created_at", search="name")
_register_settings(
    Rule,
    "What is always allowed, or once was",
    columns="pattern project created_by created_at revoked_at",
    filters="project",
    search="pattern",
)
_register_settings(
    Token,
    "Who may use the API",
    columns="name scope person created_at revoked_at",
    filters="scope",
    search="name",
    hidden_fields=("digest",),
)
_register_settings(
    User,
    "People, including removed ones",
    columns="username last_login",
    search="username",
    list_display=[column(User, "username"), _role, column(User, "last_login")],
    hidden_fields=("password", "first_name", "last_name", "email", "is_staff"),
    ordering=["pk"],
)


_register_queue = partial(_register, "Queue")
_register_queue(
    Job,
    "Everything that was queued",
    columns="id kind status work reason created_at",
    filters="kind status",
    search="request_id__exact",
)
_register_queue(Lease, "What running Jobs hold", columns="resource job owner token expires_at", search="resource")
_register_queue(Worker, "Worker processes", columns="id host pid seen_at", search="host")
_register_queue(Cooldown, "Accounts that ran out of quota", columns="account model until detail", search="account")
_register_queue(UsageWindow, "What agents report of quotas", columns="account label used resets_at", search="account")
_register_queue(
    AnsweredRequest,
    "Idempotency keys and their first answers",
    columns="key status created_at",
    owner_only_fields=("body",),
)
