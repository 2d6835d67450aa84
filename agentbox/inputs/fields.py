"""Shared fields and base classes for request serializers. Pages use them too. Business rules live in the actions."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from pathspec import GitIgnoreSpec
from pydantic.fields import FieldInfo
from rest_framework import serializers as s

from works.evidence.checks import Check
from works.models import Project, Work
from works.vocabulary import ApprovalPolicy, Phase, Role

VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LONG_TEXT = 200_000
# Stays within Linux's size limit for one argument or variable.
LONG_COMMAND = 30_000
NO_OBJECTIVE = "Say what is to be done."
YEAR_S = 365 * 24 * 3600
_ACTIVE_PROJECTS = Project.objects.filter(removed_at=None)
# For a list or mapping that states no length of its own, and for all of them in one body together.
MAX_ITEMS = 50_000
NAMED_UNKNOWN_FIELDS = 20


class Input(s.Serializer[Any]):
    """A request body that refuses unknown fields. Null leaves a field out, or in a PATCH clears it."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields][:NAMED_UNKNOWN_FIELDS]:
                raise s.ValidationError(
                    {name: [f"There is no such field. Known: {', '.join(self.fields)}."] for name in unknown}
                )
            _check_lengths(self.fields, data)
            if unstorable := [name for name, value in data.items() if _holds_unstorable(value)]:
                raise s.ValidationError(
                    {name: ["Null characters and lone surrogates are not allowed."] for name in unstorable}
                )
            if self.partial:
                data = {name: _empty(self.fields[name]) if value is None else value for name, value in data.items()}
            else:
                data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


def _check_lengths(fields: Mapping[str, Any], data: Mapping[str, Any]) -> None:
    """Refuse too many items before any is validated. DRF would validate them all first, and report on each."""
    room = MAX_ITEMS
    for name, value in data.items():
        limit = getattr(fields[name], "max_length", None) or MAX_ITEMS
        if (
            isinstance(fields[name], s.ListField | s.DictField)
            and isinstance(value, list | dict)
            and len(value) > limit
        ):
            raise s.ValidationError({name: [f"Ensure this field has no more than {limit} elements."]})
        unseen = [value]
        while unseen:
            if isinstance(inner := unseen.pop(), list | dict):
                if (room := room - len(inner)) < 0:
                    raise s.ValidationError({name: [f"A body can hold at most {MAX_ITEMS:,} elements in all."]})
                unseen += inner.values() if isinstance(inner, dict) else inner


def _holds_unstorable(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_unstorable, [*value, *value.values()] if isinstance(value, dict) else value))
    return isinstance(value, str) and _UNSTORABLE.search(value) is not None


def _empty(field: object) -> Any:
    kinds: dict[type, Any] = {s.CharField: "", s.ListField: [], s.DictField: {}, SpendingInput: {}}
    return next((value for kind, value in kinds.items() if isinstance(field, kind)), None)


