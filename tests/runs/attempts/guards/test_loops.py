"""Agents that go in circles, and those that only seem to."""

import pytest

from runs.attempts.guards.loops import Result, find_loop
from tests.support.script import implement, pause, python, shell, write


def call(title, output="same", kind="execute", **fields):
    return {"title": title, "kind": kind, "detail": title, "output": output, "status": "completed", **fields}


def read(output):
    return call("Read a.py", output, "read")


def edit(detail, output="Done."):
    return call("Edit a.py", output, "edit", detail=detail)


TESTS = call("pytest", "1 failed")


def loop_in(round_of):
    events = [event for number in range(6) for event in round_of(number)]
    return find_loop(Result.of(event, at) for at, event in enumerate(events))


@pytest.mark.parametrize(
    "round_of",
    [
        lambda n: [read("a")],
        lambda n: [read(part) for part in "abcdefghijkl"],
        lambda n: [read("a"), call(f"grep name{n} a.py"), call(f"python try{n}.py")],
        lambda n: [call("cd src && grep -n x a.py", "", command="grep"), read(f"part {n}")],
        lambda n: [call("pytest | tail -5", f"1 failed in 0.{n}s at 0x7f00000{n}")],
        lambda n: [edit("a.py", "No replacement was performed."), read("a")],
        lambda n: [edit("--- a.py\n+x"), TESTS],
    ],
)
def test_the_same_results_are_a_loop(round_of):
    assert loop_in(round_of).count >= 6


@pytest.mark.parametrize(
    "round_of",
    [
        lambda n: [read(f"part {n}")],
        lambda n: [read("")],
        lambda n: [read("a"), *(read(f"part {n}.{part}") for part in range(6))],
        lambda n: [read("a") | {"parent": f"subagent {n}"}],
        lambda n: [edit(f"--- a.py\n+{n}"), TESTS],
        lambda n: [edit("a.py"), TESTS],
        lambda n: [call(f"pip install package{n}"), TESTS],
        lambda n: [call("sleep 10 && ls dist")],
        lambda n: [call("sleep 10", ""), call("ls dist")],
        lambda n: [call("terminal: tail -5 output")],
        lambda n: [call("cat build.log")],
        lambda n: [call("./status", "Still running")],
        lambda n: [call("TaskOutput", kind="other")],
        lambda n: [call("browser: screenshot", "", detail='{"page": 1}')],
    ],
)
def test_progress_and_polling_are_no_loop(round_of):
    assert loop_in(round_of) is None


def repeats(count, then=()):
    return (shell("cat README.md") + list(then)) * count


def test_an_agent_that_heeds_the_one_warning_goes_on(box, repo):
    agent = box.agent(repeats(4) + pause(60) + repeats(1) + implement())
    work = box.work(repo, executor=agent)

    work.completes()

    assert work.attempts("status") == ["finished"]
    assert "going in circles: `cat README.md` gave the same result 4 times" in work.prompts(agent)[1]


@pytest.mark.parametrize("stubborn", [False, True])
def test_one_that_ignores_it_or_even_the_cancel_fails_over_and_its_successor_is_told_why(box, repo, stubborn):
    first = box.agent(repeats(12, then=pause(0.3)) + implement(), stubborn=stubborn)
    second = box.agent(implement())
    work = box.work(repo, executor=first, fallbacks={"executor": [second]})

    work.completes()

    assert work.attempts("failure_cause") == ["stuck", None]
    assert len(work.tool_calls(0)) < 8
    assert "`cat README.md` gave the same result" in work.prompts(second)[0]


def test_a_change_that_no_call_shows_is_progress_but_one_of_an_ignored_file_is_not(box, repo):
    def rounds(path):
        return repeats(5, then=python(f"time.sleep(0.02); Path({path!r}).write_text(str(time.time()))"))

    agent = box.agent(
        write(".gitignore", "cache\n")
        + rounds("a.txt")
        + shell("echo next")
        + rounds("cache")
        + pause(60)
        + implement()
    )
    work = box.work(repo, executor=agent)

    work.completes()

    steps = [event.get("title") or event["type"] for event in work.events()]
    assert steps.index("notice") > steps.index("echo next")


def test_a_project_can_let_its_agents_repeat_themselves(box, repo):
    agent = box.agent(repeats(8) + pause(0.3) + implement())
    work = box.work(box.project(repo, stop_stuck_agents=False), executor=agent)

    work.completes()

    assert not work.events(kind="notice")
