"""Finds and records the concerns about a Work's head commit, after its checks and before its review."""

from runs.checks.tampering import find_tampering
from runs.worktrees.workspace import Workspace
from works import ledger
from works.evidence.concerns import SCREENED, inherited_concerns, record_concerns
from works.models import Concern

# The other kinds come from the screening before the checks, and from the review.
_KINDS = set(Concern.Kind) - {*SCREENED, Concern.Kind.NOT_JUDGED}


def examine(workspace: Workspace) -> None:
    """Call once no failed check is left for the Executor to fix. A Work can't complete on an unexamined head.

    This may run checks in a scratch worktree, and raise Interrupted.
    """
    is_changed = workspace.work.head_sha != workspace.work.base_sha
    found = find_tampering(workspace) if is_changed else []
    inherited = inherited_concerns(workspace.work) if is_changed else []
    with workspace.claim.on_work() as work:
        record_concerns(work, inherited, workspace.claim.actor, kinds=Concern.Kind.values, inherited=True)
        record_concerns(work, found, workspace.claim.actor, kinds=_KINDS)
        ledger.change(work, "examined", workspace.claim.actor, examined_sha=work.head_sha)
