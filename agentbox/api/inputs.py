"""The shapes of requests. Pages pass their forms through these too. The rules live in the actions."""

import math
import re
from base64 import b64decode
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from pathspec import GitIgnoreSpec
from rest_framework import serializers as s

from runs.harnesses import HARNESSES
from works.attachment_limit import too_large
from works.attachments import Attachment
from works.models import Portfolio, Project, Work
from works.vocabulary import ApprovalPolicy, Capability, Role
from works.workflow import WORKFLOWS

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LONG_TEXT = 200_000
# Linux takes no longer argument or variable.
LONG_COMMAND = 30_000
NO_OBJECTIVE = "Say what is to be done."
YEAR_S = 365 * 24 * 3600


class Input(s.Serializer[Any]):
    """A misspelt field is refused instead of ignored. Null leaves a field out, or in a PATCH clears it."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields]:
                raise s.ValidationError(
                    {name: [f"There is no such field. Known: {', '.join(self.fields)}."] for name in unknown}
                )
            if unstorable := [name for name, value in data.items() if _holds_unstorable(value)]:
                raise s.ValidationError(
                    {name: ["Null characters and lone surrogates are not allowed."] for name in unstorable}
                )
            if self.partial:
                data = {name: _empty(self.fields[name]) if value is None else value for name, value in data.items()}
            else:
                data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


def _holds_unstorable(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_unstorable, [*value, *value.values()] if isinstance(value, dict) else value))
    return isinstance(value, str) and _UNSTORABLE.search(value) is not None


def _empty(field: object) -> Any:
    kinds: dict[type, Any] = {s.CharField: "", s.ListField: [], s.DictField: {}}
    return next((value for kind, value in kinds.items() if isinstance(field, kind)), None)


class Prose(s.CharField):
    """A number is fine as a name or a reference, but as a task it is a mistake."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


def criteria() -> s.ListField:
    return s.ListField(child=Prose(max_length=10_000), required=False, max_length=1000)


def text(max_length: int = LONG_TEXT) -> s.CharField:
    return s.CharField(required=False, allow_blank=True, max_length=max_length)


def texts(max_length: int = 4096, **options: Any) -> s.ListField:
    return s.ListField(child=s.CharField(max_length=max_length, **options), required=False, max_length=1000)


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
        if list(data) != ["from_env"] or not _VARIABLE.match(str(data["from_env"])):
            raise s.ValidationError('Give text, or {"from_env": "NAME"} with the name of a variable.')
        return {"from_env": str(data["from_env"])}


def _variable_names(env: dict[str, Any]) -> None:
    for name in env:
        if not _VARIABLE.match(name):
            raise s.ValidationError(f"{name!r} is not a variable name. Use letters, digits and underscores.")


def _role_names(by_role: dict[str, Any]) -> None:
    for role in by_role:
        if role not in Role.values:
            raise s.ValidationError(f"There is no Role {role}. Use {', '.join(Role.values)}.")


def _distinct_names(entries: list[dict[str, Any]]) -> None:
    names = [entry.get("name") for entry in entries]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise s.ValidationError(f"The name {twice} is used twice.")


def _pattern(pattern: str) -> None:
    if ".." in pattern.split("/"):
        raise s.ValidationError(f"{pattern} leaves the repository. Give a pattern from its root.")
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error) as error:
        raise s.ValidationError(f"{pattern} is not a valid pattern. They read like .gitignore lines.") from error


def _inner_folder(path: str) -> None:
    if path.startswith("/") or {"..", ".git"} & set(path.split("/")) or not path.strip("./"):
        raise s.ValidationError(f"{path} is no folder inside the repository. Give its path from the root.")


def _resource_name(name: str) -> None:
    if not re.fullmatch(r"[\w .:-]+", name):
        raise s.ValidationError("Use letters, digits, spaces, dots, colons and dashes.")


def _endpoint(url: str) -> None:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise s.ValidationError(f"This is not an address: {error}.") from error
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise s.ValidationError("Give an address that starts with http:// or https://.")
    if parts.username or parts.password:
        raise s.ValidationError("The address holds a password, which would be stored. Name a key variable instead.")


def reference(records: QuerySet[Any], fix: str = "", **options: Any) -> Any:
    missing = f"There is no {records.model.__name__} with the id {{pk_value}}. {fix}".strip()
    return s.PrimaryKeyRelatedField(
        queryset=records, pk_field=s.CharField(), error_messages={"does_not_exist": missing}, **options
    )


def project_reference() -> Any:
    return reference(Project.objects.filter(removed_at=None), "Add the repository first.")


