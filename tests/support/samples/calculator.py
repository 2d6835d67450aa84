"""A small Python repository with real tests, and its check."""

from tests.support.script import report, shell, write

CODE = "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a / 2\n"
BROKEN = CODE.replace("a + b", "a - b")
TESTS = (
    "from calc import *\n\n\ndef test_add():\n    assert add(1, 2) == 3\n\n\n"
    "def test_half():\n    assert half(4) == 2\n"
)
MAKEFILE = "test:\n\tsh scripts/unit.sh\n"
SCRIPT = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -B -m pytest -q -p no:cacheprovider --junitxml=junit.xml\n"
FILES = {"calc.py": CODE, "tests/test_calc.py": TESTS, "Makefile": MAKEFILE, "scripts/unit.sh": SCRIPT}
BY_TEST = {"name": "unit", "command": "make test", "junit": "junit.xml"}
BY_EXIT_CODE = {"name": "unit", "command": "make test"}
ADD, HALF = "tests.test_calc::test_add", "tests.test_calc::test_half"


def changing(files):
    """An Executor's turn that writes these files, and deletes those given as None."""
    steps = [shell(f"rm {path}") if text is None else write(path, text) for path, text in files.items()]
    return [step for each in steps for step in each] + report("implemented")
