import pytest

from works.planning.markdown import MarkdownTask, parse_task


@pytest.mark.parametrize(
    ("text", "objective", "criteria"),
    [
        ("Fix it", "Fix it", []),
        ("# Fix it\n\nWhy.\n\n## Done when\n\n- [ ] One\n* [x] Two\n", "Fix it\n\nWhy.", ["One", "Two"]),
        ("# Fix it\n- [ ] One\n", "Fix it", ["One"]),
        ("Fix it\r\n1. [ ] One\r\n   wraps\r\n2. [X] Two\r\n", "Fix it", ["One\nwraps", "Two"]),
        ("Fix it\n- [ ] Outer\n  - [ ] Inner\n  - a note\n", "Fix it", ["Outer\n- a note", "Inner"]),
        ("Fix it\n- plain\n- [ ] One\n- [link](x)", "Fix it\n- plain\n- [link](x)", ["One"]),
        ("Fix it\n```\n- [ ] code\n<!-- kept -->\n```", "Fix it\n```\n- [ ] code\n<!-- kept -->\n```", []),
        ("Fix `<!-- it -->`", "Fix `<!-- it -->`", []),
        ("Fix it<!-- a -->\n\n<!--\n- [ ] hidden\n-->\n- [ ] One <!-- b -->\n- [ ]\n", "Fix it", ["One"]),
        ("Fix it\n## Done\n- [ ] One\n## Notes\nKeep.", "Fix it\n## Notes\nKeep.", ["One"]),
        ("Use `<!--` and <br> `<!-- x -->`\nmore", "Use `<!--` and <br> `<!-- x -->`\nmore", []),
        ("Fix it\n- [ ] Run\n  ```\n  if x:\n      y\n  ```", "Fix it", ["Run\n```\nif x:\n    y\n```"]),
        ("See [a]\n\n[a]: http://a\n[b]: # (hidden)", "See [a]\n\n[a]: http://a", []),
        ("#\xa0Fix it \n\nWhy.\n-\xa0[\xa0]\xa0One ", "Fix it\n\nWhy.", ["One"]),
        ("- [ ] One", "", ["One"]),
    ],
)
def test_the_checklist_is_the_criteria_and_the_rest_the_objective(text, objective, criteria):
    assert parse_task(text) == MarkdownTask(objective, criteria)
