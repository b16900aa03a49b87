"""These forms only gather values: the actions judge them."""

from typing import Any

from django import forms

from accounts.models import Kind, Provider, SavedModel


def technical(**attributes: Any) -> dict[str, Any]:
    return {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false", **attributes}


def key_field(help_text: str) -> forms.CharField:
    # "new-password" keeps browsers from filling in the password of this site, which would go to the provider.
    widget = forms.PasswordInput(technical(autocomplete="new-password"))
    return forms.CharField(label="API key", required=False, help_text=help_text, widget=widget)


def field_of(model: Any, name: str, **options: Any) -> Any:
    return model._meta.get_field(name).formfield(**options)


KEY_NOT_KEPT = "Enter the key again. It was not saved, and is never sent back to the browser."


class KeyForm(forms.Form):
    """A form with an `api_key`. Once a full page has dropped the typed key, a submission without one is invalid."""

    key_dropped = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def clean(self) -> None:
        values = self.cleaned_data
        if values.pop("key_dropped", False) and not (values.get("api_key") or values.get("forget_key")):
            self.add_error("api_key", KEY_NOT_KEPT)

    def require_key_again(self) -> None:
        """Call before rendering the whole form, whose `api_key` input is always empty."""
        if self.is_bound and self.data.get("api_key", "").strip():
            self.data = {**dict(self.data.items()), "key_dropped": True}
            self.add_error("api_key", KEY_NOT_KEPT)


class ConnectForm(KeyForm):
    kind = forms.ChoiceField(label="Provider", choices=Kind.choices, initial=Kind.ANTHROPIC)
    api_key = key_field("Stored encrypted, sent only to this provider, and never shown again.")
    base_url = forms.CharField(label="Address", required=False, widget=forms.TextInput(technical(inputmode="url")))


class ProviderForm(KeyForm):
    name = field_of(Provider, "name")
    base_url = field_of(
        Provider,
        "base_url",
        label="Address",
        help_text="A saved key is never sent to a new address: if you change this, enter the key again.",
        widget=forms.TextInput(technical(inputmode="url")),
    )
    api_key = key_field("Leave empty to keep what is saved.")
    forget_key = forms.BooleanField(label="Remove the saved key", required=False)
    max_concurrency = field_of(Provider, "max_concurrency", label="Calls at once", min_value=1)
    open_to_all = field_of(Provider, "open_to_all", label="Open to all users")


class PricesForm(forms.Form):
    input_price = field_of(SavedModel, "input_price")
    output_price = field_of(SavedModel, "output_price")


class ChoiceForm(PricesForm):
    listed = forms.CharField(required=False)
    model_id = forms.CharField(
        label="Another model’s id",  # noqa: RUF001
        required=False,
        help_text="As the provider spells it. It is used in place of the choice above.",
        widget=forms.TextInput(technical()),
    )


class ModelForm(PricesForm):
    name = field_of(SavedModel, "name", help_text="What organisms and phenotypes call it.")
    model_id = field_of(SavedModel, "model_id", label="Model id", widget=forms.TextInput(technical()))
    context_window = field_of(SavedModel, "context_window", help_text="In tokens.")
    max_output_tokens = field_of(SavedModel, "max_output_tokens", label="Longest reply", help_text="In tokens.")
    reasons = forms.NullBooleanField(
        label="Reasons before it answers",
        help_text="Such a model is given more room for each reply.",
        widget=forms.NullBooleanSelect,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reasons"].widget.choices = [("unknown", "Judge by its id"), ("true", "Yes"), ("false", "No")]


class PromptForm(forms.Form):
    text = forms.CharField(label="Or write your own", widget=forms.Textarea({"rows": 3}))
