"""Finds out whose fault a failed check is: the Work's, its base's, or this machine's."""

from contextlib import suppress
from dataclasses import dataclass

from runs.checking import describe_run, run_check
from runs.claims import Interrupted
from runs.clean_room import CleanRoom, SetupFailed
from runs.symptoms import Symptom, account_of_failure, symptom_of
from runs.trials import latest_like
from runs.workspace import Workspace
from works import ledger
from works.checks import Check, is_meant_to_fix
from works.models import CheckRun, Decision
from works.transitions import Wait
from works.vocabulary import Reason

NOT_THE_WORKS = "That is not this Work's doing, so leave it to a person."


@dataclass(frozen=True)
class Excuse:
    """Why a failure is not the Executor's to mend."""

    run: CheckRun
    symptom: Symptom | None


def _symptom(run: CheckRun) -> Symptom | None:
    return symptom_of(run.command, run.log.path if run.log else None)


def excuses_for(workspace: Workspace, failed: list[tuple[Check, CheckRun]]) -> list[Excuse]:
    work = workspace.work
    if work.is_direct_edit:
        return []
    excused, doubtful = [], []
    insisted = work.decisions.filter(data__has_key="fixes").values_list("data__fixes", flat=True)
    sent_anyway = {name for names in insisted for name in names}
    for check, run in failed:
        symptom = _symptom(run)
        if symptom and symptom.is_sure and check.name not in sent_anyway and is_meant_to_fix(work, check):
            excused.append(Excuse(run, symptom))
        elif not is_meant_to_fix(work, check):
            doubtful.append((check, run))
    red = _red_on_base(workspace, doubtful) if doubtful else set()
    for _, run in doubtful:
        symptom = _symptom(run)
        if run.name in red or (symptom and symptom.is_fleeting):
            excused.append(Excuse(run, symptom))
    with workspace.claim.transaction():
        for excuse in (each for each in excused if NOT_THE_WORKS not in each.run.detail):
            ledger.change(
                excuse.run, "excused", workspace.claim.actor, detail=f"{excuse.run.detail} {NOT_THE_WORKS}".strip()
            )
    return excused


def _red_on_base(workspace: Workspace, failed: list[tuple[Check, CheckRun]]) -> set[str]:
    """A known result counts if the machine looked the same then, and nobody has asked for a retry since."""
    work = workspace.work
    room = CleanRoom(workspace.claim, work, work.base_sha)
    tree = work.project.repository.tree_of(work.base_sha)
    retry = work.decisions.filter(kind=Decision.Kind.RETRY).order_by("number").last()
    on_base, unknown = {}, []
    for check, run in failed:
        record = describe_run(room, check, tree=tree)
        known = latest_like(record)
        trusted = known and (not retry or known.created_at > retry.created_at)
        if known and trusted and _symptom(run) == (_symptom(known) if known.status in CheckRun.RED else None):
            on_base[check.name] = known
        else:
            # It says something about the Project, and other Works on this base can use it.
            record.work = None
            unknown.append((check, record))
    if unknown:
        # If setup fails there, nothing is known, and the Executor gets the failure as usual.
        with suppress(SetupFailed), room.prepared():
            on_base |= {check.name: run_check(room, check, record) for check, record in unknown}
    if any(run.status == CheckRun.Status.CANCELLED for run in on_base.values()):
        raise Interrupted
    return {name for name, run in on_base.items() if run.status in CheckRun.RED}


def wait_for(excuses: list[Excuse], base_sha: str) -> Wait:
    paragraphs = [
        f"The check {run.name} "
        + (f"cannot pass on this machine. {symptom.fix}" if symptom else f"already fails on the base, {base_sha[:12]}.")
        + f"\n{account_of_failure(run.command, run.log.path if run.log else None)}"
        for run, symptom in ((excuse.run, excuse.symptom) for excuse in excuses)
    ]
    ways_out = "Mend that and retry, waive the check, or send it to the Executor."
    reason = Reason.ENVIRONMENT if any(excuse.symptom for excuse in excuses) else Reason.RED_ON_BASE
    return Wait(reason, "\n\n".join([*paragraphs, ways_out]))