def work_references(**options: Any) -> s.ListField:
    return s.ListField(child=reference(Work.objects.all()), max_length=200, **options)


def environment() -> s.DictField:
    return s.DictField(child=SecretOrText(), required=False, validators=[_variable_names])


class CheckInput(Input):
    name = s.CharField(max_length=100)
    command = s.CharField(max_length=LONG_COMMAND)
    stage = s.ChoiceField(["work", "integration", "release"], required=False)
    heavy = s.BooleanField(required=False)
    timeout_s = number(1, YEAR_S)
    network = s.ChoiceField(["shared", "none"], required=False)
    paths = texts(validators=[_pattern])

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and isinstance(data.get("network"), bool):
            data = {**data, "network": "shared" if data["network"] else "none"}
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # In a partial update of a Project, each check must still be whole.
        if not {"name", "command"} <= set(attrs):
            raise s.ValidationError("A check needs a name and a command.")
        return attrs


class AttachmentInput(Input):
    name = s.CharField(max_length=255)
    content = s.CharField(trim_whitespace=False, allow_blank=True, help_text="In base64.")

    def validate(self, attrs: dict[str, Any]) -> Attachment:
        try:
            return Attachment(attrs["name"], b64decode("".join(attrs["content"].split()), validate=True))
        except ValueError as error:
            raise s.ValidationError(f"The content of {attrs['name']} is not base64.") from error


def _small_enough(attachments: list[Attachment]) -> None:
    if problem := too_large([(each.name, len(each.content)) for each in attachments]):
        raise s.ValidationError(problem)


def attachments() -> s.ListField:
    return s.ListField(child=AttachmentInput(), required=False, max_length=20, validators=[_small_enough])


class _Defaults(Input):
    """What a Project sets for all of its Works, and a Work for itself."""

    checks = s.ListField(child=CheckInput(), required=False, max_length=100, validators=[_distinct_names])
    env = environment()
    bindings = s.DictField(child=s.CharField(), required=False, validators=[_role_names])
    fallbacks = s.DictField(child=texts(), required=False, validators=[_role_names])
    approval_policy = s.ChoiceField(ApprovalPolicy.choices, required=False)
    resume_after_quota = s.BooleanField(required=False)
    serialize_overlapping = s.BooleanField(required=False)
    resolve_conflicts = s.BooleanField(required=False)
    base_on_remote = s.BooleanField(required=False)
    target_branch = text(255)


class ProjectInput(_Defaults):
    path = s.CharField(max_length=4096)
    name = text(200)
    merge_strategy = s.ChoiceField(Project.MergeStrategy.choices, required=False)
    setup_command = text(LONG_COMMAND)
    format_command = text(LONG_COMMAND)
    teardown_command = text(LONG_COMMAND)
    preview_command = text(LONG_COMMAND)
    sockets = texts()
    exclusive = texts(100, validators=[_resource_name])
    build_paths = texts(validators=[_inner_folder])
    try_checks = s.BooleanField(required=False, help_text="Try its setup and checks at once. By default, on adding it.")
    publish_command = text(LONG_COMMAND)
    publish_env = environment()
    copy_files = texts(validators=[_pattern])
    read_paths = texts()
    write_paths = texts()
    accepted_gaps = s.ListField(child=s.ChoiceField(Capability.choices), required=False)
    max_agents = number(1, 1000)
    attempt_timeout_s = number(1, YEAR_S)
    attempt_silence_s = number(1, YEAR_S)
    setup_timeout_s = number(1, YEAR_S)
    command_silence_s = number(1, YEAR_S, allow_null=True)


