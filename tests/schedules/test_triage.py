import pytest

from schedules.occurrences.triage import Decision, LastWorkState, TriageAction, TriageInput, triage

REPAIR = {"need": Decision.CREATE_BUG_WORK, "writes": True}


@pytest.mark.parametrize(
    ("facts", "decision", "status", "act"),
    [
        ({}, "nothing_to_do", "done", None),
        ({"ready_release": "v1"}, "release_ready", "done", None),
        ({"problem": "Setup fails."}, "human_attention_required", "failed", None),
        (REPAIR, "create_bug_work", "done", TriageAction.CREATE),
        (REPAIR | {"freeze": "v1"}, "nothing_to_do", "skipped", None),
        (REPAIR | {"budget_problem": "spent"}, "nothing_to_do", "skipped", None),
        ({"need": Decision.CREATE_CANDIDATE, "freeze": "v1"}, "create_candidate", "done", TriageAction.CREATE),
        ({"need": Decision.RUN_TEMPLATE, "writes": True}, "run_template", "done", TriageAction.CREATE),
        (REPAIR | {"earlier_state": LastWorkState.UNDER_WAY}, "continue_existing_work", "done", None),
        (REPAIR | {"earlier_state": LastWorkState.READY}, "continue_existing_work", "done", None),
        (REPAIR | {"earlier_state": LastWorkState.DECLINED}, "nothing_to_do", "done", None),
        (REPAIR | {"earlier_state": LastWorkState.JUST_MERGED}, "nothing_to_do", "done", None),
        (REPAIR | {"earlier_state": LastWorkState.NEEDS_PERSON}, "human_attention_required", "done", None),
        (
            REPAIR | {"earlier_state": LastWorkState.OUT_OF_BUDGET},
            "continue_existing_work",
            "done",
            TriageAction.RESUME,
        ),
        (
            REPAIR | {"earlier_state": LastWorkState.INTERRUPTED},
            "retry_infrastructure_failure",
            "done",
            TriageAction.RESUME,
        ),
        (REPAIR | {"earlier_state": LastWorkState.GAVE_UP}, "create_bug_work", "done", TriageAction.CREATE),
    ],
)
def test_the_rules(facts, decision, status, act):
    verdict = triage(TriageInput("Seen.", **facts))

    assert (verdict.decision, verdict.status, verdict.act) == (decision, status, act)
    assert verdict.reason.startswith("Seen.")


@pytest.mark.parametrize("earlier_state", [None, *LastWorkState])
@pytest.mark.parametrize("guard", ["freeze", "budget_problem", "problem"])
def test_nothing_starts_past_a_guard(earlier_state, guard):
    assert triage(TriageInput("", **REPAIR, earlier_state=earlier_state, **{guard: "Why."})).act is None
