"""The routes under works/{id}/ that read and edit a direct edit's files."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentbox.api.base import Resource, nested_list, post
from agentbox.inputs.coordination import EditInput
from agentbox.inputs.fields import validated
from agentbox.outputs.documents import FileOutput
from agentbox.outputs.records import EditOutput, WorkOutput
from runs.actions.direct_edit import batch_action, show_file


class FileQuery(serializers.Serializer[Any]):
    path = serializers.CharField(trim_whitespace=False, max_length=1000)


class DirectEdits(Resource):
    @post(EditInput, WorkOutput)
    def edit(self, request: Request, pk: str) -> Response:
        """Apply a batch of operations, all or none, as one revision."""
        fields = validated(EditInput, request.data)
        return self.acknowledge(lambda work: batch_action(work=work, actor=self.actor, **fields))

    edits = nested_list("edits", lambda work: work.edits, EditOutput, "kind", "status", about="A direct edit's steps")

    @extend_schema(parameters=[FileQuery], responses=FileOutput)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> Response:
        """A file of the worktree with its SHA-256."""
        path = self.query(FileQuery)["path"]
        if shown := show_file(self.get_object(), path):
            return Response(vars(shown))
        raise Http404(f"There is no file {path}.")