class McpServerInput(Input):
    name = s.RegexField(r"\A[\w-]{1,64}\Z")
    command = s.CharField(required=False, max_length=4096)
    args = texts(LONG_COMMAND, allow_blank=True, trim_whitespace=False)
    env = environment()
    url = s.CharField(required=False, validators=[_endpoint])
    headers = s.DictField(child=SecretOrText(), required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "name" not in attrs or ("command" in attrs) == ("url" in attrs):
            raise s.ValidationError("An MCP server needs a name, and either a command or a url.")
        return attrs


class ProfileInput(Input):
    name = s.RegexField(
        r"\A\w[\w.-]{0,99}\Z", error_messages={"invalid": "Use letters, digits, dots, dashes and underscores."}
    )
    harness = s.ChoiceField(list(HARNESSES), error_messages={"invalid_choice": f"Use one of {', '.join(HARNESSES)}."})
    command = texts(LONG_COMMAND, allow_blank=True, trim_whitespace=False)
    model = text(200)
    base_url = s.CharField(required=False, allow_blank=True, max_length=2000, validators=[_endpoint])
    api_key_env = text(200)
    env = environment()
    instructions = text()
    skills = texts()
    mcp_servers = s.ListField(child=McpServerInput(), required=False, validators=[_distinct_names])
    options = s.DictField(required=False)
    account = text(200)
    max_agents = number(1, 1000, allow_null=True)
    read_paths = texts()

    def validate_command(self, command: list[str]) -> list[str]:
        if command and not command[0].strip():
            raise s.ValidationError("The first entry must be the program.")
        return command

    def validate_api_key_env(self, name: str) -> str:
        looks_random = re.search(r"(?=[^_]*[a-z])(?=[^_]*\d)[^_]{16}", name)
        if looks_random or not (name == "" or _VARIABLE.match(name)):
            raise s.ValidationError(
                "Give the name of the variable that holds the key, such as DEEPSEEK_API_KEY, not the key."
            )
        return name

    def validate_options(self, options: dict[str, Any]) -> dict[str, Any]:
        for name, value in options.items():
            if not isinstance(value, str | int | float) or value in (math.inf, -math.inf):
                raise s.ValidationError(f"{name} must be text, a number, true or false.")
        if options.get("max_retries", 0) not in range(21):
            raise s.ValidationError("max_retries must be a whole number from 0 to 20.")
        return options


class WorkInput(_Defaults):
    project = project_reference()
    objective = Prose(required=False, max_length=LONG_TEXT, error_messages={"blank": NO_OBJECTIVE})
    issue = s.RegexField(
        r"\A(#?[0-9]{1,10}|https://[\w.-]+/[\w.-]+/[\w.-]+/issues/[0-9]{1,10})([/?#].*)?\Z",
        required=False,
        error_messages={"invalid": "Give the number or the address of a GitHub issue."},
        help_text="A GitHub issue, in place of `objective`. Its checklist gives the criteria.",
    )
    criteria = criteria()
    workflow = s.ChoiceField(
        list(WORKFLOWS), required=False, error_messages={"invalid_choice": f"Use one of {', '.join(WORKFLOWS)}."}
    )
    plan_approval = s.BooleanField(required=False)
    allowed_paths = texts(validators=[_pattern])
    requires = s.ListField(child=s.ChoiceField(Capability.choices), required=False)
    priority = number(0, 4)
    task_ref = text(500)
    max_rounds = number(1, 100)
    base = text(255)
    start = s.BooleanField(required=False)
    depends_on = work_references(required=False)
    portfolio = reference(Portfolio.objects.all(), required=False)
    supersedes = reference(Work.objects.all(), required=False)
    merge_when_green = s.BooleanField(required=False)
    fixes = texts(100)
    attachments = attachments()
    template = s.CharField(required=False, help_text="A template's name or id. The other fields win over its own.")


class AmendInput(Input):
    objective = Prose(required=False, max_length=LONG_TEXT, error_messages={"blank": NO_OBJECTIVE})
    criteria = criteria()
    reason = text(10_000)


class ReplaceInput(Input):
    role = s.ChoiceField(Role.choices)
    profile = s.CharField()
    reason = text(10_000)


class MessageInput(Input):
    text = Prose(max_length=LONG_TEXT, error_messages={"blank": "Write the message first."})
    attachments = attachments()


class FindingInput(Input):
    path = s.CharField(max_length=4096, trim_whitespace=False)
    line = number(1, 1_000_000_000)
    text = s.CharField(max_length=10_000, error_messages={"blank": "Write the comment first."})


class CommentInput(Input):
    findings = s.ListField(child=FindingInput(), allow_empty=False, max_length=200)
    text = text()


class AcceptInput(Input):
    plan = text()


class AcceptGapInput(Input):
    capabilities = s.ListField(child=s.ChoiceField(Capability.choices), allow_empty=False)
    for_project = s.BooleanField(required=False)


class IntegrateInput(Input):
    head_sha = text(64)
    message = text()


class RecheckInput(Input):
    check = text(100)


class WaiveInput(Input):
    check = text(100)
    review = s.BooleanField(required=False)
    reason = text(10_000)


class ImportInput(Input):
    source = s.ChoiceField([name for name, each in HARNESSES.items() if each.own_setup], required=False)  # type: ignore[assignment]


class PullRequestInput(Input):
    head_sha = text(64)
    draft = s.BooleanField(required=False)


class CleanupInput(Input):
    save = s.BooleanField(required=False)  # type: ignore[assignment]


class AnswerInput(Input):
    decision = s.ChoiceField(["allow", "deny"])
    note = text(10_000)
    remember = s.BooleanField(required=False)


def validated(shape: type[s.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
