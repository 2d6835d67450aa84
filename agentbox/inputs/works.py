"""Request serializers for Works."""

from base64 import b64decode
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from agentbox.inputs.fields import (
    LONG_TEXT,
    NO_OBJECTIVE,
    Defaults,
    Input,
    Prose,
    SpendingInput,
    number,
    project_reference,
    reference,
    text,
    texts,
    valid_pattern,
    work_references,
)
from works.evidence.attachment_limit import size_limit_error
from works.evidence.attachments import Attachment
from works.models import Portfolio, Work
from works.vocabulary import Capability, Keep, Role
from works.workflows.definitions import WORKFLOWS


def criteria() -> s.ListField:
    return s.ListField(child=Prose(max_length=10_000), required=False, max_length=1000)


class AttachmentInput(Input):
    name = s.CharField(max_length=255)
    content = s.CharField(trim_whitespace=False, allow_blank=True, help_text="In base64.")

    def validate(self, attrs: dict[str, Any]) -> Attachment:
        try:
            return Attachment(attrs["name"], b64decode("".join(attrs["content"].split()), validate=True))
        except ValueError as error:
            raise s.ValidationError(f"The content of {attrs['name']} is not base64.") from error


def _within_size_limit(attachments: list[Attachment]) -> None:
    if problem := size_limit_error([(each.name, len(each.content)) for each in attachments]):
        raise s.ValidationError(problem)


def attachments() -> s.ListField:
    return s.ListField(child=AttachmentInput(), required=False, max_length=20, validators=[_within_size_limit])


class WorkInput(Defaults):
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
    allowed_paths = texts(validators=[valid_pattern])
    requires = s.ListField(child=s.ChoiceField(Capability.choices), required=False)
    priority = number(0, 4)
    task_ref = text(500)
    max_rounds = number(1, 100)
    limits = SpendingInput(required=False)
    base = text(255)
    start = s.BooleanField(required=False)
    depends_on = work_references(required=False)
    portfolio = reference(Portfolio.objects.all(), required=False)
    supersedes = reference(Work.objects.all(), required=False)
    merge_when_green = s.BooleanField(required=False)
    fixes = texts(100)
    attachments = attachments()
    template = s.CharField(required=False, help_text="A template's name or id. The other fields win over its own.")


class CompareInput(Input):
    executors = s.ListField(
        child=s.CharField(),
        allow_empty=False,
        error_messages={"empty": "Name the agents to try."},
        help_text="A Profile for each new candidate.",
    )
    judge = s.CharField(required=False, allow_blank=True, help_text="A Profile that recommends a candidate.")


class ComparisonInput(CompareInput, WorkInput):
    pass


class ChooseInput(Input):
    work = reference(Work.objects.all())


class AmendInput(Input):
    objective = Prose(required=False, max_length=LONG_TEXT, error_messages={"blank": NO_OBJECTIVE})
    criteria = criteria()
    reason = text(10_000)


@extend_schema_field({"anyOf": [{"type": "string", "enum": Role.values}, {"type": "string"}]})
class SeatName(s.CharField):
    pass


class ReplaceInput(Input):
    role = SeatName(max_length=40, help_text="A Role, or the name of a further review.")
    profile = s.CharField()
    reason = text(10_000)
    keep = s.ChoiceField(Keep.choices, required=False, help_text="What the successor gets. By default, all.")


class RewindInput(Input):
    attempt = s.CharField(max_length=40, help_text="The id or the number of the first Attempt to undo.")
    reason = text(10_000)
    profile = s.CharField(required=False, allow_blank=True, help_text="Takes over that Attempt's Role.")


class RestoreInput(Input):
    decision = s.IntegerField(required=False, min_value=1, help_text="The number of a rewind's Decision.")
    reason = text(10_000)


class SetLimitsInput(Input):
    limits = SpendingInput(help_text="They replace the Work's present limits.")


class AskInput(Input):
    text = Prose(max_length=10_000, error_messages={"blank": "Write the question first."})
    profile = s.CharField(
        required=False, allow_blank=True, help_text="The Profile that answers. By default, the Executor."
    )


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


class TaskInput(Input):
    objective = Prose(max_length=LONG_TEXT, error_messages={"blank": NO_OBJECTIVE})
    criteria = criteria()
    allowed_paths = texts(validators=[valid_pattern])
    depends_on = s.ListField(child=s.IntegerField(), required=False, help_text="Indexes into the list, from 0.")


class AcceptInput(Input):
    tasks = s.ListField(child=TaskInput(), required=False, help_text="For a split, in place of the proposal.")
    plan = text()
    answers = text()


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


class PullRequestInput(Input):
    head_sha = text(64)
    draft = s.BooleanField(required=False)


class CleanupInput(Input):
    save = s.BooleanField(required=False)  # type: ignore[assignment]


class AnswerInput(Input):
    decision = s.ChoiceField(["allow", "deny"])
    note = text(10_000)
    remember = s.BooleanField(required=False)
