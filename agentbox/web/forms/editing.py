"""The base of forms that change a stored record, which may also be changed elsewhere while the form is open."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms

from agentbox.web.forms.fields import LayoutForm
from works.config.environment import digest_of


def _digest(values: Iterable[str]) -> str:
    return digest_of(sorted(value.replace("\r\n", "\n").strip() for value in values if value.strip()))[:10]


class RecordForm(LayoutForm):
    """`initial` holds the record's current values. The hidden field `shown` has digests of what the user saw.

    A field that the user left alone takes the stored value. A field that was changed both here and elsewhere is
    refused once, and the error has the stored value.
    """

    # False for a form that makes a new record.
    is_stored = True
    data: Any

    @property
    def shown(self) -> str:
        """A digest of each stored value."""
        return urlencode({name: _digest(self._as_sent(name)) for name in self.fields}) if self.is_stored else ""

    def _as_sent(self, name: str) -> list[str]:
        """What a browser sends for the field's stored value."""
        field = self.fields[name]
        value = field.prepare_value(self[name].initial)
        if isinstance(field.widget, forms.CheckboxInput):
            return ["on"] if value else []
        text: Any = field.widget.format_value(value)
        return text if isinstance(text, list) else [text or ""]

    def full_clean(self) -> None:
        if not (self.is_bound and self.is_stored):
            return super().full_clean()
        self.data, conflicts = self.data.copy(), []
        shown = dict(parse_qsl(self.data.get("shown", "")))
        for name in filter(shown.__contains__, self.fields):
            typed, stored = _digest(self.data.getlist(name)), self._as_sent(name)
            if typed == shown[name] or self.fields[name].disabled:
                self.data.setlist(name, stored)
            elif _digest(stored) not in (typed, shown[name]):
                conflicts.append(name)
        super().full_clean()
        for name in conflicts:
            now = ", ".join(self._as_sent(name))
            what = f"is now “{now}”" if now else "is now empty"
            self.add_error(name, f"This was changed elsewhere meanwhile, and {what}. Submit again to replace that.")
        return None
