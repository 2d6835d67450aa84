"""The query parameters that filter a list."""

from typing import Any

from django.db.models import Model
from rest_framework import serializers as s

Filter = type[s.Serializer[Any]]


def search(help_text: str) -> s.CharField:
    return s.CharField(required=False, max_length=4096, help_text=help_text)


def filter_by(model: type[Model], *names: str, **others: s.Field[Any, Any, Any, Any]) -> Filter:
    """Build a query serializer: `names` are model fields to match exactly, and the view applies `others`."""
    equal = {
        name: s.ChoiceField(choices, required=False) if choices else s.CharField(required=False)
        for name in names
        for choices in [getattr(model._meta.get_field(name), "choices", None)]
    }
    return type(f"{model.__name__}Filter", (s.Serializer,), equal | others)
