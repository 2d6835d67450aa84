"""What an entry of the registry may and may not put into an agent's file."""

import json

import pytest

from runs.harnesses.acp_registry.registry import RegistryEntry, read_index
from tests.support.servers.downloads import builds, entry

PINNED = {"package": "acme@1.2.3"}
URL = "https://downloads.test/1.2.3/acme.zip"


@pytest.mark.parametrize(
    ("distribution", "expected"),
    [
        ({"npx": {"package": "@acme/cli@2.0.0-rc.1"}}, {"npm": "@acme/cli", "version": "2.0.0-rc.1"}),
        ({"uvx": {"package": "acme[acp]==2.0"}}, {"pypi": "acme[acp]", "version": "2.0", "wheels_only": True}),
        ({"uvx": {"package": "acme@2.0"}}, {"pypi": "acme", "version": "2.0", "wheels_only": True}),
        ({"binary": {"windows-x86_64": {}}, "oci": 1, "npx": PINNED | {"new": 1}}, {"npm": "acme", "version": "1.2.3"}),
    ],
)
def test_a_package_is_pinned_in_a_folder_of_its_own(distribution, expected):
    assert RegistryEntry(**entry(**distribution)).agent_file()["package"] == expected | {"folder": "registry.acme"}


@pytest.mark.parametrize(
    ("distribution", "cause"),
    [
        *(
            ({"npx": {"package": package}}, "no exact version")
            for package in ("acme", "@acme/cli", "acme@latest", "acme@^1.2.3", "acme@1", "acme@1.x", "a@npm:b@1.0.0")
        ),
        *(({"uvx": {"package": package}}, "no exact version") for package in ("acme", "acme>=1", "acme@latest")),
        ({"uvx": {"package": "acme==1.*"}}, "package.version"),
        ({"uvx": {"package": "--index-url=x==1.0"}}, "package.pypi"),
        ({"npx": {"package": "../acme@1.2.3"}}, "package.npm"),
        ({"npx": PINNED | {"env": {"A": "{{key}}"}}}, "placeholder"),
        ({"npx": PINNED | {"env": {"{{key_variable}}": "x"}}}, "may not set"),
        ({"npx": PINNED | {"env": {"LD_PRELOAD": "x"}}}, "may not set"),
        ({"npx": PINNED | {"args": ["{{config_dir}}"]}}, "placeholder"),
        ({"npx": PINNED | {"args": ["/tmp/notes"]}}, "names a path"),
        ({"npx": PINNED | {"args": "--acp"}}, "args: Input should be"),
        ({"binary": builds(URL, cmd="../other/acme")}, "relative path"),
        ({"binary": builds(URL, cmd="/bin/sh")}, "relative path"),
        ({"binary": builds(URL, sha256="abc")}, "sha256"),
        ({"binary": builds(URL.replace("https", "http"))}, "must start with https"),
        ({"binary": builds(URL.replace("1.2.3", "latest"))}, "no exact version"),
        ({"binary": {"windows-x86_64": {}}}, "no build for this machine"),
        ({"oci": {"image": "acme"}}, "no known kind"),
    ],
)
def test_an_entry_that_cannot_be_used_says_why(distribution, cause):
    with pytest.raises(ValueError, match=cause):
        RegistryEntry(**entry(**distribution)).agent_file()


@pytest.mark.parametrize(("name", "hidden"), [("acme-cli", [".acme-cli", ".acme"]), ("cargo-agent", [".cargo-agent"])])
def test_the_guessed_folders_leave_other_tools_alone(name, hidden):
    table = RegistryEntry(**entry(name, npx=PINNED)).agent_file()

    assert [path for path in table["home_paths"] if "/" not in path] == table["untrusted_folders"] == hidden


def test_entries_that_cannot_be_read_are_counted():
    good = entry(npx=PINNED) | {"name": "Ac\x1b[2J\nme", "later": {}}
    index = read_index(json.dumps({"agents": [good, good, entry("../up"), entry("a\n"), 7, {"id": "bare"}]}).encode())

    assert ([each.name for each in index.entries.values()], index.skipped) == (["Ac[2J me"], 5)
