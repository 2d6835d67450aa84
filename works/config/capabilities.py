"""Compares the capabilities that an Attempt requires with those that its agent and machine offer."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Literal

from pydantic import BaseModel

from works.errors import AgentBoxError
from works.vocabulary import ApprovalPolicy, Capability, Role

Level = Literal["available", "degraded", "unsupported"]


@dataclass(frozen=True)
class Support:
    level: Level
    provider: str
    version: str
    scope: str
    evidence: str


UNKNOWN = Support("unsupported", "", "", "", "Neither the agent nor the sandbox offers it.")

# These depend on the machine, so failing over to another agent would not help.
MACHINE_CAPABILITIES = frozenset({Capability.SANDBOX_ENFORCEMENT, Capability.NETWORK_CONTROL, Capability.BACKGROUND})

LABELS: dict[str, str] = {
    Capability.HEADLESS: "Running unattended",
    Capability.SESSION_RESUME: "Resuming a session",
    Capability.WORKSPACE_READ: "Reading files",
    Capability.WORKSPACE_WRITE: "Writing files",
    Capability.TERMINAL: "Running commands",
    Capability.MCP: "Using MCP servers",
    Capability.BACKGROUND: "Leaving processes running",
    Capability.USER_APPROVAL: "Asking for approval",
    Capability.NETWORK_CONTROL: "Limiting the network",
    Capability.SANDBOX_ENFORCEMENT: "Sandboxing",
}


class CapabilityGap(AgentBoxError):
    code = "capability_gap"

    def __init__(self, evidence: Mapping[str, str]) -> None:
        lines = [f"{LABELS[name]} is required, but missing or only partial. {why}" for name, why in evidence.items()]
        super().__init__("\n".join([*lines, "Fix that and retry, or accept the gap."]))
        self.names = list(evidence)


class CapabilityReport(BaseModel):
    required: list[str]
    available: list[str]
    effective: list[str]
    unsupported: list[str]
    degraded: list[str]
    accepted: list[str]
    evidence: dict[str, dict[str, str]]

    def require(self, *, except_for: Collection[str] = ()) -> None:
        """Raise unless each required capability is fully available, or the user has accepted the gap."""
        gaps = [name for name in self.required if name not in {*self.available, *self.accepted, *except_for}]
        if gaps:
            raise CapabilityGap({name: self.evidence[name]["evidence"] for name in gaps})


def required_capabilities(*, role: str, policy: str, requires: Collection[str], uses_mcp: bool) -> set[str]:
    required = {Capability.HEADLESS, Capability.WORKSPACE_READ, Capability.SANDBOX_ENFORCEMENT, *requires}
    if role == Role.EXECUTOR:
        required |= {Capability.WORKSPACE_WRITE, Capability.TERMINAL}
    if policy == ApprovalPolicy.ASK:
        required.add(Capability.USER_APPROVAL)
    if uses_mcp:
        required.add(Capability.MCP)
    return required


def assess_capabilities(
    *, required: Collection[str], offered: Mapping[str, Support], accepted: Collection[str], withheld: Collection[str]
) -> CapabilityReport:
    """Build the report. `withheld` is available but off for this Attempt, such as write access for a Reviewer."""
    support = {name: offered.get(name, UNKNOWN) for name in Capability.values}

    def at(level: str) -> list[str]:
        return [name for name in support if support[name].level == level]

    return CapabilityReport(
        required=[name for name in support if name in required],
        available=at("available"),
        effective=[name for name in at("available") if name not in withheld],
        unsupported=at("unsupported"),
        degraded=at("degraded"),
        accepted=[name for name in support if name in accepted and name in required and name not in at("available")],
        evidence={name: asdict(value) for name, value in support.items()},
    )
