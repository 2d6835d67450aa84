"""The response serializer for a Comparison."""

from typing import Any

from rest_framework import serializers as s

from agentbox.outputs.records import ConcernOutput
from agentbox.status.comparison import STATUSES, overview_of
from works.models import Comparison


class CandidateOutput(s.Serializer[Any]):
    work = s.CharField(source="work.id")
    profile = s.CharField(help_text="The Executor that the candidate was started with.")
    name = s.CharField(help_text="The candidate's name in `reasons`.")
    rank = s.IntegerField()
    reasons = s.ListField(child=s.CharField())
    has_result = s.BooleanField(help_text="Whether it completed with a change.")
    standing = s.CharField(source="reading.text")
    next_step = s.CharField(source="reading.next_step.code")
    concerns = ConcernOutput(source="work.open_concerns", many=True)
    lines = s.ListField(child=s.IntegerField(), allow_null=True, help_text="Added and removed.")
    active_s = s.FloatField(help_text="Like `tokens` and `costs`, without the shared plan.")
    tokens = s.IntegerField(source="usage.tokens", allow_null=True)
    costs = s.DictField(source="usage.costs", child=s.FloatField(), help_text="By currency.")


class CrossTestOutput(s.Serializer[Any]):
    tests = s.CharField(help_text="The candidate whose test files were used.")
    code = s.CharField(help_text="The candidate on whose code they ran.")
    status = s.CharField(help_text="passed, failed or unknown.")
    detail = s.CharField()
    failed_tests = s.ListField(child=s.CharField())
    log = s.CharField(allow_null=True, help_text="An artifact.")


class JudgementOutput(s.Serializer[Any]):
    work = s.CharField(source="work.id", help_text="The judge's own Work.")
    summary = s.CharField()
    recommends = s.CharField(allow_null=True)
    letters = s.DictField(child=s.CharField(), help_text="The candidate behind each letter that the judge uses.")


class ComparisonOutput(s.Serializer[Any]):
    id = s.CharField(source="comparison.id")
    project = s.CharField(source="comparison.project_id")
    title = s.CharField()
    status = s.CharField(help_text=f"One of {', '.join(STATUSES)}.")
    candidates = CandidateOutput(many=True, help_text="Best first.")
    chosen = s.CharField(source="comparison.chosen_id", allow_null=True)
    cross_tests = CrossTestOutput(many=True, help_text="At the candidates' present heads.")
    judge = s.CharField(allow_null=True)
    judgement = JudgementOutput(allow_null=True)
    base_sha = s.CharField(allow_null=True)
    created_by = s.CharField(source="comparison.created_by")
    created_at = s.DateTimeField(source="comparison.created_at")

    def to_representation(self, comparison: Comparison) -> dict[str, Any]:
        overview = overview_of(comparison)
        optional = {"judge": comparison.judge or None, "base_sha": comparison.base_sha or None}
        return super().to_representation(vars(overview) | optional | {"title": overview.candidates[0].work.title})
