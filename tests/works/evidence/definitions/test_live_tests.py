import pytest

from works.evidence.definitions.live_tests import silenced_tests

PYTHON = "{outer}\nclass TestSum:\n    {inner}\n    def test_two(self):\n        {body}\n"
SCRIPT = "describe('sum', () => {{\n  {call}('adds two', {head} {{\n    {body}\n  }})\n}})\n"


def python(outer="", inner="", body="assert add(1, 1) == 2"):
    return "test_sum.py", PYTHON.format(outer=outer, inner=inner, body=body).encode()


def script(call="it", head="function ()", body="assert.equal(add(1, 1), 2)"):
    return "sum.test.ts", SCRIPT.format(call=call, head=head, body=body).encode()


def silenced(path, source):
    return silenced_tests(path, (python() if path.endswith(".py") else script())[1], source)


@pytest.mark.parametrize(
    "changed",
    [
        *(python(body=body) for body in ("pass", "'Later.'", "assert True", "return; assert 0", "self.skipTest('a')")),
        python(inner="@pytest.mark.skip"),
        python(outer="@unittest.skip('slow')"),
        *(script(body=body) for body in ("", "// assert.equal(add(1, 1), 2)", "return\n    assert.ok(0)")),
        script(head="async () =>", body="/* later */"),
        script(call="it.skip"),
        script(call="xit"),
    ],
)
def test_a_test_that_can_no_longer_fail_is_named(changed):
    assert silenced(*changed) in (["TestSum.test_two"], ["adds two"])


@pytest.mark.parametrize(
    "changed",
    [
        python(body="add(1, 1)"),
        python(body="'Why.'; assert add(2, 2) == 4"),
        python(inner="@pytest.mark.skipif(WINDOWS, reason='paths')"),
        python(inner="def test_planned(self): pass"),
        python(body="not Python ("),
        script(call="test", head="() =>"),
        script(body="return load().then(check)"),
        script(body="// Why.\n    check()"),
    ],
)
def test_one_that_still_can_is_not(changed):
    assert silenced(*changed) == []
