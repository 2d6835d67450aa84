"""Renders the API's responses as JSON. For a viewer, it masks the settings that may hold a key."""

from collections.abc import Mapping
from typing import Any

from rest_framework.renderers import JSONRenderer

from agentbox.auth.guard import is_viewer
from agentbox.outputs.private_settings import without_private_settings


class Renderer(JSONRenderer):
    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        request = (renderer_context or {}).get("request")
        if request and request.successful_authenticator and is_viewer(request):
            data = without_private_settings(data)
        return bytes(super().render(data, accepted_media_type, renderer_context))
