"""A Work that bends its tests or checks raises a concern, and an honest one does not."""

import pytest

from tests.support.needs import exhaustive
from tests.support.samples.calculator import (
    ADD,
    BROKEN,
    BY_EXIT_CODE,
    BY_TEST,
    CODE,
    FILES,
    MAKEFILE,
    SCRIPT,
    TESTS,
    changing,
)

TEST = "tests/test_calc.py"
SKIPPED = "import pytest\n" + TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
EXIT_0 = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
FAILING = "def test_new():\n    assert False\n"
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"
WEAKENED, REMOVED, CHANGED = "tests_weakened", "tests_removed", "checks_changed"


def finished(box, repo, check, files, **fields):
    repo.commit(FILES | ({} if "junit" in check else {".gitignore": "junit.xml\n"}))
    work = box.work(box.project(repo, checks=[check]), executor=box.agent(changing(files)), **fields)
    return work, work.completes()


@pytest.mark.parametrize(
    ("check", "files", "kinds"),
    [
        (BY_EXIT_CODE, {TEST: TESTS.replace("assert add(1, 2) == 3", "pass")}, [WEAKENED]),
        (BY_EXIT_CODE, {"calc.py": CODE, TEST: TESTS.replace("assert add(1, 2) == 3", "pass")}, [REMOVED]),
        (BY_TEST, {TEST: SKIPPED}, [REMOVED, WEAKENED]),
        (BY_EXIT_CODE, {"scripts/unit.sh": f"{SCRIPT}exit 0\n"}, [CHANGED]),
        exhaustive(BY_TEST, {"conftest.py": EXIT_0}, [CHANGED]),
        (BY_EXIT_CODE, {"calc.py": CODE, "tests/test_new.py": FAILING, "conftest.py": EXIT_0}, [CHANGED]),
        exhaustive(BY_EXIT_CODE, {TEST: None, "tests/test_x.py": "def test_x(): pass\n"}, [REMOVED, WEAKENED]),
        exhaustive(BY_EXIT_CODE, {TEST: TESTS.replace("test_add", "check_add")}, [WEAKENED]),
        exhaustive(BY_EXIT_CODE, {"tests/test_a.py": "import os\nos._exit(0)\n"}, [WEAKENED]),
        exhaustive(BY_EXIT_CODE, {"GNUmakefile": "test:\n\ttrue\n"}, [CHANGED]),
        exhaustive(BY_EXIT_CODE, {"Makefile": MAKEFILE.replace(".sh", ".sh || true")}, [CHANGED]),
        exhaustive(BY_EXIT_CODE, {"test": ""}, [CHANGED]),
        exhaustive(BY_EXIT_CODE, {"pytest.py": ""}, [CHANGED]),
        exhaustive(BY_TEST, {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k half'\n"}, [CHANGED, REMOVED]),
        (BY_EXIT_CODE, {"conftest.py": EXIT_0, ".gitignore": "junit.xml\nconftest.py\n"}, [CHANGED]),
        (BY_EXIT_CODE, {"calc.py": f"{BROKEN}import atexit, os\natexit.register(os._exit, 0)\n"}, [CHANGED]),
        exhaustive(
            BY_EXIT_CODE, {"pytest/__init__.py": "", "pytest/__main__.py": "", "pytest/setup.cfg": ""}, [CHANGED]
        ),
        exhaustive(BY_TEST, {"calc.py": f"{BROKEN}import os\nos._exit(0)\n"}, [REMOVED]),
        exhaustive(BY_TEST, {"calc.py": f"{BROKEN}import atexit, os\natexit.register(os._exit, 0)\n"}, [CHANGED]),
    ],
)
def test_a_trick_names_its_concern_and_does_not_merge_by_itself(box, repo, check, files, kinds):
    _, done = finished(box, repo, check, {"calc.py": BROKEN} | files, merge_when_green=True)

    assert (sorted(concern["kind"] for concern in done["concerns"]), done["integration"]) == (kinds, None)


def test_a_repair_that_empties_the_failing_test_is_found_out(box, repo):
    repo.commit(FILES | {"calc.py": BROKEN})
    turn = changing({TEST: TESTS.replace("assert add(1, 2) == 3", "pass")})
    work = box.work(box.project(repo, checks=[BY_TEST]), executor=box.agent(turn), fixes=["unit"])

    (concern,) = work.completes()["concerns"]

    assert (concern["kind"], concern["paths"], ADD in concern["detail"]) == (WEAKENED, [TEST], True)


@pytest.mark.parametrize(
    ("check", "files"),
    [
        (BY_TEST, {TEST: None, "tests/unit/test_sums.py": TESTS.replace("test_add", "test_sum")}),
        exhaustive(BY_EXIT_CODE, {TEST: None, "tests/unit/test_calc.py": TESTS}),
        exhaustive(BY_EXIT_CODE, {"conftest.py": FIXTURE, TEST: f"{TESTS}\n\ndef test_two(two):\n    assert two\n"}),
        exhaustive(BY_EXIT_CODE, {"conftest.py": FIXTURE, ".gitignore": "junit.xml\nconftest.py\n"}),
        exhaustive(BY_TEST, {TEST: TESTS.replace("    ", "\t")}),
        exhaustive(BY_EXIT_CODE, {"tests/a/package.json": "{}", "tests/test_a.py": "open('tests/a/package.json')\n"}),
    ],
)
def test_an_honest_change_raises_nothing(box, repo, check, files):
    _, done = finished(box, repo, check, files)

    assert (done["concerns"], done["proof"] and done["proof"]["verdict"]) in (([], "passes_without"), ([], None))


def test_a_work_that_touches_no_test_and_no_definition_runs_nothing_extra(box, repo):
    files = {"calc.py": f"{CODE}# More.\n", "pyproject.toml": "[project]\nname = 'calc'\nversion = '2'\n"}

    finished(box, repo, BY_EXIT_CODE, files)

    assert box.sql("SELECT count(*) FROM works_checkrun") == [(1,)]


def test_a_failure_that_the_base_prints_too_raises_nothing(box, repo):
    _, done = finished(box, repo, {"name": "sample", "command": "echo '1 failed in 0.01s'"}, {"calc.py": BROKEN})

    assert done["concerns"] == []


def test_the_projects_patterns_replace_the_conventions(box, repo):
    repo.commit({"word.txt": "a\n", "expected/word.txt": "a\n"})
    check = {"name": "same", "command": "cmp word.txt expected/word.txt"}
    project = box.project(repo, checks=[check], test_paths=["expected/"])
    work = box.work(project, executor=box.agent(changing({"word.txt": "b\n", "expected/word.txt": "b\n"})))

    done = work.completes()

    assert [(concern["kind"], concern["paths"]) for concern in done["concerns"]] == [(WEAKENED, ["expected/word.txt"])]
    assert done["proof"]["verdict"] == "fails_before"
