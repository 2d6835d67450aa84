"""The ASGI application: Django for HTTP, Channels for the live streams."""

import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "agentbox.settings"
_http = get_asgi_application()

from agentbox.live.routing import websocket_application  # noqa: E402  (needs the loaded models)

application = ProtocolTypeRouter({"http": _http, "websocket": websocket_application})
