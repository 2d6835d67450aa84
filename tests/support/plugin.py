"""Loaded before pytest-django: sets up a scratch home and the engine, and makes a skip a failure in CI."""

import atexit
import gc
import os
import shutil
import tempfile

import pytest

_home = tempfile.mkdtemp(prefix="agentbox-home-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ |= {"AGENTBOX_HOME": _home, "DJANGO_SETTINGS_MODULE": "agentbox.settings"}
# The default threshold makes imports and migrations much slower.
gc.set_threshold(30_000)

# Every fixture that starts Agent-Box's own processes depends on one of these.
LIVE_FIXTURES = {"make_box", "cluster"}


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep the records in PostgreSQL, not in SQLite.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Starts PostgreSQL before Django reads its settings."""
    if early_config.known_args_namespace.postgresql:
        from tests.support.servers import postgres

        server = postgres.choose_server()
        os.environ["DATABASE_URL"] = server.url(server.create_database())


def _mark_slow_tests(items):
    """Decides what `make quick` leaves out: every test with server processes, and most that run Jobs in process.

    Such a test takes a second or two, so it keeps only the first for each package of an app, and those marked `quick`.
    """
    sampled = set()
    for item in sorted(items, key=lambda item: item.location[:2]):
        marks = {mark.name for mark in item.iter_markers()}
        if LIVE_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
        elif "box_with" in item.fixturenames and not marks & {"no_worker", "quick", "slow", "exhaustive"}:
            package = item.path.parent.relative_to(item.config.rootpath).parts[:3]
            if package in sampled:
                item.add_marker("slow")
            sampled.add(package)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    _mark_slow_tests(items)
    if config.getoption("postgresql"):
        left_out = [item for item in items if item.get_closest_marker("own_engine")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report
