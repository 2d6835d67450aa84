"""Asks a judge which candidate it recommends, without naming their agents, and reads its answer."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from works.evidence.attachments import Attachment
from works.git.changes import patch_between
from works.handoff.render import render
from works.models import Comparison, Work
from works.vocabulary import Role

DIFF_BYTES = 1 << 20
_SHARED = (
    "project",
    "priority",
    "target_branch",
    "approval_policy",
    "limits",
    "env",
    "requires",
    "accepted_gaps",
    "withheld",
    "budget",
)
_OPENS_WITH = re.compile(r"\W*(?i:(?:I )?recommend\w*\W+)?(?i:candidate)\W+([A-Z])\b(?:[*`]*\s*[^\w\s'\u2019]|\W*$)")


def judge_request(comparison: Comparison, candidates: Sequence[Work]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of a Work that only reads, and which Work and commit each letter in it stands for."""
    # By commit, so that the order says nothing of the agents.
    lettered = dict(zip(ascii_uppercase, sorted(candidates, key=lambda work: work.head_sha), strict=False))
    first = candidates[0]
    request = {name: getattr(first, name) for name in _SHARED} | {
        "objective": render("judge", work=first, letters=list(lettered)),
        "workflow": "explore",
        "bindings": {Role.EXPLORER.value: comparison.judge},
        "base": comparison.base_sha,
        "attachments": [Attachment(f"candidate-{letter}.diff", _diff(work)) for letter, work in lettered.items()],
    }
    return request, {letter: {"work": work.id, "commit": work.head_sha} for letter, work in lettered.items()}


def _diff(work: Work) -> bytes:
    patch = patch_between(work.project.repository, work.base_sha, work.head_sha, size=DIFF_BYTES + 1)
    return patch if len(patch) <= DIFF_BYTES else patch[:DIFF_BYTES] + b"\n[The rest of this diff is left out.]\n"


def recommended_in(summary: str, judged: Mapping[str, Mapping[str, str]]) -> Mapping[str, str] | None:
    """The Work and commit of the candidate that the judge's summary begins with. None if that is unclear."""
    opening = _OPENS_WITH.match(summary)
    return judged.get(opening[1]) if opening else None
