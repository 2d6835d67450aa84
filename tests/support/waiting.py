"""Waits for a condition, never for a fixed time."""

import time

import psutil


def eventually(condition, timeout=60, describe=lambda: ""):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Not within {timeout} s. {describe()}"
        time.sleep(0.1)
    return value


def processes_naming(text):
    """The live processes with `text` in their command line."""
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if text in " ".join(p.info["cmdline"] or []) and p.info["status"] != psutil.STATUS_ZOMBIE]
