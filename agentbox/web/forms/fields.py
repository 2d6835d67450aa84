"""Shared form fields. A form only converts its input to an API request, which the API's serializers validate."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from django import forms
from django.forms.boundfield import BoundField

from works import home
from works.masking import MASK, looks_secret

# Input attributes for commands, paths and names, which a phone's keyboard must not correct.
CODE: dict[str, Any] = {"class": "mono", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}
_BULLET = re.compile(r"^([-*+•]|\d+[.)])\s+(\[[ xX]\]\s+)?")


def line(label: str = "", help_text: str = "", **attrs: Any) -> forms.CharField:
    return forms.CharField(label=label or None, help_text=help_text, required=False, widget=forms.TextInput(attrs))


def switch(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


def count(label: str, help_text: str = "", *, initial: int | None) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, initial=initial, required=bool(initial), min_value=1)


def live_hint_from(address: str) -> dict[str, str]:
    """The htmx attributes that show the `.advice` element from `address` under an input, as the user types."""
    return {
        "hx-get": address,
        "hx-trigger": "load, input delay:250ms",
        "hx-target": "next [aria-live]",
        "hx-select": ".advice",
        "hx-sync": "this:queue last",
    }


class Text(forms.CharField):
    def __init__(self, label: str = "", help_text: str = "", *, rows: int = 3, **attrs: Any) -> None:
        super().__init__(
            label=label or None, help_text=help_text, required=False, widget=forms.Textarea({"rows": rows, **attrs})
        )

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [entry.strip() for entry in super().to_python(value).split("\n") if entry.strip()]


class Criteria(Lines):
    """One criterion a line. A list pasted from Markdown loses its bullets and boxes."""

    # A stored criterion that is left alone stays exactly as it is, even with line breaks or a leading dash.
    stored: Collection[str] = ()

    def __init__(self, help_text: str, *, rows: int = 3) -> None:
        super().__init__("Acceptance criteria", help_text, rows=rows)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(" ".join(text.split()) for text in value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        as_stored = {" ".join(text.split()): text for text in self.stored}
        return [as_stored.get(text) or _BULLET.sub("", text) for text in super().to_python(value)]


class Variables(Lines):
    """Lines of NAME=value. `$OTHER` stands for a secret, and a value in quotes is a JSON string."""

    # A stored value that looks like a key is shown masked, and stays as it is if it is left alone.
    stored: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, label: str, help_text: str = "") -> None:
        how = "One NAME=value a line. For a secret write NAME=$KEY, and put KEY in secrets.env."
        super().__init__(label, f"{help_text} {how}".strip(), rows=2, **CODE)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(
            f"{name}={MASK if looks_secret(name, each) else self._format_value(each)}" for name, each in value.items()
        )

    def to_python(self, value: Any) -> Any:
        variables: dict[str, Any] = {}
        for number, entry in enumerate(super().to_python(value), 1):
            name, equals, text = (part.strip() for part in entry.partition("="))
            if not equals:
                raise forms.ValidationError(f"Line {number} has no =. Write it as NAME=value.")
            try:
                plain = json.loads(text) if text.startswith('"') else text
            except ValueError as error:
                raise forms.ValidationError(f"The quotes in line {number} do not enclose the whole value.") from error
            if text == MASK:
                if name not in self.stored:
                    raise forms.ValidationError(f"There is no stored value for {name}. Type its value.")
                plain = self.stored[name]
            elif plain == text and not text.startswith("$") and looks_secret(name, text):
                raise forms.ValidationError(
                    f"{name} looks like a secret, and would be stored in plain text. Put that line in "
                    f"{home.secrets_file()}, and write {name}=${name} here. If it is no secret, put it in quotes."
                )
            variables[name] = {"from_env": text[1:]} if re.fullmatch(r"\$\w+", text) else plain
        return variables

    @staticmethod
    def _format_value(value: Any) -> str:
        if isinstance(value, dict):
            return f"${value['from_env']}"
        plain = value.isprintable() and value == value.strip() and not value.startswith(('"', "$"))
        return value if plain else json.dumps(value)


class Minutes(forms.FloatField):
    """Typed as minutes, and stored as seconds."""

    def __init__(self, label: str, help_text: str = "", *, initial: int) -> None:
        super().__init__(label=f"{label}, in minutes", help_text=help_text, initial=initial)

    def prepare_value(self, value: Any) -> Any:
        return f"{value / 60:.10g}" if isinstance(value, int) else value

    def clean(self, value: Any) -> int:
        minutes = super().clean(value)
        if not 0 < minutes <= 365 * 24 * 60:
            raise forms.ValidationError("Give more than 0, and at most a year.")
        return max(1, round(minutes * 60))


@dataclass(frozen=True)
class FieldGroup:
    """A group of fields. One with a title is collapsible."""

    title: str
    # Each field with the CSS class of its width.
    fields: list[tuple[BoundField, str]]
    is_open: bool


class LayoutForm(forms.Form):
    """A form that templates/form.html renders in the groups of its `layout`."""

    # The browser can't point at an empty field in a collapsed group, so it would refuse the form silently.
    use_required_attribute = False
    # By title, the names of the fields. A name may end in `:half`, `:third` or `:quarter` to share its row.
    layout: dict[str, str]
    # Fields whose group starts open.
    expanded: Collection[str] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name, field in self.fields.items():
            if isinstance(field, Criteria | Variables) and name in self.initial:
                field.stored = self.initial[name]

    def groups(self) -> Iterator[FieldGroup]:
        for title, names in self.layout.items():
            entries = (entry.partition(":") for entry in names.split())
            fields = [(self[name], width) for name, _, width in entries if name in self.fields]
            if fields:
                yield FieldGroup(title, fields, any(field.errors or field.name in self.expanded for field, _ in fields))

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]
