"""Chooses the two revisions of a Work that a diff compares."""

from works.errors import WrongState
from works.evidence.diffs.target_merge import target_merged_in
from works.models import Attempt, Work


def diff_range(work: Work, attempt: Attempt | None = None, *, since_authorised: bool = False) -> tuple[str, str]:
    if attempt:
        return attempt.head_before, attempt.head_after or attempt.head_before
    if not since_authorised:
        return work.base_sha, work.head_sha
    if not work.authorised_sha:
        raise WrongState("Nobody has authorised a commit of this Work yet.")
    # Merge in the new base first, so that the diff omits the target's changes but shows resolved conflicts.
    return target_merged_in(work, work.authorised_sha, work.base_sha)[0], work.head_sha
