"""Installs an agent's tested version. The Job's result holds the last line of progress."""

import time

from runs.claims import Claim
from runs.failures import Failure
from runs.harnesses import HARNESSES
from runs.models import Job
from works import home, ledger
from works.masking import without_credentials

PROGRESS_INTERVAL_S = 1


def run(claim: Claim) -> None:
    harness, shown_at = HARNESSES[claim.job.arguments["harness"]], 0.0
    assert harness.package

    def show(line: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= PROGRESS_INTERVAL_S:
            shown_at = time.monotonic()
            with claim.transaction():
                ledger.change(
                    claim.job, "progressed", claim.actor, result={"progress": without_credentials(line.strip())}
                )

    harness.package.install(home.harnesses(), show)
    with claim.transaction():
        claim.finish(
            Job.Status.SUCCEEDED, result={"progress": f"{harness.label} {harness.package.version} is installed."}
        )


def recover(claim: Claim, failure: Failure) -> None:
    with claim.transaction():
        claim.finish(Job.Status.FAILED, reason=without_credentials(failure.detail))
