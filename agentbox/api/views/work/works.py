"""API routes that create, find and steer Works."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet, prefetch_related_objects
from drf_spectacular.utils import extend_schema
from rest_framework.fields import BooleanField
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates, post
from agentbox.api.filters import filter_by, search
from agentbox.api.views.queue import WorkDetailOutput
from agentbox.api.views.work.direct_edits import DirectEdits
from agentbox.api.views.work.work_records import WorkRecords
from agentbox.inputs import coordination, to_action, works
from agentbox.inputs.fields import Input, validated, with_version
from agentbox.outputs.records import WorkOutput
from agentbox.status.groups import NEEDS_YOU
from agentbox.status.reading import prefetch_for_reading
from runs import actions
from runs.actions import direct_edit, previews
from runs.actions.amend import amend_work
from runs.actions.ask import ask_about
from runs.actions.checks import waivers
from runs.actions.checks.commands import request_run
from runs.actions.checks.concerns import accept_merged_concerns
from runs.actions.checks.known_failures import accept_failures
from runs.actions.checks.send_back import send_back
from runs.actions.comparisons import compare_work
from runs.actions.limits import set_limits
from runs.actions.relations import dependencies
from runs.actions.rewind import restore_work, rewind_work
from runs.external_merges import request_sync
from runs.github.issues import refresh_action
from runs.github.pull_requests import request_pull
from runs.models import Job
from works.actor import Actor
from works.config.versions import at_version
from works.models import Work
from works.system.search import contains

Steer = Callable[..., Job | None]

# Each route's action and input serializer, by the route's last segment. The pages use this too.
STEERING: dict[str, tuple[Steer, type[Input]]] = {
    "start": (actions.start_work, Input),
    "stop": (actions.stop_work, Input),
    "cancel": (actions.cancel_work, Input),
    "retry": (actions.retry_work, Input),
    "replace": (actions.replace_role, works.ReplaceInput),
    "rewind": (rewind_work, works.RewindInput),
    "restore": (restore_work, works.RestoreInput),
    "message": (actions.send_message, works.MessageInput),
    "ask": (ask_about, works.AskInput),
    "compare": (compare_work, works.CompareInput),
    "limits": (set_limits, works.SetLimitsInput),
    "amend": (amend_work, works.AmendInput),
    "comment": (actions.send_findings, works.CommentInput),
    "accept": (actions.accept_result, works.AcceptInput),
    "accept-gap": (actions.accept_gap, works.AcceptGapInput),
    "accept-concerns": (accept_merged_concerns, Input),
    "integrate": (actions.integrate_work, works.IntegrateInput),
    "pull-request": (request_pull, works.PullRequestInput),
    "checkpoint": (actions.request_checkpoint, Input),
    "send-back": (send_back, Input),
    "cleanup": (actions.request_cleanup, works.CleanupInput),
    "recheck": (waivers.recheck, works.RecheckInput),
    "waive": (waivers.waive, works.WaiveInput),
    "accept-failures": (accept_failures, Input),
    "sync": (request_sync, Input),
    "start-preview": (previews.start_preview, Input),
    "stop-preview": (previews.stop_preview, Input),
    "depend": (dependencies.depend_on, coordination.DependInput),
    "prioritize": (dependencies.prioritize, coordination.PrioritizeInput),
    "supersede": (dependencies.supersede, coordination.SupersedeInput),
    "roll-back": (direct_edit.roll_back, coordination.RollBackInput),
    "finalize": (direct_edit.finalize, Input),
}


def matching(q: str) -> Q:
    return contains("objective", q) | contains("task_ref", q) | Q(pk__startswith=q) if q else Q()


def steering_action(name: str, work: Work, data: Any, actor: Actor) -> Callable[[], Job | None]:
    steer, serializer = STEERING[name]
    fields = validated(with_version(serializer), data)
    version = fields.pop("version", "")
    return at_version(work, version, partial(steer, work=work, actor=actor, **fields))


def _steering(name: str) -> Any:
    steer, serializer = STEERING[name]

    def view(self: "Works", request: Request, pk: str) -> Response:
        return self.acknowledge(lambda work: steering_action(name, work, request.data, self.actor))

    view.__name__, view.__doc__ = name.replace("-", "_"), steer.__doc__
    return post(with_version(serializer), WorkOutput, url_path=name)(view)


class Works(Collection, WorkRecords, DirectEdits):
    queryset = Work.objects.all()
    serializer_class = WorkOutput
    filters = filter_by(
        Work,
        *("project", "portfolio", "comparison", "parent", "status", "reason", "workflow", "task_ref"),
        needs_you=BooleanField(required=False, help_text="Whether it is under “Needs you” on the board."),
        q=search("Words of the objective or the task reference, or the start of an id."),
    )

    def filtered(self, q: str = "", needs_you: bool | None = None, **equal: Any) -> QuerySet[Any]:
        shown = prefetch_for_reading(self.get_queryset()).filter(matching(q), **equal)
        if needs_you is not None:
            shown = shown.filter(NEEDS_YOU if needs_you else ~NEEDS_YOU)
        return shown.select_related("pull_request__job").prefetch_related("bindings", "depends_on")

    @creates(works.WorkInput, WorkOutput)
    def create(self, request: Request) -> Response:
        return self.run_creation(to_action.work_action)

    @extend_schema(responses=WorkDetailOutput)
    def retrieve(self, request: Request, pk: str) -> Response:
        work = self.get_object()
        prefetch_related_objects([work], "integrations", "concerns")
        return Response(WorkDetailOutput(work).data)

    @post(coordination.RunInput, WorkOutput)
    def run(self, request: Request, pk: str) -> Response:
        """Run a check or a command on the Work's head, in a scratch worktree."""
        return self.run_action(request_run, "owner", coordination.RunInput)

    @post(None, WorkOutput)
    def refresh(self, request: Request, pk: str) -> Response:
        """Read the Work's GitHub issue again, and amend the Work if the issue has changed."""
        return self.acknowledge(lambda work: refresh_action(work=work, actor=self.actor))


for _name in STEERING:
    setattr(Works, _name.replace("-", "_"), _steering(_name))
