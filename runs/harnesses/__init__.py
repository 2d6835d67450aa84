"""All that is particular to one agent lives in its module here. Nothing else asks which harness it has."""

from runs.harnesses.base import Harness
from runs.harnesses.claude import Claude
from runs.harnesses.codex import Codex
from runs.harnesses.command import Command
from runs.harnesses.custom import Custom
from runs.harnesses.gemini import Gemini
from runs.harnesses.hermes import Hermes
from runs.harnesses.opencode import OpenCode

HARNESSES: dict[str, Harness] = {
    harness.name: harness for harness in (Claude(), Codex(), Hermes(), OpenCode(), Gemini(), Custom(), Command())
}
