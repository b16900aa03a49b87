import json
from contextlib import suppress
from typing import Any

from django import forms

from accounts.connections.models import VENDOR_URLS, Connection, Service

URL_HELP: dict[str, tuple[str, str]] = {
    Service.SEARXNG: ("https://search.example.org", "Its settings.yml must list json under search.formats."),
    Service.MCP: ("https://example.com/mcp", "It must speak streamable HTTP. A key in it is kept secret."),
}
SAVED_QUERY_HELP = "It has a saved query, which is hidden. Add a new query to replace it, or a bare ? to remove it."


class ConnectionForm(forms.Form):
    """Shows only what this kind needs, and never a key or a header: not even one that was just typed.

    After a validation error, htmx keeps the secret input in the DOM with its value. A full page load empties it,
    so that page posts `secret_required`, which makes the next submission invalid without the secret.
    """

    secret_required = False

    name = forms.CharField(max_length=32)
    url = forms.CharField(label="Address")
    api_key = forms.CharField(label="API key", widget=forms.PasswordInput({"autocomplete": "off"}))
    headers = forms.CharField(required=False, help_text="One on each line. They are stored encrypted.")
    forget_headers = forms.BooleanField(label="Remove the saved headers", required=False)
    enabled = forms.BooleanField(label="Switched on", required=False)

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(data, initial={name: getattr(connection, name) for name in ("name", "url", "enabled")})
        fields, saved = self.fields, ", ".join(connection.header_names)
        fields["headers"].widget = SecretLines(
            {"rows": 3, "placeholder": "Authorization: Bearer …", "spellcheck": "false"}
        )
        if connection.kind == Service.MCP:
            fields["name"].help_text = "Its tools are named after it: a server github gives github__create_issue."
        if connection.kind in VENDOR_URLS:
            del fields["url"], fields["headers"]
            if connection.has_key:
                fields["api_key"].required, fields["api_key"].help_text = False, "Leave it empty to keep the saved key."
        else:
            del fields["api_key"]
            fields["url"].widget.attrs["placeholder"], fields["url"].help_text = URL_HELP[connection.kind]
        if "query" in (connection.secrets or {}):
            fields["url"].help_text = SAVED_QUERY_HELP
        if saved and "headers" in fields:
            fields["headers"].help_text = f"Leave this empty to keep those that are saved: {saved}."
        else:
            del fields["forget_headers"]
        if not connection.pk:
            del fields["enabled"]
        self.secret_name = name = "api_key" if "api_key" in fields else "headers"
        # A preserved input keeps its first attributes, so it refers to its error message in advance.
        fields[name].widget.attrs |= {"hx-preserve": True, "aria-describedby": f"id_{name}_error id_{name}_helptext"}
        if self.data.get("secret_required"):
            self._require_secret()

    def require_dropped_secret(self) -> None:
        """Call after validation, if the response replaces the whole page and so empties the secret input."""
        if self.data.get(self.secret_name):
            self._require_secret()

    def _require_secret(self) -> None:
        self.secret_required = self.fields[self.secret_name].required = True
        self[self.secret_name].help_text = "Enter it again: a secret is never sent back to the browser."

    def clean_headers(self) -> dict[str, str] | None:
        """Lines, or the JSON object that servers' manuals give."""
        text = self.cleaned_data["headers"]
        with suppress(ValueError, RecursionError):
            if isinstance(given := json.loads(text), dict) and all(isinstance(each, str) for each in given.values()):
                return given
        lines = [line.partition(":") for line in text.splitlines() if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise forms.ValidationError("Write each as Name: value, such as Authorization: Bearer KEY.")
        return {name: value for name, _, value in lines} or None

    def changes(self) -> dict[str, Any]:
        changes = self.cleaned_data | {"api_key": self.cleaned_data.get("api_key") or None}
        if changes.pop("forget_headers", False):
            changes["headers"] = changes["headers"] or {}
        return changes


class SecretLines(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None
