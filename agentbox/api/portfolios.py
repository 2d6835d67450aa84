"""portfolios/."""

from functools import partial

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import IDEMPOTENCY_KEY, Resource, post
from agentbox.api.coordination_inputs import AddWorksInput, PortfolioInput
from agentbox.api.inputs import Input, validated
from agentbox.api.outputs import Output
from agentbox.idempotency import Act
from runs import portfolios
from works.models import Portfolio


class PortfolioOutput(Output):
    status = s.SerializerMethodField()
    works = s.SerializerMethodField(help_text="Each after those that it depends on.")

    class Meta:
        model = Portfolio
        fields = "__all__"

    @extend_schema_field({"type": "string", "enum": list(portfolios.STANDINGS)})
    def get_status(self, portfolio: Portfolio) -> str:
        return portfolios.standing_of(portfolios.members(portfolio))

    def get_works(self, portfolio: Portfolio) -> list[str]:
        return [work.id for stage in portfolios.in_stages(portfolios.members(portfolio)) for work in stage]


class Portfolios(mixins.ListModelMixin, mixins.RetrieveModelMixin, Resource):
    queryset = Portfolio.objects.all()
    serializer_class = PortfolioOutput

    @extend_schema(request=PortfolioInput, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        def prepare() -> Act:
            fields = validated(PortfolioInput, request.data)
            return lambda: (201, PortfolioOutput(portfolios.create_portfolio(actor=self.actor, **fields)).data)

        return self.perform(prepare)

    @post(AddWorksInput, PortfolioOutput)
    def add(self, request: Request, pk: str) -> Response:
        add = partial(portfolios.add_works, actor=self.actor, **validated(AddWorksInput, request.data))
        return self.acknowledge(lambda portfolio: partial(add, portfolio=portfolio), PortfolioOutput)

    @post(None, PortfolioOutput)
    def revert(self, request: Request, pk: str) -> Response:
        """Prepare a Work that reverts each merged one. Merging those stays a person's call."""
        revert = partial(portfolios.prepare_reverts, actor=self.actor, **validated(Input, request.data))
        return self.acknowledge(lambda portfolio: partial(revert, portfolio=portfolio), PortfolioOutput)
