"""Finds the JUnit reports that one run of a check writes in its worktree."""

import os
from pathlib import Path

from runs import limits
from runs.worktrees.base import JobWorktree
from works.evidence.results.junit import BadReport, Results, parse_reports
from works.git.command import readable
from works.system import files


class Reports:
    """Create this before the run. A file that the run leaves unchanged is ignored: an agent may have faked it."""

    def __init__(self, job_tree: JobWorktree, pattern: str) -> None:
        self._job_tree, self._pattern, self._folder = job_tree, pattern, job_tree.cwd
        self._earlier = self._stamps()

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        matches = sorted(self._folder.glob(self._pattern)) if self._pattern else []
        plain = (
            path for path in matches if files.is_plain_file_inside(self._folder, str(path.relative_to(self._folder)))
        )
        return {path: (status.st_ctime_ns, status.st_size) for path in plain if (status := path.stat())}

    def _name(self, path: Path) -> str:
        return readable(os.fsencode(path.relative_to(self._folder)))

    def take(self) -> Results:
        """Read the reports, and remove those that are new. Raises BadReport."""
        try:
            written = {path: stamp[1] for path, stamp in self._stamps().items() if self._earlier.get(path) != stamp}
            is_huge = sum(written.values()) > limits.JUNIT_BYTES
            contents = {} if is_huge else {self._name(path): path.read_bytes() for path in written}
            for path in written.keys() - self._earlier.keys():
                path.unlink()
        except OSError as error:
            raise BadReport(f"The JUnit report {self._pattern} cannot be read: {error.strerror}.") from error
        if not written:
            raise BadReport(f"The JUnit report {self._pattern} is missing: this run did not write it.")
        if is_huge:
            raise BadReport(
                f"The JUnit report {self._pattern} is too large: over {limits.JUNIT_BYTES // limits.MIB} MiB."
            )
        return parse_reports(contents, self._job_tree.masker, str(self._job_tree.folder.tree))
