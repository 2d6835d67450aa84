"""Shell commands that use too much. Each stops by itself at a size that harms no machine, in case no limit does."""

import shlex
import sys


def program(code):
    return shlex.join([sys.executable, "-I", "-S", "-c", f"import mmap, os, time\n{code}"])


def eat(mb, then="time.sleep(600)"):
    return program(f"held = b'x' * ({mb} << 20)\n{then}")


def fork(count):
    """Each process leaves its parent and its session."""
    return f"for _ in $(seq {count}); do (setsid sleep 600 >/dev/null 2>&1 &); done; sleep 600"


def fill(path, mb):
    return f"head -c {mb}M /dev/zero >> {path}"
