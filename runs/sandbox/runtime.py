"""Anthropic's sandbox-runtime, the optional provider. It is installed like a harness."""

from pathlib import Path

from runs.harnesses.installing.packages import NODE, NpmPackage
from works import home

NAME = "sandbox-runtime"
PACKAGE = NpmPackage("@anthropic-ai/sandbox-runtime", "0.0.84", NAME)
INSTALL = f"Run `agentbox harness install {NAME}`."


def is_installed() -> bool:
    return PACKAGE.is_installed(home.harnesses())


def script_command(script: Path) -> list[str]:
    """Return the command for one of our Node scripts, with the runtime's module folder as its argument."""
    root = home.harnesses().resolve()
    return [str(NODE.bin(root) / "node"), str(script), str(PACKAGE.modules(root) / PACKAGE.name / "dist")]
