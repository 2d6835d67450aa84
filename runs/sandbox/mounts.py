"""What a confined process can see and write."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from runs.harnesses import HARNESSES
from runs.sandbox.checkout import Redirect
from works import home

# Below the user's home. Each agent's file adds its own.
CREDENTIALS = (
    *(".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".pki", ".netrc", ".pgpass", ".vault-token"),
    *(".aws", ".azure", ".config/gcloud", ".config/doctl", ".oci", ".kube", ".docker", ".terraform.d"),
    *(".git-credentials", ".config/git/credentials", ".cache/git/credential", ".git-credential-cache"),
    *(".config/gh", ".config/glab-cli", ".config/hub", ".config/github-copilot"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"),
    *(".mozilla", ".config/mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware"),
    *(".config/microsoft-edge", ".config/vivaldi", ".config/opera", ".var/app", "snap"),
    *(".pg_service.conf", ".postgresql"),
    *(".bash_history", ".zsh_history", ".Xauthority"),
)
# Variables with which users move some of those credentials elsewhere.
RELOCATIONS = (
    *("GNUPGHOME", "GH_CONFIG_DIR", "DOCKER_CONFIG", "KUBECONFIG"),
    *("AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "SSH_AUTH_SOCK"),
    *("PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY"),
    *("OTEL_EXPORTER_OTLP_CLIENT_KEY", "OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY"),
)
# Each sandbox gets its own empty copy of these folders.
PRIVATE = (Path("/tmp"), Path("/var/tmp"), Path("/run"))


@dataclass(frozen=True)
class Confinement:
    """Access beyond the default, which is a read-only machine with our home and the user's credentials hidden."""

    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    # Shown as empty and read-only.
    blanked: Sequence[Path] = ()
    # For each path, a writable substitute to mount over it.
    stand_ins: Mapping[Path, Path] = field(default_factory=dict)
    network: bool = True
    redirect: Redirect | None = None

    def plus(self, other: "Confinement") -> "Confinement":
        return Confinement(
            readable=[*self.readable, *other.readable],
            writable=[*self.writable, *other.writable],
            blanked=[*self.blanked, *other.blanked],
            stand_ins={**self.stand_ins, **other.stand_ins},
            network=self.network and other.network,
            redirect=self.redirect or other.redirect,
        )


def mount_arguments(confinement: Confinement) -> list[str]:
    """Bubblewrap's arguments. Deeper paths are mounted later and so win, wherever a repository or home lies."""
    hidden = hidden_paths()
    blanked = existing(confinement.blanked)
    readable = [Path("/etc/resolv.conf").resolve(), *confinement.readable]

    # At one path, the later entry wins.
    mounts: dict[Path, list[str | Path]] = {path: ["--tmpfs", path] for path in existing(PRIVATE)}
    mounts |= {path: _hide(path) for path in hidden}
    mounts |= {path: ["--bind", path, path] for path in existing(confinement.writable)}
    mounts |= {path: ["--ro-bind", path, path] for path in existing(readable) if path not in (Path("/"), *PRIVATE)}
    mounts |= {path: ["--bind", source, path] for path, source in confinement.stand_ins.items()}
    mounts |= {path: _hide(path) for path in (*blanked, home.root())}
    sealed = [*blanked, home.root()]
    if redirect := confinement.redirect:
        mounts |= redirect.mounts(set(mounts))
        sealed.append(redirect.checkout)

    arguments: list[str | Path] = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(mounts, key=lambda path: len(path.parts)):
        arguments += mounts[path]
    # Last, because mount points had to be made in them. A write there must fail, not vanish with the sandbox.
    for path in sealed:
        if path.is_dir():
            arguments += ["--remount-ro", path]
    return [str(argument) for argument in arguments]


def hidden_paths() -> list[Path]:
    return existing([home.root(), *_credentials()])


def _credentials() -> list[str | Path]:
    """Return the paths to hide, mostly as strings: this runs for every command, and most of them don't exist."""
    user_home, names = Path.home(), [*CREDENTIALS, *HARNESSES.every("home_paths")]
    paths = [f"{user_home}/{name}" for name in names]
    for usual, actual in ((".config/", user_config_path()), (".local/share/", user_data_path())):
        paths += [f"{actual}/{name.removeprefix(usual)}" for name in names if name.startswith(usual)]
    moved = [
        entry
        for name in (*RELOCATIONS, *HARNESSES.every("home_variables"))
        for entry in os.environ.get(name, "").split(os.pathsep)
        if os.path.isabs(entry)
    ]
    # The default home, too, when this instance uses another.
    return [*paths, *moved, user_data_path("agentbox")]


def _hide(path: Path) -> list[str | Path]:
    return ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]


def existing(paths: Iterable[str | Path]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.path.exists(path)]


def in_private_folders(paths: Iterable[Path]) -> list[Path]:
    """Return the `paths` that a sandbox's private folders would hide, except those in Agent-Box's home."""
    return [
        path
        for path in existing(paths)
        if any(folder in path.parents for folder in PRIVATE) and not path.is_relative_to(home.root())
    ]


def files_of_command(argv: Sequence[str], search_path: str) -> list[Path]:
    """Return the files and virtual environments that a command needs, in case the sandbox hides or redirects them."""
    program = shutil.which(argv[0], path=search_path)
    named = [
        Path(argument)
        for argument in (program or "", *argv[1:])
        if os.path.isabs(argument) and os.path.isfile(argument)
    ]
    environments = [path.parent.parent for path in named if (path.parent.parent / "pyvenv.cfg").exists()]
    needed, hidden = existing([*named, *environments]), hidden_paths()
    return [*in_private_folders(needed), *(path for path in needed if not any(map(path.is_relative_to, hidden)))]
