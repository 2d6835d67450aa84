"""Follows docs/getting-started.md with the real Claude, in the terminal and in the browser.

The Profile is exactly the page's. Claude reaches a scripted model as api.anthropic.com, through the proxy variables.
It is installed already, so nothing is downloaded.
"""

import os
import re
import shlex
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser import conftest as browser_fixtures
from tests.support.clients.terminal import Terminal
from tests.support.needs import need_agent, need_program
from tests.support.repos import Repo
from tests.support.script import report_text
from tests.support.servers.model_server import KEY, Handler, ModelServer, Step
from tests.support.servers.token_server import TokenServer
from tests.support.waiting import eventually

browser, tabs = browser_fixtures.browser, browser_fixtures.tabs

ROOT = Path(__file__).parents[2]
STEPS, TROUBLE = (ROOT / "docs/getting-started.md").read_text().split("## When something goes wrong")
HOME = ".local/share/agentbox"
PROMPT = "exit status "
# These headers may pass too quickly for the browser to show them.
FLEETING = {"Preparing the worktree", "Running checks"}

WRONG = "def median(values):\n    return sorted(values)[len(values) // 2]\n"
RIGHT = "from statistics import median\n"
FILES = {"stats.py": WRONG, "notes.txt": "Committed\n", "Makefile": "test:\n\tgrep -q median stats.py\n"}
PLAN = Step(text="Take it from the standard library." + report_text("planned"))
EDIT = [Step(shell="cat stats.py"), Step(write=("stats.py", RIGHT))]
ASK = Step(shell="python3 -B stats.py")
DONE = Step(text=report_text("implemented"))
APPROVE = Step(text=report_text("approved", criteria=[{"index": 0, "met": True, "evidence": "It is 2.5."}]))


class Tunnel(Handler):
    def do_CONNECT(self):  # noqa: N802
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            Handler(inner, self.client_address, self.server)
        self.close_connection = True


class Provider(TokenServer):
    """Takes an API key instead of a subscription's token."""

    handler = Tunnel
    accepts = ModelServer.accepts


class Shell(Terminal):
    """An interactive Bash in the clone, whose prompt gives the last exit status."""

    def __init__(self, env):
        # A suite that runs as a background job ignores SIGINT, and the shell's commands would inherit that.
        command = ["env", "--default-signal=INT", "bash", "--norc", "-i"]
        super().__init__(SimpleNamespace(command=command, env=env), PS1=f"{PROMPT}$?> ", TERM="dumb")
        self.ends()
        self.type(f"cd {shlex.quote(str(ROOT))}")
        self.ends()

    def ends(self, status=0):
        self.shows(PROMPT)
        self.shows("> ")
        assert self.screen.rpartition(PROMPT)[2].startswith(f"{status}>"), self.screen

    def __exit__(self, *error):
        self.press("\x03")
        super().__exit__(*error)


def bold(text):
    return [" ".join(label.split()) for label in re.findall(r"\*\*(.+?)\*\*", text, re.DOTALL)]


def quoted(start):
    """The code span in the page's steps that starts like this."""
    return re.search(rf"`({re.escape(start)}[^`]*)`", STEPS)[1]


@pytest.fixture
def provider(tmp_path):
    need_agent("claude")
    server = Provider(tmp_path / "provider")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def box(own_box, provider):
    """Not started yet, with its home in the default place."""
    need_program("make")
    box = own_box(**provider.profile_fields["env"])
    (box.user_home / HOME).parent.mkdir(parents=True)
    box.home = box.home.rename(box.user_home / HOME)
    del box.env["AGENTBOX_HOME"]
    return box


@pytest.fixture
def repo(box):
    repo = Repo.create(box.user_home / "code" / "stats", FILES)
    repo.write({"notes.txt": "Not committed\n"})
    return repo


def assert_merged(repo):
    assert (repo.path / "stats.py").read_text() == RIGHT
    assert repo.git("rev-list", "--count", "main") == "2"
    assert repo.git("status", "--short") == "M notes.txt"


