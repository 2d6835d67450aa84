"""API routes for Portfolios."""

from functools import partial

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates, post
from agentbox.api.filters import filter_by
from agentbox.inputs.coordination import AddWorksInput, PortfolioInput, RenameInput
from agentbox.inputs.fields import validated
from agentbox.outputs.records import Output
from runs.actions.relations import portfolios
from works.models import Portfolio


class PortfolioOutput(Output):
    status = s.SerializerMethodField()
    works = s.SerializerMethodField(help_text="In dependency order.")

    class Meta:
        model = Portfolio
        fields = "__all__"

    @extend_schema_field({"type": "string", "enum": list(portfolios.STANDINGS)})
    def get_status(self, portfolio: Portfolio) -> str:
        return portfolios.portfolio_status(portfolios.members(portfolio))

    def get_works(self, portfolio: Portfolio) -> list[str]:
        return [work.id for stage in portfolios.in_stages(portfolios.members(portfolio)) for work in stage]


class Portfolios(Collection):
    queryset = Portfolio.objects.all()
    serializer_class = PortfolioOutput
    filters = filter_by(Portfolio, "name")

    @creates(PortfolioInput, PortfolioOutput)
    def create(self, request: Request) -> Response:
        return self.run_creation(
            lambda data, actor: partial(portfolios.create_portfolio, actor=actor, **validated(PortfolioInput, data))
        )

    @extend_schema(request=RenameInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename the Portfolio."""
        portfolio = self.get_object()
        if fields := validated(RenameInput, request.data, partial=True):
            portfolios.rename_portfolio(portfolio=portfolio, actor=self.actor, **fields)
        return Response(PortfolioOutput(portfolio).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Remove the Portfolio. Its Works go on."""
        portfolios.remove_portfolio(portfolio=self.get_object(), actor=self.actor)
        return Response(status=204)

    @post(AddWorksInput, PortfolioOutput)
    def remove(self, request: Request, pk: str) -> Response:
        """Take Works out of the Portfolio."""
        return self.run_action(portfolios.remove_works, "portfolio", AddWorksInput)

    @post(AddWorksInput, PortfolioOutput)
    def add(self, request: Request, pk: str) -> Response:
        """Add Works to the Portfolio."""
        return self.run_action(portfolios.add_works, "portfolio", AddWorksInput)

    @post(None, PortfolioOutput)
    def revert(self, request: Request, pk: str) -> Response:
        """For each merged Work, create a Work that reverts it. A person still decides whether to merge these."""
        return self.run_action(portfolios.prepare_reverts, "portfolio")
