"""Form fields that several pages share. They only read types: the actions judge the values."""

from collections.abc import Mapping
from typing import Any

from django import forms

from accounts.offers import Offers
from genome.groups import root_choices
from genome.library import Found
from genome.parts import Param

PARAM = "params."
LABELS = {
    "max_cost_usd": "Money (USD)",
    "max_tokens": "Tokens",
    "max_turns": "Turns",
    "max_steps": "Steps",
    "max_seconds": "Seconds",
    "max_cells": "Cells",
    "max_depth": "Depth",
    "energy_budget": "Energy budget",
    "cost_per_llm_turn": "Cost of a turn",
    "cost_per_tool_call": "Cost of a tool call",
    "cell_min_boot_energy_default": "Least spawn cost",
    "max_phenotype_biomass_multiplier": "Highest biomass multiplier",
    "stem_max_energy": "Most energy in a cell",
    "artifact_ttl_seconds": "Artifacts' time to live (seconds)",
}


def label_of(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def shown(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def prompt_field(placeholder: str) -> forms.CharField:
    attributes = {"rows": 1, "placeholder": placeholder, "aria-label": "Prompt", "data-enter-sends": True}
    return forms.CharField(label="Prompt", widget=forms.Textarea(attributes))


def model_field(offers: Offers, chosen: str = "", fallback: str = "") -> forms.CharField:
    """`chosen` stays on offer though it may be another member's. `fallback` is what no choice would mean."""
    usual = fallback if offers.get(fallback) else offers.default and offers.default.name
    names = sorted({*offers.saved, chosen} - {""})
    choices = [("", f"Default ({usual})" if usual else "Default"), *((name, name) for name in names)]
    return forms.CharField(label="Model", required=False, initial=chosen, widget=forms.Select(choices=choices))


class RootSelect(forms.Select):
    """Each option carries its description, which site.js shows as the field's help."""

    def __init__(self, genome: Mapping[str, Found], chosen: str) -> None:
        super().__init__({"data-described": True, "autocomplete": "off"}, root_choices(genome, chosen))
        self.genome = genome

    def about(self, name: str) -> str:
        return self.genome[name].blueprint.description if name in self.genome else ""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        option["attrs"]["title"] = self.about(value)
        return option


def root_field(genome: Mapping[str, Found], chosen: str = "stem") -> forms.CharField:
    widget = RootSelect(genome, chosen)
    return forms.CharField(label="Root phenotype", initial=chosen, widget=widget, help_text=widget.about(chosen))


class ParamField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def param_field(name: str, param: Param) -> forms.Field:
    """Gives text, which `Blueprint.fill_params` reads."""
    common: dict[str, Any] = {
        "label": name.replace("_", " ").capitalize(),
        "help_text": param.description,
        "initial": shown(param.default),
        "required": param.required and param.default is None,
    }
    if param.type in ("array", "object"):
        return forms.JSONField(widget=forms.Textarea({"rows": 2, "class": "code"}), **common)
    widget: forms.Widget = forms.TextInput()
    if param.choices or param.type == "boolean":
        options = [(shown(choice), shown(choice)) for choice in param.choices] or [(True, "Yes"), (False, "No")]
        widget = forms.Select(choices=[("", ""), *options] if param.default is None else options)
    elif param.type != "string":
        bounds = {"min": shown(param.minimum), "max": shown(param.maximum)}
        step = {"step": 1 if param.type == "integer" else "any"}
        widget = forms.NumberInput(step | {name: bound for name, bound in bounds.items() if bound is not None})
    elif "\n" in (param.default or ""):
        widget = forms.Textarea({"rows": 2})
    return ParamField(widget=widget, strip=param.type != "string", **common)


class ParamsForm(forms.Form):
    """With a field for each of a root's params."""

    def add_params(self, root: Found | None) -> None:
        self.params = root.blueprint.params if root else {}
        self.fields |= {PARAM + name: param_field(name, param) for name, param in self.params.items()}

    def param_fields(self) -> list[forms.BoundField]:
        return [self[PARAM + name] for name in self.params]

    def given_params(self) -> dict[str, Any]:
        return {name: self.cleaned_data[PARAM + name] for name in self.params}


def number_field(name: str, value: float | None, whole: bool, help_text: str = "") -> forms.Field:
    kind = forms.IntegerField if whole else forms.FloatField
    return kind(label=label_of(name), required=False, initial=shown(value), help_text=help_text)
