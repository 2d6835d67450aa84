"""Loaded before pytest-django: gives in-process tests a scratch home, and makes a skip a failure in CI."""

import atexit
import os
import shutil
import tempfile

import pytest

_home = tempfile.mkdtemp(prefix="agentbox-home-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ |= {"AGENTBOX_HOME": _home, "DJANGO_SETTINGS_MODULE": "agentbox.settings"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report
