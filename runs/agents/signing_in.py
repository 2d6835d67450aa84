"""Runs an agent's own sign-in in an empty sandbox, and stores the result for the Profile's account."""

import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Protocol

from runs.agents.handshake import empty_context
from runs.agents.launch import LaunchPlan, plan_launch
from runs.agents.sign_ins import tokens
from runs.agents.sign_ins.store import LARGEST_FILE, credentials_of, sign_in_store
from runs.harnesses.sign_in import SignInMethod
from runs.sandbox.process import running
from runs.sandbox.provider import probe
from works.errors import EnvironmentFault
from works.models import Profile
from works.system import files
from works.system.terminal import screen_text

POLL_S = 0.1
# Some agents go on to their chat once they are signed in. They get this long to finish writing.
SETTLE_S = 3
# So wide that no link or token is broken into lines.
SCREEN = (50, 1000)
KEPT_OUTPUT = 200_000
MOST_SEARCHED = 2000


class Person(Protocol):
    """Whoever signs in."""

    # If so, the agent's command reads this process's own input.
    has_terminal: bool

    def show(self, output: bytes) -> None: ...

    def ask(self, question: str) -> str: ...

    def typed(self) -> str:
        """What was typed since the last call. Raises to end the sign-in."""


def sign_in(profile: Profile, method: SignInMethod, person: Person) -> None:
    """The account's present sign-in is replaced only if the new one succeeds."""
    with empty_context() as context:
        plan = plan_launch(profile, context, signing_in=method)
        with plan.config_folder():
            output, has_failed = _converse(plan, method, person)
        made = _files(plan) if plan.harness.sign_in_files or has_failed else _found_files(plan, context.home)
    if method.prints and (printed := re.search(method.prints.pattern, screen_text(output))):
        made = {plan.harness.sign_in_files[0]: tokens.serialise(method.prints.document(printed[0]))}
    if not credentials_of(made):
        raise EnvironmentFault(f"{plan.harness.label} ended without signing in. Try again.")
    store = sign_in_store(profile)
    with store.updating() as record:
        before = store.read()
        for name, content in made.items():
            store.write(name, plan.harness.add_sign_in(tokens.parse(before.get(name)), tokens.parse(content)))
        record.supersede_copies()
        if not plan.harness.sign_in_files:
            for name in set(record.found_files) - set(made):
                files.unlink_inside(store.folder, name)
            record.found_files = list(made)


def _files(plan: LaunchPlan) -> dict[str, bytes]:
    harness = plan.harness
    found = {
        name: files.read_inside(plan.config_dir, os.path.join(harness.sign_in_folder, name), LARGEST_FILE)
        for name in harness.sign_in_files
    }
    return {name: content for name, content in found.items() if content and tokens.parse(content) is not None}


def _found_files(plan: LaunchPlan, home: Path) -> dict[str, bytes]:
    """The JSON files with credentials that the agent has written to its `home_paths`."""
    walked = (
        Path(parent, name)
        for path in plan.harness.home_paths
        for parent, _, names in os.walk(home / path)
        for name in names
    )
    paths = [*(home / path for path in plan.harness.home_paths), *islice(walked, MOST_SEARCHED)]
    names = [str(path.relative_to(home)) for path in paths]
    # One name is taken by the store's own record.
    found = {name: files.read_inside(home, name, LARGEST_FILE) for name in names if name != "record.json"}
    if signed := {name: content for name, content in found.items() if content and credentials_of({name: content})}:
        return signed
    raise EnvironmentFault(
        f"{plan.harness.label} left no sign-in that Agent-Box can keep, which is a JSON file with a token in one of "
        f"its home_paths ({', '.join(plan.harness.home_paths)}). Correct those in its file, or use a key."
    )


def _converse(plan: LaunchPlan, method: SignInMethod, person: Person) -> tuple[bytes, bool]:
    """Run the command until it ends or has signed in. Returns the end of any captured output, and whether it failed."""
    terminal = os.environ.get("TERM", "xterm") if person.has_terminal else "xterm"
    command = replace(plan.command, env={**plan.command.env, "TERM": terminal}, interactive=person.has_terminal)
    answer = person.ask(method.asks) if method.asks else ""
    with ExitStack() as stack:
        ours, theirs = stack.enter_context(_terminal())
        source = subprocess.PIPE if method.asks else None if person.has_terminal else theirs
        sink = None if person.has_terminal and not method.prints else theirs
        process = stack.enter_context(running(command, probe(), stdio=(source, sink, sink)))
        if process.stdin:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(answer.encode())
        output, signed_in_at = b"", None
        while True:
            has_ended = process.poll() is not None
            if select.select([ours], [], [], 0 if has_ended else POLL_S)[0]:
                person.show(piece := os.read(ours, 65536))
                output = (output + piece)[-KEPT_OUTPUT:]
            elif has_ended:
                return output, process.returncode != 0
            if not person.has_terminal and credentials_of(_files(plan)):
                signed_in_at = signed_in_at or time.monotonic()
                if time.monotonic() > signed_in_at + SETTLE_S:
                    return output, False
            # Enter is a key press of its own. Together with the text, some programs take it as part of a paste.
            for keys in filter(None, re.split("(\r)", person.typed())):
                with suppress(BlockingIOError):
                    os.write(ours, keys.encode())
                time.sleep(3 * POLL_S)


@contextmanager
def _terminal() -> Iterator[tuple[int, int]]:
    ours, theirs = os.openpty()
    try:
        termios.tcsetwinsize(theirs, SCREEN)
        os.set_blocking(ours, False)
        yield ours, theirs
    finally:
        os.close(ours)
        os.close(theirs)