def test_the_pages_commands_lead_to_a_merged_change(box, repo, provider):
    more = Step(write=("test_empty.txt", "median([]) raises\n"))
    provider.steps += [PLAN, *EDIT, ASK, DONE, APPROVE, more, DONE, APPROVE]
    commands = [line for line in re.findall(r"^\$ (.*)", STEPS, re.MULTILINE) if "only for a subscription" not in line]
    path = [folder for folder in box.env["PATH"].split(os.pathsep) if folder != str(Path(sys.executable).parent)]
    # Offline, make can't install, and other tests may have the default port.
    env = box.env | {"PATH": os.pathsep.join(path), "MAKEFLAGS": "RUNTIME= ARGS=--port=0"}
    work = "WORK"

    with Shell(env) as server, Shell(env) as shell:
        server.type(quoted("make run"))
        server.shows("/sign-in/")
        for command in commands:
            if command.startswith("agentbox doctor"):
                # The link is printed before the worker is ready.
                eventually(lambda: box.cli("doctor", check=False).returncode == 0)
            shell.type(command.replace("WORK", work))
            if command.startswith("read "):
                shell.type(KEY)
            elif "--watch" in command:
                shell.shows(quoted("Allow it?"))
                work = re.search(r"--watch\s+(\w{12})", shell.screen)[1][:4]
                shell.press("\x03")
                shell.ends(130)
                shell.type(quoted("agentbox work watch").replace("WORK", work))
                shell.shows(quoted("Allow it?"))
                shell.type("y")
                shell.shows("Passed checks and review")
            shell.ends()
        server.press("\x03")
        server.shows(PROMPT)

    # Each streamed piece has its own colour codes.
    screen = re.sub(r"\x1b\[\d+m", "", shell.screen)
    assert "Take it from the standard library." in screen
    assert {"> cat stats.py", "> Write stats.py"} <= set(screen.splitlines())
    assert "> Terminal" not in screen
    assert f"+{RIGHT.strip()}" in screen
    assert "Also handle an empty list" in provider.heard()
    assert "test_empty.txt" in repo.files("main")
    assert_merged(repo)


def test_the_pages_labels_lead_to_a_merged_change(box, repo, provider, tabs):
    seen, labels = threading.Semaphore(0), [label for label in bold(STEPS) if label not in FLEETING]

    def once_seen(step):
        return lambda heard: seen.acquire(timeout=60) and step

    def label(text):
        assert text == labels.pop(0), "The page has another bold label at this point."
        return text

    def control(text, role="button"):
        return page.get_by_role(role, name=label(text), exact=True)

    def header_says(text):
        expect(page.locator("#standing")).to_have_text(label(text), timeout=60_000)

    provider.steps += [once_seen(PLAN), once_seen(EDIT[0]), EDIT[1], ASK, DONE, once_seen(APPROVE)]
    page = tabs(box.up().link)
    expect(control("Welcome to Agent-Box", "heading")).to_be_visible()

    control("Add a repository", "link").click()
    page.get_by_label("Repository").fill("~/code/stats")
    control("Use these").click()
    control("Add repository").click()
    expect(page.get_by_role("heading", name="stats is added")).to_be_visible()
    expect(page.locator("#trial")).to_have_text(label("Its trial run passed"), timeout=60_000)

    page.locator("li", has=control("Add an agent", "heading")).get_by_role("link", name="Claude").click()
    page.get_by_label(label("Key variable")).fill(quoted("ANTHROPIC_API_KEY"))
    control("Add agent").click()
    expect(page.locator(".readiness strong")).to_have_text([label("Install"), label("Sign in"), label("Test")])
    secrets = box.user_home / quoted("~/").removeprefix("~/")
    expect(page.locator("#agent-sign-in")).to_contain_text(str(secrets))
    secrets.write_text(quoted("ANTHROPIC_API_KEY=").replace("...", KEY))
    page.get_by_role("button", name="Test").click()

    control("Create a Work", "link").click()
    page.get_by_label(label("Objective")).fill("Make median() right for even lengths")
    page.get_by_label(label("Acceptance criteria")).fill("median([1, 2, 3, 4]) is 2.5")
    control("Start Work").click()
    for activity in ("Planning", "Implementing"):
        header_says(activity)
        seen.release()
    reviewing = label("Reviewing")
    header_says("Needs your approval")
    allow = control("Allow")
    for other in ("Deny", "Always allow"):
        expect(control(other)).to_be_visible()
    allow.click()
    expect(page.locator("#standing")).to_have_text(reviewing)
    seen.release()

    header_says("Passed checks and review")
    page.get_by_role("link", name="Board").click()
    page.get_by_role("region", name=label("Ready to merge")).get_by_role("link", name="Make median()").click()
    control("Changes", "link").click()
    page.get_by_role("button", name="Comment on line 1").click()
    page.keyboard.type("Also handle an empty list")
    expect(control("Send to the Executor")).to_be_visible()
    page.locator(".comment").get_by_role("button", name="Discard").click()
    control("Merge into main").click()
    header_says("Merged")

    assert labels == []
    assert_merged(repo)


def test_the_labels_that_the_walks_do_not_meet_are_the_products():
    files = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("works/**/*.py"), *ROOT.glob("agentbox/status/*.py")]
    source = "".join(file.read_text() for file in files)
    labels = {*bold(TROUBLE), *FLEETING}

    assert [label for label in labels if not re.search(rf'[">,]{re.escape(label)}(["<.]| {{{{)', source)] == []


@pytest.mark.no_worker
def test_the_commands_in_the_table_of_troubles_exist(box_with):
    box = box_with()
    commands = re.findall(r"\(`([^`]+)`\)", TROUBLE)

    assert len(commands) > 5
    for command in commands:
        group, name, *arguments = command.split()
        usage = re.search(r"Usage: .*", box.cli(group, name, "--help").stdout)[0]
        assert [argument for argument in arguments if argument not in usage.upper()] == []
