"""The arguments and options that the API's client commands share."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from agentbox.client.api import Api, Json
from works.errors import AgentBoxError, Invalid
from works.evidence.attachment_limit import size_limit_error

api = Api()


def _completer(kind: str, by: str, hint: str) -> Callable[[str], list[tuple[str, str]]]:
    def complete(incomplete: str) -> list[tuple[str, str]]:
        with suppress(AgentBoxError):
            found = api.get(f"{kind}/", id=incomplete if by == "id" else "", limit=100)["results"]
            # A shell may evaluate completions, so offer only plain words.
            return [
                (each[by], re.sub(r"[^\w .,-]", "", each[hint]))
                for each in found
                if each[by].startswith(incomplete) and re.fullmatch(r"[\w.-]+", each[by])
            ]
        return []

    return complete


def _named(what: str, complete: Any) -> Any:
    return typer.Argument(metavar=what.upper(), help="Its name, or the start of its id.", autocompletion=complete)


complete_profile = _completer("profiles", "name", "harness")
_complete_project = _completer("projects", "name", "target_branch")
_PROJECT = "Its name or the start of its id. By default, the one that you are in."

WorkId = Annotated[
    str, typer.Argument(metavar="WORK", help="The start of its id.", autocompletion=_completer("works", "id", "title"))
]
ScheduleName = Annotated[str, _named("schedule", _completer("schedules", "name", "kind"))]
ReleaseName = Annotated[str, _named("release", _completer("releases", "name", "status"))]
ProfileName = Annotated[str, typer.Argument(metavar="PROFILE", autocompletion=complete_profile)]
ProjectName = Annotated[
    str | None, typer.Argument(metavar="[PROJECT]", help=_PROJECT, autocompletion=_complete_project)
]
InProject = Annotated[str | None, typer.Option("--project", "-p", help=_PROJECT, autocompletion=_complete_project)]
OfProject = Annotated[
    str | None, typer.Option("--project", "-p", help="Only those of this Project.", autocompletion=_complete_project)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the API's answer.")]
Limit = Annotated[int, typer.Option(min=1, help="At most this many.")]
Wait = Annotated[
    bool,
    typer.Option("--wait", help="Wait for the outcome, and exit with 0 done, 3 needs you, 4 given up or 5 timed out."),
]
Timeout = Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="Stop waiting after this long.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="Any field of the API. A value that is JSON is read as JSON."),
]
Attach = Annotated[list[Path] | None, typer.Option(exists=True, dir_okay=False, help="An image or a file.")]
Changes = Annotated[list[str], typer.Argument(metavar="FIELD=VALUE...", help="A value that is JSON is read as JSON.")]


def pairs(option: str, typed: Iterable[str] | None) -> dict[str, str]:
    entries = [entry.partition("=") for entry in typed or ()]
    for name, equals, _ in entries:
        if not equals:
            raise Invalid(option, f"{option} takes NAME=VALUE, but “{name}” has no =.")
    return {name: value for name, _, value in entries}


def _float_if_exact(number: str) -> float | str:
    """Parse a float only if no digit is lost, so that the version 1.10 does not become 1.1."""
    return float(number) if str(float(number)) == number else number


def fields(typed: Iterable[str] | None, **given: Any) -> Json:
    """A request's body, from `--set` and from the options that were given."""
    body = {name: value for name, value in given.items() if value not in (None, [], {})}
    for name, text in pairs("--set", typed).items():
        try:
            body[name] = json.loads(text, parse_float=_float_if_exact)
        except ValueError as error:
            if text.startswith(("{", '["', "[{")):
                raise Invalid(name, f"The value of {name} is not valid JSON: {error}.") from error
            body[name] = text
    return body


def attached(files: list[Path] | None) -> list[Json]:
    if problem := size_limit_error([(file.name, file.stat().st_size) for file in files or ()]):
        raise Invalid("attach", problem)
    return [{"name": file.name, "content": b64encode(file.read_bytes()).decode()} for file in files or ()]


def read_text(file: Path) -> str:
    """Read a UTF-8 file, or standard input for `-`."""
    try:
        with open(0 if file == Path("-") else file, encoding="utf-8-sig", closefd=file != Path("-")) as stream:
            return stream.read()
    except UnicodeDecodeError as error:
        raise Invalid("file", f"{file} is not UTF-8 text. Save it as UTF-8.") from error
