"""Records the winner of a Comparison. Choosing, merging or pushing a candidate makes it the winner."""

from runs.actions.relations.dependencies import supersede
from runs.lifecycle.next_job import ask_to_end, comparing_job, queue_cleanup
from runs.lifecycle.steering import cancel
from works import ledger
from works.actor import Actor
from works.decisions import decide
from works.models import Comparison, Decision, Work
from works.vocabulary import Intent, Status


def choose_candidate(work: Work, actor: Actor) -> None:
    """Make the Work its Comparison's choice, unless it has none or that is decided. Call with the Work's row locked."""
    if not (comparison := work.comparison) or not work.awaits_choice:
        return
    ledger.change(comparison, "decided", actor, chosen=work)
    decide(work, Decision.Kind.COMPARISON, f"Chose this one of {comparison.candidates.count()} candidates.", actor)
    for other in comparison.candidates.exclude(pk=work.pk).filter(superseded_by=None, merged_sha=""):
        supersede(work=other, by=work, actor=actor)
    if job := comparing_job(comparison):
        ask_to_end(job, actor)
    dismiss_judge(comparison, actor)


def dismiss_judge(comparison: Comparison, actor: Actor) -> None:
    judge = Work.objects.select_for_update().filter(pk=comparison.judge_work_id).first()
    if judge and not judge.has_ended and judge.intent != Intent.CANCEL:
        cancel(judge, actor)
    elif judge and judge.status == Status.COMPLETED and judge.worktree_path:
        queue_cleanup(judge, actor)
