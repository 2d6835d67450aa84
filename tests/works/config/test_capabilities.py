"""Which capabilities a Work requires, and which of them count as gaps."""

import pytest

from works.config.capabilities import LABELS, CapabilityGap, Support, assess_capabilities, required_capabilities
from works.vocabulary import Capability


def report(level, **options):
    offered = {Capability.MCP: Support(level, "test", "", "", "Because.")} if level else {}
    return assess_capabilities(**({"required": ["mcp"], "offered": offered, "accepted": [], "withheld": []} | options))


@pytest.mark.parametrize("level", [None, "unsupported", "degraded"])
def test_a_capability_that_is_unknown_missing_or_partial_is_a_gap_until_accepted(level):
    with pytest.raises(CapabilityGap, match="Using MCP servers is required"):
        report(level).require()

    accepted = report(level, accepted=["mcp"])
    accepted.require()
    assert (accepted.accepted, accepted.effective) == (["mcp"], [])


def test_every_capability_is_reported_at_exactly_one_level():
    levels = report("available")

    assert sorted(levels.available + levels.degraded + levels.unsupported) == sorted(Capability.values)
    assert len(levels.evidence) == 10
    assert set(LABELS) == set(Capability.values)


def test_roles_and_policies_add_to_what_every_work_requires():
    base = {"headless", "workspace_read", "sandbox_enforcement"}

    assert required_capabilities(role="reviewer", policy="edits", requires=[], uses_mcp=False) == base
    assert required_capabilities(role="executor", policy="ask", requires=["background"], uses_mcp=True) == (
        base | {"workspace_write", "terminal", "user_approval", "background", "mcp"}
    )
