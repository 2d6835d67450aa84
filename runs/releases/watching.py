"""Keeps looking at the open releases, since a commit or an edited file in the checkout leaves no record with us."""

import logging
import threading
import time

from django.db import connection

from runs.models import Release
from runs.releases.freeze import open_releases
from runs.releases.gate import look_at

log = logging.getLogger(__name__)

# A large checkout is slow to examine, and gets this many times as long in peace.
REST_FACTOR = 10


class Watcher:
    """Each release has a thread of its own, so that a repository that hangs delays nothing else."""

    def __init__(self) -> None:
        self._threads: dict[str, threading.Thread] = {}

    def look_around(self) -> None:
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        for release in open_releases().exclude(pk__in=self._threads):
            self._threads[release.id] = threading.Thread(target=_look, args=[release], name="release", daemon=True)
            self._threads[release.id].start()


def _look(release: Release) -> None:
    began = time.monotonic()
    try:
        look_at(release)
    except Exception:
        log.exception("A release could not be examined. It is tried again.")
    finally:
        connection.close()
    time.sleep(min((time.monotonic() - began) * REST_FACTOR, 30))
