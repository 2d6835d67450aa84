import pytest

from works.git.worktrees.set_aside import bulk_among

MIB = 1 << 20
SOURCE = {"src/app.py": 30_000, "notes.md": 100}
MANY = {f"out/{number:04}": 4096 for number in range(1000)}


@pytest.mark.parametrize(
    ("written", "moved"),
    [
        ({"logo.png": 2 * MIB}, []),
        ({"src/dump": 90 * MIB, "logo.png": 2 * MIB}, ["src/dump"]),
        (MANY, list(MANY)),
    ],
    ids=["little", "a huge file beside the source", "many small files"],
)
def test_the_source_stays(written, moved):
    assert bulk_among(SOURCE | written, 3 * MIB) == moved