class Prose(s.CharField):
    """A text field that refuses numbers, which CharField would convert to strings."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


def text(max_length: int = LONG_TEXT) -> s.CharField:
    return s.CharField(required=False, allow_blank=True, max_length=max_length)


def texts(max_length: int = 4096, **options: Any) -> s.ListField:
    return s.ListField(child=s.CharField(max_length=max_length, **options), required=False, max_length=1000)


def version() -> s.CharField:
    about = "The record's `version` as you read it. If the record has changed since, the request is refused."
    return s.CharField(required=False, allow_blank=True, max_length=64, help_text=about)


@cache
def with_version(serializer: type[Input]) -> type[Input]:
    """`serializer` with a `version` field added."""
    return type("VersionInput" if serializer is Input else serializer.__name__, (serializer,), {"version": version()})


def number(low: int, high: int, **options: Any) -> s.IntegerField:
    return s.IntegerField(required=False, min_value=low, max_value=high, **options)


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "object", "properties": {"from_env": {"type": "string"}}}]}
)
class SecretOrText(s.CharField):
    def __init__(self) -> None:
        super().__init__(allow_blank=True, trim_whitespace=False, max_length=LONG_COMMAND)

    def run_validation(self, data: Any = s.empty) -> Any:
        if not isinstance(data, dict):
            return super().run_validation(data)
        if list(data) != ["from_env"] or not VARIABLE.match(str(data["from_env"])):
            raise s.ValidationError('Give text, or {"from_env": "NAME"} with the name of a variable.')
        return {"from_env": str(data["from_env"])}


def _variable_names(env: dict[str, Any]) -> None:
    for name in env:
        if not VARIABLE.match(name):
            raise s.ValidationError(f"{name!r} is not a variable name. Use letters, digits and underscores.")


def _role_names(by_role: dict[str, Any]) -> None:
    for role in by_role:
        if role not in Role.values:
            raise s.ValidationError(f"There is no Role {role}. Use {', '.join(Role.values)}.")


def distinct_names(entries: list[dict[str, Any]]) -> None:
    names = Counter(entry.get("name") for entry in entries)
    if twice := next((name for name, count in names.items() if count > 1), None):
        raise s.ValidationError(f"The name {twice} is used twice.")


def valid_pattern(pattern: str) -> None:
    if ".." in pattern.split("/"):
        raise s.ValidationError(f"{pattern} leaves the repository. Give a pattern from its root.")
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error) as error:
        raise s.ValidationError(f"{pattern} is not a valid pattern. They read like .gitignore lines.") from error


def reference(records: QuerySet[Any], **options: Any) -> Any:
    missing = f"There is no {records.model.__name__} with the id {{pk_value}}."
    return s.PrimaryKeyRelatedField(
        queryset=records, pk_field=s.CharField(), error_messages={"does_not_exist": missing}, **options
    )


class ProjectReference(s.PrimaryKeyRelatedField[Project]):
    def to_internal_value(self, data: Any) -> Project:
        typed, projects = s.CharField().run_validation(data), _ACTIVE_PROJECTS.order_by("created_at")
        found = list(projects.filter(pk=typed) or projects.filter(name=typed))
        if len(found) == 1:
            return found[0]
        known = ", ".join(f"{project.name} ({project.id})" for project in found or projects[:10])
        if found:
            raise s.ValidationError(f"Several Projects are named {typed}. Use one of these ids: {known}.")
        fix = f"Add the repository first, or use one of {known}." if known else "Add the repository first."
        raise s.ValidationError(f"There is no Project with the id or the name {typed}. {fix}")


def project_reference(**options: Any) -> Any:
    help_text = "The Project's id or name."
    return ProjectReference(queryset=_ACTIVE_PROJECTS, pk_field=s.CharField(), help_text=help_text, **options)


def work_references(**options: Any) -> s.ListField:
    return s.ListField(child=reference(Work.objects.all()), max_length=200, **options)


def environment() -> s.DictField:
    return s.DictField(child=SecretOrText(), required=False, validators=[_variable_names])


def _check_field(declared: FieldInfo) -> s.Field[Any, Any, Any, Any]:
    setting = declared.metadata[0]
    if setting.choices:
        return s.ChoiceField(list(setting.choices), required=False)
    if declared.annotation is str:
        return s.CharField(
            max_length=setting.limit, required=declared.is_required(), allow_blank=not declared.is_required()
        )
    if declared.annotation is int:
        return number(int(setting.is_seconds), setting.limit)
    return s.BooleanField(required=False) if declared.annotation is bool else texts(validators=[valid_pattern])


class CheckInput(Input):
    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        return {name: _check_field(declared) for name, declared in Check.model_fields.items()}

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and isinstance(data.get("network"), bool):
            data = {**data, "network": "shared" if data["network"] else "none"}
        return super().to_internal_value(data)

    def validate_junit(self, pattern: str) -> str:
        parts = PurePosixPath(pattern).parts
        if pattern and (not parts or pattern.startswith(("/", "~", "$")) or {"..", ".git"} & set(parts)):
            raise s.ValidationError(
                f"{pattern} is not a file in the worktree. Give its path from where the check runs."
            )
        if any("**" in part and part != "**" for part in parts):
            raise s.ValidationError("** must stand alone between slashes, as in **/TEST-*.xml.")
        return pattern

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # In a partial update of a Project, each check must still be whole.
        if not {"name", "command"} <= set(attrs):
            raise s.ValidationError("A check needs a name and a command.")
        return attrs


def _positive_amount(number: float) -> None:
    if not 0 < number <= 1e9:
        raise s.ValidationError("Give more than 0, and at most a billion. For no limit, leave it out.")


class SpendingInput(Input):
    """What agents may spend. A key that is left out is not limited."""

    cost_usd = s.FloatField(required=False, allow_null=True, validators=[_positive_amount])
    tokens = number(1, 10**15, allow_null=True)
    agent_minutes = s.FloatField(required=False, allow_null=True, validators=[_positive_amount])

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {name: limit for name, limit in attrs.items() if limit is not None}


def _roles_that_can_fail_a_round(by_role: dict[str, Any]) -> None:
    for role, names in by_role.items():
        if names and role not in (Role.PLANNER, Role.EXECUTOR):
            raise s.ValidationError(f"Only the planner and the executor can fail a round, not the {role}.")


def _no_built_in_name(name: str) -> None:
    if name in (*Role.values, *Phase.values):
        raise s.ValidationError(f"{name} is the name of a Role or a phase. Name the review after its subject.")


class ReviewInput(Input):
    name = s.RegexField(
        r"\A[^\W_][\w -]*\Z",
        max_length=40,
        validators=[_no_built_in_name],
        error_messages={"invalid": "Use letters, digits, spaces, - and _, such as security."},
    )
    profile = s.CharField()
    instructions = text(20_000)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # In a partial update of a Project, each review must still be whole.
        if not {"name", "profile"} <= set(attrs):
            raise s.ValidationError("A review needs a name and a profile.")
        return attrs


class Defaults(Input):
    """The settings that a Project has as defaults for its Works, and that a Work can also set."""

    checks = s.ListField(child=CheckInput(), required=False, max_length=100, validators=[distinct_names])
    env = environment()
    bindings = s.DictField(child=s.CharField(), required=False, validators=[_role_names])
    fallbacks = s.DictField(child=texts(), required=False, validators=[_role_names])
    approval_policy = s.ChoiceField(ApprovalPolicy.choices, required=False)
    resume_after_quota = s.BooleanField(required=False)
    return_to_preferred = s.BooleanField(required=False)
    escalation = s.DictField(child=texts(), required=False, validators=[_role_names, _roles_that_can_fail_a_round])
    escalate_after = number(1, 100)
    reviews = s.ListField(child=ReviewInput(), required=False, max_length=10, validators=[distinct_names])
    serialize_overlapping = s.BooleanField(required=False)
    resolve_conflicts = s.BooleanField(required=False)
    base_on_remote = s.BooleanField(required=False)
    target_branch = text(255)


def validated(serializer_class: type[s.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    serializer = serializer_class(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
