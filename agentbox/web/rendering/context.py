"""The context processor that tells templates about the signed-in person."""

from functools import cache
from typing import Any

from django.http import HttpRequest

from agentbox.auth.guard import is_viewer
from works.actor import has_other_people


def person(request: HttpRequest) -> dict[str, Any]:
    """A template calls these when it needs them, so a page that needs neither makes no query."""
    return {"is_viewer": cache(lambda: is_viewer(request)), "has_other_people": cache(has_other_people)}
