"""Django's admin, with no way to sign in or to change anything."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver

from agentbox.admin.values import address_of
from agentbox.text import search_text

MATCHES_PER_LIST = 5


class AuditSite(admin.AdminSite):
    site_header = site_title = index_title = "Audit"

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("sign-in")

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [url for url in super().get_urls() if not (getattr(url, "name", "") or "").startswith("password")]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Groups by topic in place of Django's apps, in the order of registration."""
        entries = {entry["model"]: entry for app in super().get_app_list(request, app_label) for entry in app["models"]}
        topics: dict[str, list[Any]] = {}
        for model, options in self._registry.items():
            if model in entries:
                topics.setdefault(options.topic, []).append(entries[model] | {"about": options.about})  # type: ignore[attr-defined]
        return [{"name": topic, "models": models} for topic, models in topics.items()]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """With `q`, show the first records that match in each list."""
        text, matches = search_text(request.GET.get("q", "")), []
        for model, options in self._registry.items() if text else ():
            found, _ = options.get_search_results(request, options.get_queryset(request), text)
            if records := [(str(each), address_of(each)) for each in found[:MATCHES_PER_LIST]]:
                matches.append((model._meta, records))
        return super().index(request, {"search": text, "matches": matches})

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> HttpResponse:  # type: ignore[override]
        return redirect("admin:index")


site = AuditSite(name="admin")
