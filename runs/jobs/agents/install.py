"""Installs an agent's tested version. The Job's result shows the current step."""

from runs.failures import Failure
from runs.harnesses import HARNESSES
from runs.lifecycle.claims import Claim
from runs.models import Job
from works import home, ledger
from works.masking import without_credentials


def run(claim: Claim) -> None:
    harness = HARNESSES[claim.job.arguments["harness"]]
    assert harness.package

    def show(line: str) -> None:
        # The package manager's own lines are indented. There are hundreds, and each would be a ledger row.
        if not line.startswith(" "):
            with claim.transaction():
                ledger.change(claim.job, "progressed", claim.actor, result={"progress": line})

    harness.package.install(home.harnesses(), show)
    with claim.transaction():
        claim.finish(
            Job.Status.SUCCEEDED, result={"progress": f"{harness.label} {harness.package.version} is installed."}
        )


def recover(claim: Claim, failure: Failure) -> None:
    with claim.transaction():
        claim.finish(Job.Status.FAILED, reason=without_credentials(failure.detail))
