from dataclasses import replace

import pytest

from works.planning.judging import recommended_in
from works.workflows.ranking import CandidateFacts, ranked

BEST = CandidateFacts("best", passes=("x",), is_recommended=True, is_proven=True, lines=10)
# From the least to the most serious.
FLAWS = [
    ({"lines": 11}, "its diff is larger"),
    ({"is_proven": False}, "no test of its own"),
    ({"is_recommended": False}, "the judge recommends that one"),
    ({"severe_findings": 1}, "more severe findings"),
    ({"fails": ("x",)}, "fails more of the others' tests"),
    ({"concerns": ("Tests were weakened",)}, "more concerns"),
    ({"is_verified": False}, "no check and no review"),
    ({"unfinished": "Out of rounds"}, "no finished change: Out of rounds"),
]


def test_a_more_serious_flaw_ranks_lower_and_is_the_reason_given():
    entries = [BEST, *(replace(BEST, name=str(flaw), **flaw) for flaw, _ in FLAWS)]

    order = ranked(entries[::-1])

    assert [index for index, _ in order] == list(reversed(range(len(entries))))
    assert all(why in reasons[0] for (_, reasons), (_, why) in zip(order[1:], FLAWS, strict=True))


def test_equal_candidates_keep_their_order():
    (first, _), (second, reasons) = ranked([BEST, BEST])

    assert (first, second, reasons[0]) == (0, 1, "It is level with best, which began first.")


@pytest.mark.parametrize(
    ("summary", "letter"),
    [
        ("Candidate B: it handles the empty list.", "B"),
        ("**Candidate A** - simplest, unlike Candidate B.", "A"),
        ("I recommend candidate B.", "B"),
        ("candidate-A", "A"),
        ("Candidate A breaks the API, so take Candidate B.", None),
        ("Candidate A's test is wrong.", None),
        ("None: Candidate A comes closest.", None),
        ("Candidate Z: unknown.", None),
    ],
)
def test_only_a_summary_that_opens_with_a_choice_recommends(summary, letter):
    assert recommended_in(summary, {"A": "A", "B": "B"}) == letter
