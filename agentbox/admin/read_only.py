"""A read-only ModelAdmin with a list page and a detail page for any model."""

from collections.abc import Iterator
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import PermissionDenied
from django.db import models
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode

from agentbox.admin import values
from agentbox.admin.paging import BoundedCountPaginator
from agentbox.auth.guard import is_viewer
from agentbox.outputs.private_settings import without_private_settings
from works.masking import MASK
from works.models import LedgerEntry

NEWEST_CHANGES = 20


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    topic: ClassVar[str]
    about: ClassVar[str]
    hidden_fields: ClassVar[tuple[str, ...]] = ()
    owner_only_fields: ClassVar[tuple[str, ...]] = ()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Refuse filters on hidden or masked fields, with which someone could guess a value letter by letter."""
        name = lookup.partition("__")[0]
        if name in self.hidden_fields or (request and is_viewer(request) and name in self._masked_fields()):
            return False
        return super().lookup_allowed(lookup, value, request)

    def _masked_fields(self) -> set[str]:
        """The fields in which something may be masked for a viewer."""
        json_fields = {field.name for field in self.opts.fields if isinstance(field, models.JSONField)}
        return json_fields.union(self.owner_only_fields)

    def masked(self, request: HttpRequest, record: Any) -> Any:
        """Mask, in the loaded record, what a viewer must not see."""
        for name in self._masked_fields() if record and is_viewer(request) else ():
            shown = MASK if name in self.owner_only_fields else without_private_settings(getattr(record, name), name)
            setattr(record, name, shown)
        return record

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """Match the whole text first, since names and actors can hold spaces. Else match each word, as Django does."""
        whole = '"' + search_term.strip().replace("\\", "\\\\").replace('"', '\\"') + '"'
        found = super().get_search_results(request, queryset, whole) if search_term.split()[1:] else None
        return found if found and found[0].exists() else super().get_search_results(request, queryset, search_term)

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Any:
        return BoundedCountPaginator(queryset, per_page, page=request.GET.get(PAGE_VAR, ""))

    def find(self, request: HttpRequest, object_id: str) -> Any:
        record = self.get_object(request, unquote(object_id))
        if record is None:
            raise Http404
        return self.masked(request, record)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            raise PermissionDenied
        record = self.find(request, object_id)
        changes = LedgerEntry.objects.filter(entity=self.opts.model_name, entity_id=record.pk)
        context = {
            "opts": self.opts,
            "record": record,
            "fields": [
                (field, values.full(record, field.name))
                for field in self.opts.fields
                if field.name not in self.hidden_fields
            ],
            "related": list(self._related(record)),
            "changes": list(changes.order_by("-pk")[:NEWEST_CHANGES]),
        }
        return render(request, "admin/record.html", context)

    history_view = change_view

    def _related(self, record: models.Model) -> Iterator[tuple[str, int, str]]:
        """The name, count and address of each list of records that belong to `record`."""
        for relation in self.opts.related_objects:
            model: Any = relation.related_model
            if self.admin_site.is_registered(model) and not relation.many_to_many:
                lookup = {relation.field.name: record.pk}
                if count := model._default_manager.filter(**lookup).count():
                    address = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
                    twice = sum(other.related_model is model for other in self.opts.related_objects) > 1
                    role = f" ({relation.field.verbose_name})" if twice else ""
                    yield f"{model._meta.verbose_name_plural}{role}", count, f"{address}?{urlencode(lookup)}"
        for field in self.opts.many_to_many:
            for other in getattr(record, field.name).all():
                yield f"{field.verbose_name}: {other}", 0, values.address_of(other)


def column(model: type[models.Model], name: str) -> Any:
    stored = any(field.name == name for field in model._meta.fields)
    heading = name.removesuffix("_at").replace("_", " ")

    @admin.display(description=heading, ordering=name if stored else None, empty_value="")
    def show(record: models.Model) -> str:
        return values.cell(record, name)

    show.__name__ = name
    return show
