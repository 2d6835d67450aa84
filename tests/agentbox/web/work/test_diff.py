import html
import re

import pytest

from agentbox.web.rendering.highlighting import lexer_for_file
from agentbox.web.work.diff import PatchPosition, rows_of

HEADER = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n"


def shown(row):
    return html.unescape(re.sub("<[^>]+>", "", row.html))


def marked(row):
    return re.sub("<[^>]+>", "", "".join(re.findall("<mark>(.*?)</mark>", row.html)))


def test_lines_are_numbered_and_one_that_looks_like_a_header_is_a_line():
    rows, _ = rows_of(f"{HEADER}@@ -7,2 +9,2 @@\n same\n--- gone\n+++ come\n\\ No newline at end of file\n")

    assert [(row.kind, row.old, row.new, shown(row)) for row in rows[1:4]] == [
        ("same", 7, 9, "same"),
        ("removed", 8, 10, "-- gone"),
        ("added", 9, 10, "++ come"),
    ]
    assert (rows[4].kind, rows[4].text) == ("note", "No newline at end of file")


def test_words_are_marked_against_the_line_that_it_became():
    patch = "@@ -1 +1,2 @@\n-total = price * count\n+if not count: return\n+total = price * amount\n"

    rows, _ = rows_of(patch, lexer=lexer_for_file("a.py"))

    assert [marked(row) for row in rows[1:]] == ["count", "", "amount"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("-one\r\n+two\r\n", ["one", "two"]), ("-one\n+one\r\n", ["one", "one<U+000D>"])],
)
def test_line_ends_show_only_where_they_differ(lines, expected):
    assert [shown(row) for row in rows_of(f"@@ -1 +1 @@\n{lines}")[0][1:]] == expected


@pytest.mark.parametrize("name", ["a.py", "a.html", "a.md", "a.rst", "a.json", "a.sh-session", "Makefile", "unknown"])
def test_colouring_never_alters_the_text(name):
    lines = ["```py", '\tif a < "b": # <i>', "", "$ x \\", "```", "</script>&amp;", " \u2028 "]

    rows, _ = rows_of("@@ -0,0 +1,7 @@\n" + "".join(f"+{line}\n" for line in lines), lexer=lexer_for_file(name))

    assert [shown(row) for row in rows[1:]] == lines


def test_a_line_longer_than_a_page_goes_on_under_its_number():
    first, place = rows_of("+aaa", PatchPosition(in_hunk=True, old=1, new=5))
    second, _ = rows_of("-bbb\n+next\n", place)

    assert [(row.kind, row.new, shown(row)) for row in first + second] == [
        ("added", 5, "aaa"),
        ("added", 5, "-bbb"),
        ("added", 6, "next"),
    ]
