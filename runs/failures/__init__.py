"""The Failure type. `classify.py` builds one from an error's text, and `reset_times.py` parses its reset time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from works.config.capabilities import CapabilityGap
from works.vocabulary import FailureClass


@dataclass(frozen=True)
class Failure:
    failure_class: FailureClass
    detail: str
    cause: Literal["quota", "sign_in", "overload", "context", "refusal", "stuck", "resources", ""] = ""
    resets_at: datetime | None = None
    # The quota is that of the model in use, not of the whole account.
    one_model: bool = False
    # The word in the name of every model that shares that quota, such as "opus", if the provider gave one.
    model_family: str = ""
    gaps: tuple[str, ...] = ()
    # The Job lost its worker or the database. The Job itself did nothing wrong, so it may be retried.
    retryable: bool = False

    @classmethod
    def of_gap(cls, gap: CapabilityGap) -> Self:
        return cls(FailureClass.CAPABILITY, gap.detail, gaps=tuple(gap.names))

    @property
    def attempt_fields(self) -> dict[str, str]:
        """What an Attempt stores of the failure."""
        return {
            "failure_class": self.failure_class,
            "failure_cause": self.cause or "other",
            "failure_detail": self.detail,
        }


class AgentFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.detail)
        self.failure = failure
