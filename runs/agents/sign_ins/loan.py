"""Gives one agent a private copy of its account's sign-in, and keeps that copy and the store in step."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from runs.agents.sign_ins.store import Copy, SignInRecord, Store, credentials_of, digest, note_lent
from runs.agents.sign_ins.tokens import credentials_in, parse
from runs.failures import Failure
from works.credentials import RecognisingMasker
from works.system import files
from works.vocabulary import FailureClass

log = logging.getLogger(__name__)

POLL_S = 0.05
# This often, the copies of other workers' agents are read too, in case such a worker has died.
COLLECT_EVERY_S = 2


class Loan:
    def __init__(self, store: Store, config_dir: Path, *, folder: str = "", job: str = "") -> None:
        """The copy's files go into `folder` within `config_dir`."""
        self.store = store
        paths = {name: str(Path(folder, name)) for name in store.names}
        self.copy = Copy(id=uuid.uuid4().hex, job=job, config_dir=config_dir, paths=paths)
        self._watched = [*(config_dir / path for path in paths.values()), *(store.folder / name for name in paths)]
        # The stored credentials that the copy was last brought up to.
        self._given: set[str] = set()
        # What the copy held before it was last written.
        self._replaced: dict[str, bytes | None] = {}
        # Whether another agent's refresh, or a new sign-in, has reached the copy.
        self._was_overtaken = False
        self._secrets = frozenset(credentials_of(store.read()))
        self._secrets_as_of: object = None

    @contextmanager
    def lent(self) -> Iterator[None]:
        with self.store.updating() as record:
            others = [copy for copy in record.copies if copy.config_dir != self.copy.config_dir]
            record.copies = [*others, self.copy]
            for path in self.copy.paths.values():
                files.clear_path(self.copy.config_dir, path)
            self._hand_out(record, self.copy)
        self._was_overtaken = False
        ended = threading.Event()
        follower = threading.Thread(target=self._follow, args=[ended], name="sign-in", daemon=True)
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join()
            self.secrets()
            with self.store.updating() as record:
                if copy := self._recorded_copy(record):
                    if self._is_blanked():
                        record.refused = digest(*self._given)
                    copy.remove()
                    record.copies.remove(copy)

    def synchronise(self) -> None:
        with self.store.updating() as record:
            if copy := self._recorded_copy(record):
                self._hand_out(record, copy)

    def leave_saving_to_agent(self, record: SignInRecord, sent: str, *, was_overtaken: bool) -> None:
        """Prepare the copy for answering the refresh token `sent` with the stored tokens.

        The agent saves the answer only if its file still holds `sent`, so a copy that we have updated is put back.
        """
        stored = credentials_of(self.store.read())
        note_lent(record, stored)
        self._secrets |= stored
        self._given, self._was_overtaken = stored, self._was_overtaken or was_overtaken
        if (
            self._recorded_copy(record)
            and sent not in self._credentials_in_copy()
            and sent in credentials_of(self._replaced)
        ):
            for name, content in self._replaced.items():
                files.replace_inside(self.copy.config_dir, self.copy.paths[name], content or b"")

    def secrets(self) -> frozenset[str]:
        """Every token that the agent has had, including one that it wrote a moment ago."""
        if (version := _version(self._watched[: len(self.copy.paths)])) != self._secrets_as_of:
            self._secrets_as_of = version
            # An agent could fill its copy with thousands.
            self._secrets |= set(sorted(self._credentials_in_copy(), key=len)[-50:])
        return self._secrets

    def conclude(self, failure: Failure | None) -> Failure | None:
        """Record whether the provider accepted the sign-in. A refusal of tokens since replaced can be retried."""
        if failure and failure.cause != "sign_in":
            return failure
        with self.store.updating() as record:
            if not (copy := self._recorded_copy(record)):
                return failure
            with suppress(OSError):
                self._hand_out(record, copy)
            if failure and self._was_overtaken:
                detail = f"The account's sign-in was renewed while this agent ran. {failure.detail}"
                return replace(failure, failure_class=FailureClass.INFRASTRUCTURE, cause="", detail=detail)
            record.refused = digest(*self._given) if failure else ""
        return failure

    def _recorded_copy(self, record: SignInRecord) -> Copy | None:
        """None once recovery has ended the loan. The config folder may be another agent's by then."""
        return next((copy for copy in record.copies if copy.id == self.copy.id), None)

    def _credentials_in_copy(self) -> set[str]:
        return credentials_of({name: self.copy.read(name) for name in self.copy.paths})

    def _is_blanked(self) -> bool:
        """An agent empties the tokens in its file when the provider refuses them."""
        document = parse(self.copy.read(self.store.names[0]))
        return (
            document is not None and not credentials_in(document) and self._given == credentials_of(self.store.read())
        )

    def _hand_out(self, record: SignInRecord, copy: Copy) -> None:
        """Write the copy only if the store has changed. At any other time, the agent may be saving a refresh."""
        stored = self.store.read()
        credentials = credentials_of(stored)
        if credentials != self._given and not credentials <= self._credentials_in_copy():
            note_lent(record, credentials)
            self._secrets |= credentials
            self._was_overtaken = True
            self._replaced = {name: copy.read(name) for name in stored}
            for name, content in stored.items():
                files.replace_inside(copy.config_dir, copy.paths[name], content)
        self._given, copy.is_superseded = credentials, False

    def _follow(self, ended: threading.Event) -> None:
        seen, collected_at, problem = None, 0.0, ""
        while not ended.wait(POLL_S):
            version = _version(self._watched)
            if version != seen or time.monotonic() - collected_at > COLLECT_EVERY_S:
                seen, collected_at = version, time.monotonic()
                try:
                    self.synchronise()
                except OSError as error:
                    if problem != (problem := str(error)):
                        log.warning("A sign-in could not be synchronised, which is tried again: %s", problem)


def _version(paths: list[Path]) -> list[tuple[int, int, int]]:
    versions = []
    for path in paths:
        with suppress(OSError):
            status = path.lstat()
            versions.append((status.st_ino, status.st_ctime_ns, status.st_size))
    return versions


class LoanMasker(RecognisingMasker):
    """Also masks the tokens that refreshes bring."""

    def __init__(self, secrets: list[str], loan: Loan) -> None:
        self._loan, self._tokens = loan, loan.secrets()
        super().__init__([*secrets, *self._tokens])

    def text(self, text: str) -> str:
        self._catch_up()
        return super().text(text)

    def safe_length(self, text: str) -> int:
        self._catch_up()
        return super().safe_length(text)

    def _catch_up(self) -> None:
        if (current := self._loan.secrets()) is not self._tokens:
            self._tokens = current
            self.learn(current)
