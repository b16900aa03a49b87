"""The editors of the library page and the admin. Both leave every rule to `parse_blueprint`."""

from typing import Any

from django import forms
from django.utils.html import format_html

from accounts.errors import Conflict, Invalid
from genome import limits
from genome.profiles import tool_profiles
from genome.registry import KINDS, TOOLS, Scope
from genome.schema import Blueprint, parse_blueprint
from genome.starters import STARTERS
from genome.yaml_files import read_document, write_yaml

SCALARS = ("name", "description", "kind", "model", "min_boot_energy", "biomass_multiplier", "system_prompt")
LISTS = ("tools", "tool_profiles")
DEFAULTS = {name: Blueprint.model_fields[name].default for name in ("kind", "min_boot_energy", "biomass_multiplier")}


def about(field: str) -> str:
    return Blueprint.model_fields[field].description or ""


class LongText(forms.CharField):
    def __init__(self, rows: int, *, code: bool = True, **options: Any) -> None:
        style = {"class": "code", "spellcheck": "false", "autocapitalize": "off"} if code else {}
        super().__init__(required=False, strip=False, widget=forms.Textarea({"rows": rows, **style}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Ticks(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def valid_value(self, value: Any) -> bool:
        return True


class Editor(forms.Form):
    """Once valid, it has a `blueprint`. `draft` is what was typed, valid or not."""

    blueprint: Blueprint
    draft: dict[str, Any] | None = None
    other_faults = ""  # the field that shows the faults of those which have no input of their own

    def read_draft(self) -> Any:
        raise NotImplementedError

    def clean(self) -> dict[str, Any] | None:
        try:
            draft = self.read_draft()
            self.draft = draft if isinstance(draft, dict) else None
            self.blueprint = parse_blueprint(draft, tool_profiles())
        except Invalid as error:
            self.show(error)
        return super().clean()

    def show_stale_version(self, conflict: Conflict) -> None:
        self.add_error(None, f"{conflict.detail} Save again to replace it; it stays in the history.")

    def show(self, error: Invalid) -> None:
        for place, faults in error.fields.items():
            field = place.partition(".")[0].replace("generation_range", "last_generation")
            for fault in faults:
                if field in self.fields and field not in ("team", "owner", "version", "note"):
                    self.add_error(field, fault)
                else:
                    self.add_error(self.other_faults, fault if place == "yaml" else f"{place}: {fault}")


class YamlEditor(Editor):
    yaml = LongText(28, label="YAML", help_text="The whole phenotype. Comments are not kept.")
    other_faults = "yaml"

    @staticmethod
    def initial_from(data: dict[str, Any]) -> dict[str, Any]:
        return {"yaml": write_yaml(data or {"name": "", "description": "", "system_prompt": ""})}

    def read_draft(self) -> Any:
        return read_document(self.cleaned_data.get("yaml", ""))


class FieldEditor(Editor):
    name = forms.CharField(required=False, help_text=about("name"))
    description = LongText(2, code=False, help_text=about("description"))
    kind = forms.CharField(
        required=False,
        widget=forms.Select,
        help_text="A mind loops over the model and its tools. A reflex is one model call, a script is Python, "
        "a tool is one tool call, and a tissue is cells wired together.",
    )
    system_prompt = LongText(14, help_text="Sent on every turn, so keep it short.")
    model = forms.CharField(required=False, widget=forms.TextInput({"list": "models"}), help_text=about("model"))
    min_boot_energy = forms.FloatField(
        required=False, label="Boot energy", help_text="Its expected turns, calls and spawns, plus 30%."
    )
    biomass_multiplier = forms.FloatField(required=False, help_text=about("biomass_multiplier"))
    first_generation = forms.IntegerField(required=False, help_text="The root is 0.")
    last_generation = forms.IntegerField(required=False, help_text="Empty is no ceiling.")
    tools = Ticks(required=False, help_text="Every mind can also reply, send messages and use artifacts.")
    tool_profiles = Ticks(required=False, help_text=about("tool_profiles"))
    more = LongText(
        6,
        label="Other fields, as YAML",
        help_text="A script's code, a tissue's cells and edges, or params, flow, output_schema and max_tokens.",
    )
    other_faults = "more"
    starters = STARTERS

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["kind"].widget.choices = [(kind, kind) for kind in dict.fromkeys([*KINDS, self["kind"].value()])]
        tools = {name: tool.description for name, tool in TOOLS.items() if tool.scope is not Scope.UNIVERSAL}
        profiles = {name: ", ".join(held) for name, held in tool_profiles().items()}
        for field, offered in (("tools", tools), ("tool_profiles", profiles)):
            self.fields[field].widget.choices = [
                (name, format_html('<span class="mono" title="{}">{}</span>', offered.get(name, ""), name))
                for name in dict.fromkeys([*offered, *(self[field].value() or ())])
            ]

    @staticmethod
    def initial_from(data: dict[str, Any]) -> dict[str, Any]:
        """Whatever does not fit an input stays in the YAML, so that nothing typed is lost."""
        initial: dict[str, Any] = DEFAULTS | {"first_generation": 0}
        rest = {}
        for name, value in data.items():
            match value:
                case int() | float() if name in ("min_boot_energy", "biomass_multiplier"):
                    initial[name] = str(value).removesuffix(".0")
                case str() if name in SCALARS:
                    initial[name] = value
                case list() if name in LISTS and all(isinstance(item, str) for item in value):
                    initial[name] = value
                case [int(first), int(last)] if name == "generation_range":
                    initial |= {"first_generation": first, "last_generation": None if last == -1 else last}
                case _:
                    rest[name] = value
        return initial | {"more": write_yaml(rest) if rest else ""}

    def read_draft(self) -> Any:
        given = self.cleaned_data
        draft = {name: given[name] for name in SCALARS if given.get(name) not in (None, "", DEFAULTS.get(name))}
        for name in LISTS:
            # Ticks come in the page's order. Keeping the stored one spares a version that changes nothing.
            kept = [item for item in self.initial.get(name, ()) if item in given.get(name, ())]
            if given.get(name):
                draft[name] = list(dict.fromkeys([*kept, *given[name]]))
        first, last = given.get("first_generation") or 0, given.get("last_generation")
        if first or last is not None:
            draft["generation_range"] = [first, -1 if last is None else last]
        more = read_document(given["more"]) if given.get("more", "").strip() else {}
        if not isinstance(more, dict):
            raise Invalid.field("more", "Must be fields with their values, such as max_tokens: 50000.")
        if twice := [name for name in more if name in draft]:
            raise Invalid.field("more", f"{', '.join(twice)}: Also set above. Keep one of them.")
        return draft | more


class ImportForm(forms.Form):
    file = forms.FileField(
        required=False,
        label="YAML file",
        widget=forms.FileInput({"accept": ".yaml,.yml,.json,.txt"}),
        help_text=f"Up to {limits.IN_A_FILE} phenotypes and {limits.BYTES // 10**6} MB.",
    )
    yaml = LongText(12, label="Or paste YAML")
    replace = forms.BooleanField(
        required=False,
        label="Replace phenotypes that have the same name",
        help_text="What they were stays in their history.",
    )
