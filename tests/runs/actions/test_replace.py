import pytest

from tests.support.script import ask, error, hang, implement, python, report, say, shell, until_released, update, write


@pytest.mark.quick
def test_in_mid_turn_it_keeps_uncommitted_edits_and_tells_the_successor(box, repo):
    todo = update("plan", entries=[{"content": "Wire up the parser", "priority": "high", "status": "in_progress"}])
    old = box.agent(
        todo + write("README.md", "edited\n") + write("src/half.py", "half\n") + shell("ls src") + ask("make deploy")
    )
    new = box.agent(implement("rest.txt"))
    work = box.work(repo, executor=old)
    approval = work.approval()

    answer = work.do("replace", role="executor", profile=new, reason="Too slow.")

    assert (answer["bindings"]["executor"]["profile"], answer["bindings"]["executor"]["revision"]) == (new, 2)
    head = work.completes()["head_sha"]
    assert (repo.show(head, "README.md"), repo.show(head, "src/half.py")) == ("edited", "half")
    first, second = work.attempts()
    assert (first["status"], first["binding_revision"], second["binding_revision"]) == ("replaced", 1, 2)
    assert (second["supersedes"], second["head_before"]) == (first["id"], first["head_after"])
    assert first["output_handoff"] == second["input_handoff"]
    assert second["native_session_id"] != first["native_session_id"]
    told = work.prompts(new)[0]
    for fact in (
        "- README.md",
        "- src/half.py",
        "did not run:\n\n- make deploy",
        "Wire up the parser",
        "ls src",
        "Too slow.",
    ):
        assert fact in told
    assert box.get(f"approvals/{approval['id']}/")["status"] == "expired"
    assert {"outcome": {"outcome": "cancelled"}} in [message.get("result") for message in work.received(old)]
    assert work.list("handoffs")[1]["reason"] == "replacement"


def test_for_a_role_that_is_not_running_only_the_binding_changes(box, repo):
    planner = box.agent(until_released() + report("planned"))
    new = box.agent(implement())
    work = box.work(repo, planner=planner, executor=box.agent(hang()), reviewer=box.agent(report("approved"))).hangs()

    assert work.do("replace", role="executor", profile=new)["job"] is None
    work.release()

    work.completes()
    assert work.attempts("profile", "status")[:2] == [(planner, "finished"), (new, "finished")]


def test_it_revives_a_work_that_waits_on_the_failure(box, repo):
    old, new = box.agent(error("HTTP 404")), box.agent(implement())
    work = box.work(repo, executor=old)
    work.waits("provider")

    work.do("replace", role="executor", profile=new)

    work.completes()
    assert work.attempts("profile", "status") == [(old, "failed"), (new, "finished")]


def test_the_successor_starts_although_the_outgoing_agent_reports_a_failure(box, repo):
    old, new = box.agent(say("Hanging.") + python("cancelled.wait()") + report("failed")), box.agent(implement())
    work = box.work(repo, executor=old).hangs()

    work.do("replace", role="executor", profile=new)

    work.completes()
    assert work.attempts("profile", "outcome") == [(old, None), (new, "implemented")]


def test_a_weaker_replacement_waits_like_any_gap(box, repo):
    work = box.work(repo, executor=box.agent(hang(), resumes=True), requires=["session_resume"]).hangs()
    weaker = box.agent(implement())

    work.do("replace", role="executor", profile=weaker)

    assert "Resuming a session is required" in work.waits("capability_gap")
    assert work.prompts(weaker) == []
    work.do("accept-gap", capabilities=["session_resume"])
    work.completes()
    assert work.attempts("profile")[-1] == weaker


@pytest.mark.no_worker
def test_an_unknown_profile_or_role_changes_nothing(box, repo):
    agent = box.agent(hang())
    work = box.work(repo, executor=agent, start=False)

    assert "no Profile named nobody" in work.do("replace", 400, role="executor", profile="nobody")["detail"]
    assert "has no planner" in work.do("replace", 400, role="planner", profile=agent)["detail"]
    assert work["bindings"]["executor"]["revision"] == 1
