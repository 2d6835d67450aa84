"""How an Attempt's conversation ended, and what that means for its records."""

from dataclasses import dataclass
from typing import Any, Self

from runs.failures import Failure
from runs.models import Job
from works.models import Attempt
from works.transitions import Wait
from works.vocabulary import FailureClass


@dataclass(frozen=True)
class ConversationResult:
    """How the conversation ended. A report that counts is on the Attempt already."""

    status: str
    failure: Failure | None = None
    wait: Wait | None = None
    # A report that came after the agent was interrupted. It is stored, but does not count.
    late_report: dict[str, Any] | None = None

    @classmethod
    def failed(cls, failure: Failure, wait: Wait | None = None) -> Self:
        lost = failure.failure_class == FailureClass.INFRASTRUCTURE
        return cls(Attempt.Status.INTERRUPTED if lost else Attempt.Status.FAILED, failure, wait)

    @property
    def job_status(self) -> Job.Status:
        if self.failure:
            return Job.Status.FAILED
        return Job.Status.SUCCEEDED if self.status == Attempt.Status.FINISHED else Job.Status.CANCELLED

    @property
    def failure_fields(self) -> dict[str, str]:
        return self.failure.attempt_fields if self.failure else {}
