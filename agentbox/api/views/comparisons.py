"""API routes for Comparisons."""

from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates, post
from agentbox.api.filters import filter_by
from agentbox.inputs import to_action
from agentbox.inputs.works import ChooseInput, ComparisonInput
from agentbox.outputs.comparisons import ComparisonOutput
from runs.actions.comparisons import choose
from works.models import Comparison


class Comparisons(Collection):
    queryset = Comparison.objects.all()
    serializer_class = ComparisonOutput
    filters = filter_by(Comparison, "project")

    @creates(ComparisonInput, ComparisonOutput)
    def create(self, request: Request) -> Response:
        """Start a Work for each of `executors`, with the same task, base and plan."""
        return self.run_creation(to_action.comparison_action)

    @post(ChooseInput, ComparisonOutput)
    def choose(self, request: Request, pk: str) -> Response:
        """Choose a candidate, at any time. The others are superseded and cleaned up, and their branches stay."""
        return self.run_action(choose, "comparison", ChooseInput)
