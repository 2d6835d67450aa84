"""Tries a commit's checks in a clean room, and reuses what has passed there before."""

from dataclasses import dataclass

from django.utils import timezone

from runs.checking import describe_run, run_check
from runs.claims import Interrupted
from runs.clean_room import CleanRoom, SetupFailed
from works import files, ledger
from works.checks import Check
from works.models import CheckRun


@dataclass(frozen=True)
class Trial:
    runs: list[CheckRun]
    # Empty if setup and every check passed.
    problem: str = ""


def try_out(room: CleanRoom, checks: list[Check], *, where: str, candidate_of: str = "", reuse: bool = True) -> Trial:
    """It ends at the first failure. `where` says in words what the commit is."""
    tree = room.project.repository.tree_of(room.head)
    records = [describe_run(room, check, tree=tree, candidate_of=candidate_of) for check in checks]
    runs = [record for record in records if reuse and _reuse(room, record)]
    remaining = [(check, record) for check, record in zip(checks, records, strict=True) if not record.reused_from]
    if not remaining:
        return Trial(runs)
    try:
        with room.prepared():
            for check, record in remaining:
                runs.append(run_check(room, check, record))
                if record.status != CheckRun.Status.PASSED:
                    break
    except SetupFailed as error:
        return Trial(runs, error.detail)
    last = runs[-1]
    if last.status == CheckRun.Status.CANCELLED:
        raise Interrupted
    if last.status == CheckRun.Status.PASSED:
        return Trial(runs)
    if any(record.reused_from for record in records[: records.index(last)]):
        # It may need what an earlier check builds.
        return try_out(room, checks, where=where, candidate_of=candidate_of, reuse=False)
    output = files.tail(last.log.path, 3000).strip() if last.log else ""
    return Trial(runs, f"The check {last.name} fails {where}, in a clean worktree. {last.detail}\n{output}".strip())


def _reuse(room: CleanRoom, record: CheckRun) -> bool:
    """Only if the latest real run for this tree, command and fingerprint passed."""
    equal = {name: getattr(record, name) for name in ("project", "tree", "command", "fingerprint")}
    decided = CheckRun.objects.filter(**equal, reused_from=None).exclude(status__in=("running", "cancelled"))
    earlier = decided.order_by("created_at").last()
    if earlier is None or earlier.status != CheckRun.Status.PASSED:
        return False
    record.reused_from, record.log, record.exit_code = earlier, earlier.log, earlier.exit_code
    record.status, record.ended_at = earlier.status, timezone.now()
    record.detail = f"Reused: the same files passed it at {earlier.revision[:12]}."
    with room.claim.transaction():
        ledger.create(record, room.claim.actor, "name", "revision", "status", "reused_from")
    return True
