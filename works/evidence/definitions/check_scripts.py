"""Finds the scripts that a check's command runs, also through Make, just and a package's scripts."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

# A file's text by its path from the repository's root, or None if there is no such file.
Read = Callable[[str], str | None]

MAX_SCRIPTS = 100
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile", "justfile", "Justfile")
_WORD = re.compile(r"[\w./:@+-]+")
_CALL = re.compile(r"\b(make|MAKE|just|npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b([^;&|\n]*)")
_RULE = re.compile(r"^([^\s#=:][^#=:\n]*)::?(?!=)(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.MULTILINE)
_INCLUDE = re.compile(r"^-?include +(.*)", re.MULTILINE)
# A program whose output is compared with something is under test itself.
_UNDER_TEST = re.compile(r"[^;&|\n]*\| *(?:grep|diff|cmp)\b|[$<]\([^()]* [^()]*\)")
_PREFIX = re.compile(r"\w+=.*|-.*|\d+\w?|if|then|else|do|!|exec|env|time|timeout|uv|poetry|pdm|npx|bundle|run|coverage")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|\$\W?PYTHON\W?")
_LOADS = re.compile(r"(?<!\S)(?:-c|-f|-p|-r|--config(?:-file)?|--rcfile|--require|--import|--project)[= ]+([\w./-]+)")
_SETUP_FILES = re.compile(r"(?:setupFiles\w*|globalSetup|globalTeardown|testRunner)\W*?[:=]\s*(\[[^\]]*\]|\S+)")
_RUNNER_CONFIGS = [
    "package.json",
    *(
        f"{runner}.config.{suffix}"
        for runner in ("jest", "vitest", "vite")
        for suffix in ("js", "mjs", "cjs", "ts", "mts")
    ),
]


def scripts_of(commands: Iterable[str], folder: str, read: Read) -> set[str]:
    """The existing files that the commands run or load, when they start in `folder`."""
    found: set[str] = set()
    setup = [word for name in _RUNNER_CONFIGS for word in _SETUP_FILES.findall(read(_join(folder, name)) or "")]
    found |= {path for word in _WORD.findall(" ".join(setup)) if read(path := _join(folder, word)) is not None}
    pending, seen = [(folder, command) for command in commands], set()
    while pending and len(found) < MAX_SCRIPTS:
        if (step := pending.pop()) in seen:
            continue
        seen.add(step)
        start, text = step
        moved = re.findall(r"(?:\bcd|-C|--prefix|--dir) +([\w./-]+)", text)
        for here in {start, *(_join(start, each) for each in moved if start == folder)}:
            pending += [(here, recipe) for recipe in _called_recipes(text, here, read)]
            for word in _programs(text):
                for path in _existing(word, here, read):
                    found.add(path)
                    pending += [(here, _with_own_folder(path, here, read))] if _is_shell(path, read(path) or "") else []
    return found


def shadowing_paths(commands: Collection[str], folder: str) -> set[str]:
    """Paths at which a new file would disable a check, by shadowing the runner's module or a Make target."""
    modules = {"pytest", "unittest", *(name for each in commands for name in re.findall(r"-m +(ruff|mypy|tox)", each))}
    endings = (".py", "/__init__.py", "/__main__.py")
    names = [root + name + ending for root in ("", "src/", "lib/") for name in modules for ending in endings]
    names += [
        word for each in commands for tool, rest in _CALL.findall(each) if tool == "make" for word in rest.split()
    ]
    return {_join(folder, name) for name in names}


def _join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name.lstrip("/")))


def _existing(word: str, folder: str, read: Read) -> list[str]:
    module = word.replace(".", "/")
    paths = (_join(folder, name) for name in (word, f"{word}.js", f"{module}.py", f"{module}/__main__.py"))
    return [path for path in paths if not path.startswith("..") and read(path) is not None]


def _is_shell(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or bool(re.match(r"#!.*\b(ba|z|da)?sh\b", text))


def _with_own_folder(path: str, folder: str, read: Read) -> str:
    """A shell script's text, with `$(dirname ...)` and `${0%/*}` replaced by the script's folder."""
    own = posixpath.relpath(f"/{posixpath.dirname(path)}", f"/{folder}")
    return re.sub(r"\$\(dirname [^)]*\)|\$\{0%/\*\}", lambda _: own, read(path) or "")


def _programs(script: str) -> Iterator[str]:
    for command in re.split(r"[;&|\n]", _UNDER_TEST.sub("", script.replace("\\\n", " "))):
        words = [word.strip("\"'()") for word in command.strip().lstrip("@-").split()]
        words = [word for word in words if not _PREFIX.fullmatch(word)]
        if words and _INTERPRETER.fullmatch(posixpath.basename(words[0]).replace("(", "")):
            yield from words[1:2]
        elif words and ("/" in words[0] or words[0].endswith((".py", ".js"))):
            yield words[0]
        if words and words[0] not in ("test", "[", "[[", "grep", "rm", "cp", "diff", "cmp", "cc", "gcc", "clang"):
            yield from _LOADS.findall(command)


def _called_recipes(script: str, folder: str, read: Read) -> Iterator[str]:
    """The text of each Make target and package script that `script` calls."""
    for tool, arguments in _CALL.findall(script):
        if tool in ("make", "just", "MAKE"):
            rules = _rules(folder, read, re.findall(r"-f +([\w./-]+)", arguments))
            named = [recipe for word in arguments.split() for recipe in rules.get(word, ())]
            yield from named or next(iter(rules.values()), [])
        else:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                scripts = json.loads(read(_join(folder, "package.json")) or "")["scripts"]
                names = (prefix + word for word in _WORD.findall(arguments) for prefix in ("pre", "", "post"))
                yield from (str(scripts[name]) for name in names if name in scripts)


def _rules(folder: str, read: Read, also: list[str]) -> dict[str, list[str]]:
    """What each target runs, in the order of the file."""
    text = "\n".join(read(_join(folder, name)) or "" for name in (*also, *_MAKEFILES)).replace("\r\n", "\n")
    text += "".join(f"\n{read(_join(folder, name)) or ''}" for line in _INCLUDE.findall(text) for name in line.split())
    variables = dict(_VARIABLE.findall(text))
    rules = [(names, body) for names, body in _RULE.findall(text) if not names.startswith(".")]
    targets = {name for names, _ in rules for name in names.split()}
    recipes: dict[str, list[str]] = defaultdict(list)
    for names, body in rules:
        needs, _, recipe = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), body).partition("\n")
        for name in names.split():
            recipes[name] += [recipe, *(f"make {need}" for need in needs.split() if need in targets)]
    return recipes
