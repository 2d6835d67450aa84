import pytest

from schedules.triage import Act, Decision, Snapshot, Standing, triage

REPAIR = {"need": Decision.CREATE_BUG_WORK, "writes": True}


@pytest.mark.parametrize(
    ("facts", "decision", "status", "act"),
    [
        ({}, "nothing_to_do", "done", None),
        ({"ready_release": "v1"}, "release_ready", "done", None),
        ({"problem": "Setup fails."}, "human_attention_required", "failed", None),
        (REPAIR, "create_bug_work", "done", Act.CREATE),
        (REPAIR | {"freeze": "v1"}, "nothing_to_do", "skipped", None),
        (REPAIR | {"shortage": "spent"}, "nothing_to_do", "skipped", None),
        ({"need": Decision.CREATE_CANDIDATE, "freeze": "v1"}, "create_candidate", "done", Act.CREATE),
        ({"need": Decision.RUN_TEMPLATE, "writes": True}, "run_template", "done", Act.CREATE),
        (REPAIR | {"standing": Standing.UNDER_WAY}, "continue_existing_work", "done", None),
        (REPAIR | {"standing": Standing.READY}, "continue_existing_work", "done", None),
        (REPAIR | {"standing": Standing.DECLINED}, "nothing_to_do", "done", None),
        (REPAIR | {"standing": Standing.JUST_MERGED}, "nothing_to_do", "done", None),
        (REPAIR | {"standing": Standing.NEEDS_PERSON}, "human_attention_required", "done", None),
        (REPAIR | {"standing": Standing.HELD}, "continue_existing_work", "done", Act.RESUME),
        (REPAIR | {"standing": Standing.BROKEN}, "retry_infrastructure_failure", "done", Act.RESUME),
        (REPAIR | {"standing": Standing.GAVE_UP}, "create_bug_work", "done", Act.CREATE),
    ],
)
def test_the_rules(facts, decision, status, act):
    verdict = triage(Snapshot("Seen.", **facts))

    assert (verdict.decision, verdict.status, verdict.act) == (decision, status, act)
    assert verdict.reason.startswith("Seen.")


@pytest.mark.parametrize("standing", [None, *Standing])
@pytest.mark.parametrize("guard", ["freeze", "shortage", "problem"])
def test_nothing_starts_past_a_guard(standing, guard):
    assert triage(Snapshot("", **REPAIR, standing=standing, **{guard: "Why."})).act is None
