"""Stores an account's sign-in in the home, with a record of the copies that its agents have.

Any process on any machine can collect a refresh from any copy. So a refresh is safe from the moment that the agent has
written it, whatever becomes of its worker.
"""

import fcntl
import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from runs.agents.accounts import folder_name
from runs.agents.sign_ins import tokens
from runs.harnesses import HARNESSES
from works import home
from works.config.profiles import account_of
from works.models import Profile
from works.system import files

LARGEST_FILE = 1 << 20
REMEMBERED_TOKENS = 1000
# Longer than an agent waits for a refresh. After it, the lock's holder counts as frozen.
LOCK_PATIENCE_S = 40

Standing = Literal["absent", "refused", "valid"]


class Copy(BaseModel):
    """One agent's copy of the sign-in, in its config folder."""

    id: str
    job: str
    config_dir: Path
    # Each file's path in that folder, by its name in the store.
    paths: dict[str, str]
    # A person has signed in again since the copy was written, so its refreshes don't count.
    is_superseded: bool = False

    def read(self, name: str) -> bytes | None:
        return files.read_inside(self.config_dir, self.paths[name], LARGEST_FILE)

    def remove(self) -> None:
        for path in self.paths.values():
            files.unlink_inside(self.config_dir, path)


class SignInRecord(BaseModel):
    copies: list[Copy] = []
    # The digests of the tokens that agents were given, oldest first.
    lent: list[str] = []
    # The digest of the credentials that the provider has refused, if any.
    refused: str = ""
    # For an agent whose file names no sign-in files, those that its sign-in wrote, by path in HOME.
    found_files: list[str] = []

    def supersede_copies(self) -> None:
        """After a person has signed in anew, ignore the refreshes of the agents that are still running."""
        self.refused = ""
        for copy in self.copies:
            copy.is_superseded = True


def digest(*credentials: str) -> str:
    return hashlib.sha256(json.dumps(sorted(credentials)).encode()).hexdigest()[:16]


def credentials_of(contents: Mapping[str, bytes | None]) -> set[str]:
    return tokens.credentials_in([tokens.parse(content) for content in contents.values()])


class Store:
    def __init__(self, folder: Path, names: Sequence[str] = ()) -> None:
        self.folder, self.names = folder, names
        self._record_file = folder / "record.json"

    @classmethod
    def of(cls, account: str, names: Sequence[str] = ()) -> "Store":
        store = cls(home.root() / "accounts" / folder_name(account))
        store.names = names or store._record().found_files
        return store

    def read(self) -> dict[str, bytes]:
        return {name: (self.folder / name).read_bytes() for name in self.names if (self.folder / name).is_file()}

    def standing(self) -> Standing:
        if not (contents := self.read()):
            return "absent"
        credentials = credentials_of(contents)
        return "valid" if credentials and digest(*credentials) != self._record().refused else "refused"

    def write(self, name: str, document: object) -> None:
        files.write_atomically(self.folder / name, tokens.serialise(document))

    @contextmanager
    def updating(self) -> Iterator[SignInRecord]:
        """Lock the store and collect every copy's refreshes. Changes to the record are saved."""
        with self._locked(".lock"):
            before = self._record()
            record = before.model_copy(deep=True)
            record.copies = [copy for copy in record.copies if copy.config_dir.exists()]
            for copy in record.copies:
                self._collect(copy, record)
            yield record
            if record != before:
                files.write_atomically(self._record_file, record.model_dump_json().encode())

    @contextmanager
    def turn_to_refresh(self) -> Iterator[None]:
        """Hold the lock that lets only one of the account's agents refresh its tokens at a time."""
        with self._locked(".refresh.lock"):
            yield

    def end_copies_of(self, job: str) -> None:
        if any(copy.job == job for copy in self._record().copies):
            with self.updating() as record:
                for copy in [copy for copy in record.copies if copy.job == job]:
                    copy.remove()
                    record.copies.remove(copy)

    def _collect(self, copy: Copy, record: SignInRecord) -> None:
        for name in () if copy.is_superseded else copy.paths:
            stored = tokens.parse(files.read_inside(self.folder, name, LARGEST_FILE))
            lent, theirs = set(record.lent), tokens.parse(copy.read(name))
            old = {token for token in tokens.credentials_in(theirs) if digest(token) in lent}
            newer = tokens.with_refreshes(stored, theirs, old - tokens.credentials_in(stored))
            if newer != stored:
                self.write(name, newer)
                note_lent(record, tokens.credentials_in(newer))

    def _record(self) -> SignInRecord:
        try:
            return SignInRecord.model_validate_json(self._record_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return SignInRecord()

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("w") as lock:
            deadline = time.monotonic() + LOCK_PATIENCE_S
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.01)
            yield


def sign_in_store(profile: Profile) -> Store:
    return Store.of(account_of(profile), HARNESSES[profile.harness].sign_in_files)


def note_lent(record: SignInRecord, credentials: set[str]) -> None:
    record.lent = list(dict.fromkeys([*record.lent, *sorted(map(digest, credentials))]))[-REMEMBERED_TOKENS:]


def recover_sign_ins(job: str) -> None:
    """Keep the refreshes in the copies that a lost Job has left, and remove those copies."""
    for record in (home.root() / "accounts").glob("*/record.json"):
        Store(record.parent).end_copies_of(job)
