"""Skips a test, with the reason, on a machine that lacks what it needs."""

import os
import shutil
import socket
from pathlib import Path

import pytest

from runs.harnesses import HARNESSES
from runs.sandbox import runtime
from runs.sandbox.provider import probe


def need_sandbox():
    if not probe().enforced:
        pytest.skip(probe().problem)


def need_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed.")


def need_only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("This runs only in a network namespace with nothing but loopback. Use `make test`.")


def need_agent(name):
    need_sandbox()
    need_only_loopback()
    root = os.environ.get("AGENTBOX_HARNESSES")
    if not root or not HARNESSES[name].package.is_installed(Path(root)):
        pytest.skip(f"The real {name} is not installed. Run `make test-agents`.")


def need_network_control():
    need_sandbox()
    need_program("socat")
    if not runtime.is_installed():
        pytest.skip("sandbox-runtime is not installed. Run `make test-tools`.")


def exhaustive(*values):
    """A case that `make test` leaves to `make test-all`, to keep within its time."""
    return pytest.param(*values, marks=pytest.mark.exhaustive)
