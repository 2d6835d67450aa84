"""Response serializers for the summary, usage and the scoreboard."""

from typing import Any

from rest_framework import serializers as s

from agentbox.outputs.records import NextStepOutput, SpendOutput


class TotalOutput(SpendOutput):
    never_merged = SpendOutput(help_text="The part that went into Works that were cancelled, superseded or put aside.")


class UsageRowOutput(TotalOutput):
    key = s.CharField(help_text="A date, a Project's or a Work's id, a Profile's name or a Role.")
    name = s.CharField(help_text="A readable name for `key`, such as the Work's title.")


class UsageReportOutput(s.Serializer[Any]):
    by = s.CharField()
    total = TotalOutput(help_text="Of all pages.")
    results = UsageRowOutput(many=True)
    next = s.CharField(allow_null=True)


class HappeningOutput(s.Serializer[Any]):
    at = s.DateTimeField()
    work = s.CharField(source="work.id")
    title = s.CharField(source="work.title")
    project = s.CharField(source="work.project_id")
    project_name = s.CharField(source="work.project.name")
    standing = s.CharField(source="reading.text", help_text="Where the Work stands now.")
    next_step = NextStepOutput(source="reading.next_step")
    detail = s.CharField(help_text="For a failover: from which Profile to which, and why. Otherwise empty.")
    usage = SpendOutput(source="spend", help_text="Of the whole Work.")


class SummaryOutput(s.Serializer[Any]):
    since = s.DateTimeField()
    until = s.DateTimeField(allow_null=True)
    counts = s.DictField(child=s.IntegerField(), help_text="The full length of each of the four lists.")
    stuck = HappeningOutput(many=True, help_text="Works that began to need a person, and still do.")
    finished = HappeningOutput(many=True, help_text="Works that completed, and are not merged.")
    merged = HappeningOutput(many=True)
    failed_over = HappeningOutput(many=True, help_text="One entry for each failover.")
    stuck_before = s.IntegerField(help_text="How many more Works have needed a person since before the period.")
    usage = TotalOutput(help_text="Of the Attempts that started in the period.")


class FigureOutput(s.Serializer[Any]):
    value = s.FloatField(allow_null=True, help_text="Null if there is no data.")
    of = s.IntegerField(help_text="The number of cases behind `value`.")


class ShareOutput(FigureOutput):
    count = s.IntegerField(help_text="In how many of them it happened. `value` is that as a fraction.")


class ScoreOutput(s.Serializer[Any]):
    profile = s.CharField()
    works = s.IntegerField(help_text="How many Works the Profile was an Executor of.")
    went_well = ShareOutput(help_text="It completed the Work, raised no concern, and the result was not dropped.")
    merged = ShareOutput()
    first_round = ShareOutput(help_text="It completed the Work in its first round.")
    rounds = FigureOutput(help_text="The mean, in the Works that it completed.")
    concerns = ShareOutput()
    failovers = ShareOutput(help_text="A fallback took its place, in any Role.")
    comparisons_won = ShareOutput()
    median_minutes = FigureOutput(help_text="As the Executor of a Work that it completed.")
    median_cost_usd = FigureOutput(help_text="Like `median_minutes`, where its whole cost is known.")


class ScoreboardOutput(s.Serializer[Any]):
    results = ScoreOutput(many=True)
    next = s.CharField(allow_null=True)
