"""Removes from a viewer's page each form and link that `auth.guard` would refuse, so that no template has to.

A link inside text becomes plain text. An element that is left empty, such as a menu, is removed too.
"""

from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, resolve

from agentbox.auth.guard import is_viewer, viewer_may
from agentbox.http.middleware import View

_VOID = {"area", "base", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
# Scripts and the layout rely on other elements, even when they are empty.
_WRAPPERS = {"details", "div", "li", "ol", "p", "section", "ul"}


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str | None]
    start: int
    inside: int
    has_content: bool = False
    has_lost_content: bool = False


class _Finder(HTMLParser):
    """Finds the spans to cut. All other text stays exactly as the template wrote it."""

    def __init__(self, html: str, address: str) -> None:
        super().__init__()
        self.cuts: list[tuple[int, int]] = []
        self._html, self._address = html, address
        self._lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self._open = [_Element("", {}, 0, 0)]
        self.feed(html)

    def _position(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _VOID:
            self._open[-1].has_content = True
        else:
            start = self._position()
            self._open.append(_Element(tag, dict(attrs), start, start + len(self.get_starttag_text() or "")))

    def handle_data(self, data: str) -> None:
        self._open[-1].has_content |= bool(data.strip())

    def handle_endtag(self, tag: str) -> None:
        if tag != self._open[-1].tag:
            return
        element, parent = self._open.pop(), self._open[-1]
        closing = self._position()
        end = self._html.index(">", closing) + 1
        is_refused = self._is_refused(element)
        is_emptied = tag in _WRAPPERS and element.has_lost_content and not element.has_content
        if is_refused and tag == "a" and "button" not in (element.attributes.get("class") or "").split():
            self.cuts += [(element.start, element.inside), (closing, end)]
            parent.has_content = True
        elif is_refused or is_emptied:
            self.cuts.append((element.start, end))
            parent.has_lost_content = True
        elif tag != "summary":
            parent.has_content = True

    def _is_refused(self, element: _Element) -> bool:
        if element.tag not in ("a", "form"):
            return False
        given = element.attributes
        method = "POST" if (given.get("method") or "").lower() == "post" else "GET"
        try:
            target = urlsplit(given.get("href") or given.get("action") or "")
            return not target.netloc and not viewer_may(method, resolve(unquote(target.path) or self._address).func)
        except (Resolver404, ValueError):
            return method == "POST"


def without_controls(html: str, address: str) -> str:
    kept, at = [], 0
    for start, end in sorted(_Finder(html, address).cuts):
        kept.append(html[at:start])
        at = max(at, end)
    return "".join([*kept, html[at:]])


def hide_controls_from_viewers(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # An error page has no controls, and must not need the database.
        is_page = response.status_code == 200 and response.get("Content-Type", "").startswith("text/html")
        if is_page and isinstance(response, HttpResponse) and is_viewer(request):
            response.content = without_controls(response.text, request.path)
        return response

    return middleware
