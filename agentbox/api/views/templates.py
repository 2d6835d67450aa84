"""API routes for Work templates."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Collection, creates
from agentbox.api.filters import filter_by
from agentbox.inputs import to_action
from agentbox.inputs.schedules import TemplateInput
from agentbox.outputs.records import Output
from works.config.templates import remove_template
from works.models import Template


class TemplateOutput(Output):
    class Meta:
        model = Template
        fields = "__all__"


class Templates(Collection):
    queryset = Template.objects.all()
    serializer_class = TemplateOutput
    filters = filter_by(Template, "name")

    @creates(TemplateInput, TemplateOutput)
    def create(self, request: Request) -> Response:
        return self.run_creation(to_action.template_action)

    @extend_schema(request=TemplateInput)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a template. A `work` replaces the old one."""
        return Response(TemplateOutput(to_action.template_action(request.data, self.actor, self.get_object())()).data)

    def destroy(self, request: Request, pk: str) -> Response:
        remove_template(template=self.get_object(), actor=self.actor)
        return Response(status=204)
