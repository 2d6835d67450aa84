"""Tells from a failed command's output whether this machine is at fault, and how to fix that."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from runs.sandbox.proxy import REFUSED
from works.system import files

READ_BYTES = 8000
SHOWN_BYTES, SHOWN_LINES = 3000, 40

_NO_PROGRAM = re.compile(
    r"^\S*(?:sh|env|make(?:\[\d+\])?): (?:(?:line )?\d+: )?\W?([\w.+-]+)\W?: (?:(?:command )?not found|No such file)",
    re.MULTILINE,
)
_PORT = re.compile(r"EADDRINUSE|address already in use|port (\d+ )?is already (in use|allocated)", re.IGNORECASE)
_SERVICE = re.compile(
    r"Is the server running|Can't connect to (local )?(MySQL )?server|not connect to Redis|connect to the Docker daemon"
)
_REFUSED = re.compile(r"ECONNREFUSED|connection refused", re.IGNORECASE)
_OFFLINE = re.compile(r"ENOTFOUND|EAI_AGAIN|not resolve host|failure in name resolution|dns error", re.IGNORECASE)
_NOT_ALLOWED = re.compile(rf"^{REFUSED} .*", re.MULTILINE)
_START_IT = "A service that it needs does not answer. Start it, and list its socket in the Project's sockets."


@dataclass(frozen=True)
class Diagnosis:
    fix: str
    # False if a mistake in the code could look the same.
    is_sure: bool = True
    # The problem may be gone by the time the base is checked, so a passing base proves nothing.
    is_transient: bool = False


def diagnose_output(command: str, log: Path | None) -> Diagnosis | None:
    output = files.tail(log, READ_BYTES) if log else ""
    if found := _NO_PROGRAM.search(output):
        program = found[1]
        fix = f"The program {program} is missing. Install it on Agent-Box's PATH, or in the Project's setup command."
        return Diagnosis(fix, is_sure="." not in program and program in re.split(r"[\s;&|()]+", command))
    if _PORT.search(output):
        fix = "Its port is taken. Use $AGENTBOX_PORT, or give the port a name in the Project's exclusive list."
        return Diagnosis(fix, is_transient=True)
    if refusals := _NOT_ALLOWED.findall(output):
        return Diagnosis(" ".join(refusals[:3]), is_sure=False)
    if _SERVICE.search(output) or _REFUSED.search(output):
        return Diagnosis(_START_IT, is_sure=bool(_SERVICE.search(output)))
    return Diagnosis("It cannot reach the network.", is_sure=False) if _OFFLINE.search(output) else None


def describe_failure(command: str, log: Path | None) -> str:
    """The command, and the end of its output, indented as a block of code."""
    lines = files.tail(log, SHOWN_BYTES).strip().splitlines()[-SHOWN_LINES:] if log else []
    return indent("\n".join([f"$ {command}", *lines]), "    ", lambda _: True)
