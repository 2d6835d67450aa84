"""Keeps the tree easy to find one's way in. `make lint` checks the direction of the imports."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
APPS = ("agentbox", "schedules", "runs", "works")
MOST_MODULES = 15


def modules_in(*folders):
    return sorted(
        path.relative_to(ROOT)
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        if "migrations" not in path.parts[len(ROOT.parts) :]
    )


def parsed(module):
    return ast.parse((ROOT / module).read_text())


def test_no_folder_is_crowded():
    by_folder = defaultdict(list)
    for module in modules_in(*APPS, "tests"):
        if module.name not in ("__init__.py", "conftest.py"):
            by_folder[str(module.parent)].append(module.name)

    assert {folder: len(names) for folder, names in by_folder.items() if len(names) > MOST_MODULES} == {}


def test_every_package_and_module_says_what_it_is_for():
    modules = {*modules_in(*APPS), *(module.with_name("__init__.py") for module in modules_in(*APPS))}

    assert [str(module) for module in sorted(modules) if not ast.get_docstring(parsed(module))] == []


def test_no_two_public_classes_have_one_name():
    places = defaultdict(list)
    for module in modules_in(*APPS):
        for node in parsed(module).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].append(str(module))
    # Each agent's quirks module has a class of this name, by which it is found.
    del places["Quirks"]

    assert {name: modules for name, modules in places.items() if len(modules) > 1} == {}


def test_the_tests_mirror_the_source():
    folders = {module.parent.relative_to("tests") for module in modules_in(*(f"tests/{app}" for app in APPS))}

    assert sorted(str(folder) for folder in folders if not (ROOT / folder).is_dir()) == []


def test_the_tree_in_the_architecture_fits_one_screen_and_has_every_package():
    tree = re.search(r"^```text\n(.*?)^```", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE | re.DOTALL)[1]
    shown = set()
    for line in tree.splitlines():
        names = re.findall(r"(\w+)/", line if line.startswith("schedules/") else line[:29])
        if not line.startswith(" "):
            app, *names = names
        shown |= {f"{app}/{name}" for name in names}

    assert shown == {"/".join(module.parts[:2]) for module in modules_in(*APPS) if len(module.parts) > 2}
    assert len(tree.splitlines()) <= 35


def test_every_module_that_the_docs_name_exists():
    pages = [*ROOT.glob("docs/*.md"), *(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "SECURITY.md"))]
    named = {
        (page.name, path)
        for page in pages
        for path in re.findall(rf"[`(](?:\.\./)?((?:{'|'.join(APPS)}|tests)/[a-z_/]*\.py)[`)]", page.read_text())
    }

    assert len(named) > 50
    assert sorted((page, path) for page, path in named if not (ROOT / path).exists()) == []
