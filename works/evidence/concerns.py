"""Records the concerns about a Work's head. Call with the Work's row locked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from works import ledger
from works.actor import Actor
from works.config.secrets import masker_for
from works.models import Concern, Work

MAX_PATHS = 50
MAX_DETAIL = 2000
# The kinds that are found before the checks. The Executor gets one chance to remove their cause.
SCREENED = (Concern.Kind.SECRET, Concern.Kind.BULK)


@dataclass(frozen=True)
class Found:
    """A concern before it is recorded. `detail` is plain text, for a person and for the Reviewer."""

    kind: Concern.Kind
    detail: str
    paths: Sequence[str] = ()


def record_concerns(
    work: Work, found: Iterable[Found], actor: Actor, *, kinds: Collection[str], inherited: bool = False
) -> None:
    """Replace the head's concerns of these kinds with `found`. A concern that is found again stays accepted."""
    wanted = [(each.kind, each.detail, list(each.paths[:MAX_PATHS])) for each in found]
    if wanted:
        mask = masker_for(work).data
        wanted = [(kind, mask(detail)[:MAX_DETAIL], mask(paths)) for kind, detail, paths in wanted]
    for concern in work.concerns.filter(commit=work.head_sha, kind__in=kinds, inherited=inherited, withdrawn=False):
        if (same := (concern.kind, concern.detail, concern.paths)) in wanted:
            wanted.remove(same)
        else:
            ledger.change(concern, "withdrawn", actor, withdrawn=True)
    for kind, detail, paths in wanted:
        concern = Concern(work=work, commit=work.head_sha, kind=kind, detail=detail, paths=paths, inherited=inherited)
        ledger.create(concern, actor, "kind", "commit", "detail")


def inherited_concerns(work: Work) -> list[Found]:
    """The open concerns of another Work whose unmerged commits this Work builds on."""
    if work.base == work.target_branch:
        return []
    at_base = Concern.objects.filter(commit=work.base_sha, withdrawn=False, accepted_by="").exclude(work=work)
    concerns = list(at_base.select_related("work").order_by("created_at"))
    if concerns and (tip := work.target_tip()) and work.project.repository.is_ancestor(work.base_sha, tip):
        return []
    return [
        Found(Concern.Kind(each.kind), f"In {each.work.mention}, which this builds on: {each.detail}", each.paths)
        for each in concerns
    ]
