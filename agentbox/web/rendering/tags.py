"""Template tags and filters that any page can use."""

import posixpath
import re
from datetime import datetime, timedelta
from itertools import cycle
from textwrap import dedent
from uuid import uuid4

from django import template
from django.contrib.auth.models import User
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from agentbox.demo.profiles import is_scripted
from agentbox.status.usage import money
from agentbox.text import legible, unmistakable
from agentbox.web.rendering.icons import ICONS
from agentbox.web.rendering.markdown import as_typed, markdown
from works.vocabulary import Reason

# These actions send no version. They mean the same whatever the Work has done meanwhile.
_UNVERSIONED_ACTIONS = (
    "stop",
    "cancel",
    "message",
    "comment",
    "replace",
    "rewind",
    "ask",
    "limits",
    "sync",
    "start-preview",
    "stop-preview",
)
# After these actions, a comment that was typed but not sent comes too late.
_FINAL_ACTIONS = ("accept", "integrate", "pull-request")
_FOR_VIEWERS = {
    Reason.APPROVAL.label: "Needs approval",
    Reason.PLAN_APPROVAL.label: "The plan is ready",
    Reason.EDIT.label: "Open for edits",
}

register = template.Library()
for function in (is_scripted, unmistakable, legible, markdown, as_typed, money):
    register.filter(function)


@register.simple_tag(takes_context=True)
def form_keys(context: template.RequestContext) -> str:
    """The CSRF token, and a key that makes a double click or a resent form count once."""
    return format_html(
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="idempotency_key" value="{}">',
        get_token(context.request),
        uuid4().hex,
    )


@register.simple_tag(takes_context=True)
def steering_keys(context: template.RequestContext, action: str) -> str:
    """`form_keys`, and the version of the Work that the page shows."""
    if action in _UNVERSIONED_ACTIONS:
        return form_keys(context)
    field = '{}<input type="hidden" name="version" value="{}" data-base{}>'
    concludes = format_html(' data-concludes="{}"', context["work"].id) if action in _FINAL_ACTIONS else ""
    return format_html(field, form_keys(context), context["version"], concludes)


@register.simple_tag
def posts_to(route: str, *arguments: str) -> str:
    """The attributes of a form that is sent without leaving the page. Its view answers with `in_place`."""
    attributes = 'method="post" action="{0}" hx-post="{0}" hx-swap="none" hx-sync="this:drop" data-in-place'
    return format_html(attributes, reverse(route, args=arguments))


@register.filter
def who(actor: str, user: User) -> str:
    """An actor's name, as `user` should read it."""
    return {user.username: "You", "worker": "Agent-Box", "recovery": "Agent-Box"}.get(actor) or unmistakable(actor)


@register.filter
def worded_for(standing: str, is_viewer: bool) -> str:
    """Reword a standing such as "Needs your approval" for a viewer, who cannot act on it."""
    return _FOR_VIEWERS.get(standing, standing) if is_viewer else standing


@register.filter
def with_commands(text: str) -> str:
    """Render an Agent-Box message, with each indented command and its output as a <pre> block."""
    parts = re.split(r"^( {4}\$ .*(?:\n {4}.*)*)", legible(text), flags=re.MULTILINE)
    texts = enumerate(dedent(part).strip() for part in parts)
    blocks = (format_html("<pre>{}</pre>", text) if index % 2 else _paragraph(text) for index, text in texts)
    return format_html_join("", "{}", ([block] for block in blocks))


def _paragraph(text: str) -> str:
    """What stands between backticks on one line becomes code."""
    pieces = zip(cycle(("{}", "<code>{}</code>")), re.split(r"(?<!`)`([^`\n]+)`(?!`)", text))
    return format_html('<p class="prose">{}</p>', format_html_join("", "{}", ([format_html(*each)] for each in pieces)))


@register.filter
def common_path(paths: list[str]) -> str:
    """A filter for the Changes tab that matches all of these paths."""
    return posixpath.commonpath(paths)


@register.filter
def listed(names: list[str]) -> str:
    return unmistakable(", ".join(names))


@register.filter
def duration(span_s: float) -> str:
    minutes, seconds = divmod(round(span_s), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@register.filter
def minutes(span: float) -> str:
    return duration(span * 60)


@register.filter
def ago(moment: datetime) -> str:
    return "just now" if timezone.now() - moment < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])


@register.simple_tag(takes_context=True)
def nav_link(context: template.RequestContext, route: str, also_under: str = "") -> str:
    """A navigation link's attributes. It has `aria-current` on its own page and on the pages below it."""
    address, here = reverse(route), context.request.path
    current = here == address or here.startswith(also_under or address)
    return format_html('href="{}" aria-current="page"' if current else 'href="{}"', address)
