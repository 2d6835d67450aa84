"""Runs the benchmarks. It fails if one misses its target."""

import sys
import tempfile

from bench import work_page
from tests.support.box import Box

with tempfile.TemporaryDirectory(prefix="agentbox-bench-") as root, Box(root) as box:
    box.token = box.cli("token", "create").stdout.strip()
    sys.exit(0 if work_page.run(box.up()) else 1)
