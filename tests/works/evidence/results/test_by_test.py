"""JUnit reports as runners write them, and what differs between two of them."""

import pytest

from works.evidence.results.by_test import Changes, compare
from works.evidence.results.junit import BadReport, Results, combine_tries, parse_reports
from works.masking import Masker

NODE = """<testsuites><testcase name="top" classname="test"/><testsuite name="outer"><testsuite name="inner">
<testcase name="same" classname="test"><failure message="Key #x1B[91mhunter2-x">at a.js</failure></testcase>
<testcase name="same" classname="test"><skipped type="todo"/><failure/></testcase>
</testsuite></testsuite></testsuites>"""
MAVEN = (
    '<?xml version="1.0" encoding="{}"?><testsuite><testcase classname="a.B" name="é"><error/></testcase></testsuite>'
)


def results(passed=(), failed=(), skipped=()):
    kinds = {"passed": passed, "failed": failed, "skipped": skipped}
    return Results(outcomes={name: outcome for outcome, names in kinds.items() for name in names})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_reports_are_merged_with_distinct_names_and_masked_messages(encoding):
    read = parse_reports({"a": NODE.encode(), "b": MAVEN.format(encoding).encode(encoding)}, Masker(["hunter2-x"]))

    same = "outer > inner::same"
    assert read.outcomes == {"top": "passed", same: "failed", f"{same} (2)": "skipped", "a.B::é": "failed"}
    assert read.messages[same] == "Key [masked]\nat a.js"


@pytest.mark.parametrize(
    "content",
    ["<html/>", "<testsuite>", MAVEN.format("nonsense"), "<testsuite>" * 5000 + "</testsuite>" * 5000],
    ids=range(4),
)
def test_a_malformed_report_is_named(content):
    with pytest.raises(BadReport, match=r"out\.xml is malformed"):
        parse_reports({"out.xml": content.encode()}, Masker())


def test_each_kind_of_change_is_named():
    base = results(["m::breaks", "m::goes", "m::sleeps"], ["m::mends", "m::stays"], ["m::never"])
    head = results(["m::mends", "m::new"], ["m::breaks", "m::stays", "m::born_red"], ["m::sleeps"])

    assert compare(base, head) == Changes(
        ["m::breaks", "m::born_red"], ["m::mends"], ["m::new", "m::born_red"], ["m::goes", "m::sleeps"]
    )


@pytest.mark.parametrize(
    ("old", "new", "before", "after", "is_same"),
    [
        ("a::t", "b.Class::t", "", "", True),
        ("a.js::old > t", "a.js::new > t", "", "", True),
        ("a::t[1-2]", "a::t[one]", "", "", True),
        ("f adds", "g sums up", "it('adds', () => {\n  ok(1)\n})", "it('sums up', () => {\n  ok(1)\n})", True),
        ("api::listens on 40123 as 9f3a", "api::listens on 51877 as c07e", "", "", True),
        ("a::test_1", "a::test_2", "def test_1():\n    assert f()", "def test_2():\n    pass", False),
        ("parse::rejects x/", "parse::rejects y/", "it('rejects ' + type)", "it('rejects ' + type)", True),
        ("a::t[1]", "a::u[1]", "", "", False),
        ("a.js::f > 1 gives 2", "a.js::f > '1' gives '2'", "test(`${x}`)", "test(`'${x}'`)", True),
        ("a::t", "a::u", "def t():\n    assert f('x')\n", 'def u():\n\tassert f("x")\n\n\ndef v():\n\tpass', True),
        ("a::t", "a::u", "def t():\n    assert f(1)\n", "def u():\n    assert True\n", False),
        (
            "a.js::f > adds",
            "a.js::f > sums",
            "it('adds', () => {\n  ok(1)\n})",
            "it('sums', () => {\n  ok(2)\n})",
            False,
        ),
    ],
)
def test_a_moved_or_renamed_test_is_not_removed_but_a_replaced_one_is(old, new, before, after, is_same):
    changes = compare(results([old]), results([new]), before=before, after=after)

    assert changes == (Changes() if is_same else Changes(added=[new], removed=[old]))


@pytest.mark.parametrize(("entry", "test"), [("tests.a", "tests.a.C::t"), ("a.ts", "a.ts::t")])
def test_a_file_that_loads_again_is_fixed(entry, test):
    assert compare(results(failed=[entry]), results([test])) == Changes(fixed=[entry], added=[test])


def test_a_test_that_passed_in_any_try_is_flaky_beside_one_that_never_did():
    merged, flaky = combine_tries([results(["a"], ["b"]), results(failed=["a", "b"])])

    assert (merged.failed, flaky) == (["b"], ["a"])
