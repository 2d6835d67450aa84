"""Recommends an Executor from how each Profile did on the latest Works."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt

from agentbox.insights.scoreboard import scoreboard_of
from agentbox.insights.scoring import Score, Share
from agentbox.status.usage import money
from runs.agents.accounts import cooldown_for
from works.models import Profile, Work

# A number of Works rather than of days suits a busy user and an occasional one alike.
LATEST_WORKS = 200
MIN_RESULTS = 5
# Shares that are closer than this are a tie.
TIE = 0.05
# The z-score of Wilson's interval. With this value, 5 of 5 ranks about as high as 16 of 18.
_CONFIDENCE = 1.28


@dataclass(frozen=True)
class Advice:
    # None if there is too little data, or no Profile did well.
    profile: str | None
    reasons: list[str]
    scores: list[Score]


def advice_for(project: str = "") -> Advice:
    """Base the advice on the Project's own Works if there are enough, else on those of all Projects."""
    profiles = {profile.name: profile for profile in Profile.objects.filter(for_demo=False)}
    for only in [{"project": project}, {}] if project else [{}]:
        latest = Work.objects.filter(**only).order_by("-created_at").values_list("pk", flat=True)[:LATEST_WORKS]
        scores = [each for each in scoreboard_of(Work.objects.filter(pk__in=list(latest))) if each.profile in profiles]
        if any(map(_has_enough, scores)):
            break
    advice = recommend(scores, "in this Project" if only else "in all Projects" if project else "lately")
    if advice.profile and cooldown_for(profiles[advice.profile]):
        advice.reasons.append("It is out of quota at the moment, so give the Work a fallback.")
    return advice


def recommend(scores: list[Score], where: str) -> Advice:
    known = sorted(filter(_has_enough, scores), key=lambda each: (-_lower_bound(each.went_well), each.profile))
    if not known:
        return Advice(None, [f"There is too little to go on: no agent has {MIN_RESULTS} results yet."], scores)
    if not (good := [each for each in known if each.went_well.count * 2 >= each.went_well.of]):
        tally = ", ".join(f"{_text(each.went_well)} for {each.profile}" for each in known)
        return Advice(
            None, [f"No agent has done well {where}. Fewer than half of the Works went well: {tally}."], scores
        )
    leading = _best(good, lambda each: each.went_well)
    quickest = _best(leading, lambda each: each.first_round)
    best = min(quickest, key=lambda each: inf if (cost := each.median_cost_usd.value) is None else cost)

    at_once = f"{_text(best.first_round)} passed at the first round"
    reasons = [f"With {best.profile}, {_text(best.went_well)} Works went well {where}, and {at_once}."]
    reasons += [_compared_with_best(other, best, leading, quickest) for other in known if other is not best][:3]
    if untried := [each.profile for each in scores if not _has_enough(each)]:
        reasons.append(f"There is too little to go on for {', '.join(untried[:5])}{' and others' * bool(untried[5:])}.")
    return Advice(best.profile, reasons, scores)


def _compared_with_best(other: Score, best: Score, leading: list[Score], quickest: list[Score]) -> str:
    if other not in leading:
        is_lucky = (other.went_well.value or 0) >= (best.went_well.value or 0)
        return f"For {other.profile}, {_text(other.went_well)} went well{', which is less to go on' * is_lucky}."
    if other not in quickest:
        return f"{other.profile} did about as well, but only {_text(other.first_round)} passed at the first round."
    own, cost = best.median_cost_usd.value, other.median_cost_usd.value
    if own is None or cost is None or own == cost:
        return f"{other.profile} did about as well."
    return f"{other.profile} did about as well, but its median cost is {money(cost)} against {money(own)}."


def _has_enough(score: Score) -> bool:
    return score.went_well.of >= MIN_RESULTS


def _best(scores: list[Score], share_of: Callable[[Score], Share]) -> list[Score]:
    top = max(_lower_bound(share_of(each)) for each in scores)
    return [each for each in scores if _lower_bound(share_of(each)) >= top - TIE]


def _lower_bound(share: Share) -> float:
    """The lower end of Wilson's interval, so that a short lucky run doesn't beat a long good one."""
    if (value := share.value) is None:
        return 0
    spread = _CONFIDENCE**2 / share.of
    return (value + spread / 2 - sqrt(spread * (value * (1 - value) + spread / 4))) / (1 + spread)


def _text(share: Share) -> str:
    return f"{share.count} of {share.of}"
