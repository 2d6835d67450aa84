"""The terminal's part in signing an agent in: choosing a method, showing output and reading answers."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from runs.harnesses.sign_in import SignInMethod


def choose(methods: Sequence["SignInMethod"]) -> str:
    """Ask for a method. A script gets the agent's ordinary sign-in, which is the last method."""
    if len(methods) < 2 or not sys.stdin.isatty():
        return methods[-1].name if methods else ""
    for method in methods:
        print(f"{method.name:8} {method.label}. {method.hint}")
    return str(typer.prompt("Method", default=methods[0].name))


class PersonAtTerminal:
    has_terminal = True

    def show(self, output: bytes) -> None:
        sys.stdout.buffer.write(output)
        sys.stdout.flush()

    def ask(self, question: str) -> str:
        return str(typer.prompt(question, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()).strip()

    def typed(self) -> str:
        return ""
