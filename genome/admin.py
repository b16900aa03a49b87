from copy import copy
from itertools import pairwise
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from accounts.access import one
from accounts.errors import Conflict
from accounts.models import User
from genome import actions
from genome.forms import FieldEditor, LongText
from genome.history import differences
from genome.models import Phenotype, ToolProfile
from genome.pages.common import warn_of_unknown_models
from genome.parts import check_name
from genome.profiles import configured_profiles, profile_faults


class PhenotypeForm(FieldEditor, forms.ModelForm):
    base_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    class Meta:
        model = Phenotype
        fields = ["owner", "team"]

    def __init__(self, *args: Any, instance: Phenotype | None = None, **kwargs: Any) -> None:
        kwargs["initial"] = self.initial_from(instance.blueprint.dump() if instance else {})
        kwargs["initial"]["base_version"] = instance.version if instance else None
        super().__init__(*args, instance=instance, **kwargs)

    def clean(self) -> dict[str, Any] | None:
        super().clean()
        place = {field: self.cleaned_data.get(field) for field in ("owner", "team", "name")}
        if place["owner"] and place["team"]:
            self.add_error("team", "Choose an owner or a team, not both.")
        elif place["name"] and Phenotype.objects.filter(**place).exclude(pk=self.instance.pk).exists():
            self.add_error("name", f"There is already a phenotype named {place['name']} there.")
        if self.instance.pk:
            self._check_version()
        return self.cleaned_data

    def _check_version(self) -> None:
        # The admin validates and saves in one transaction, so the row stays locked until `save_model` has run.
        current = one(Phenotype.objects.select_for_update(), self.instance.pk)
        try:
            actions.check_version(current, self.cleaned_data.get("base_version"))
        except Conflict as conflict:
            self.show_stale_version(conflict)
            self.data = copy(self.data)
            self.data["base_version"] = current.version  # type: ignore[index]


class Holder(admin.SimpleListFilter):
    title = "holder"
    parameter_name = "holder"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("site", "Site-wide"), ("team", "A team"), ("owner", "A person")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() not in ("site", "team", "owner"):
            return queryset
        return queryset.filter(owner__isnull=self.value() != "owner", team__isnull=self.value() != "team")


@admin.register(Phenotype)
class PhenotypeAdmin(admin.ModelAdmin):
    form = PhenotypeForm
    list_display = ["name", "holder", "kind", "version", "updated_at"]
    list_filter = [Holder]
    list_select_related = ["owner", "team"]
    search_fields = ["name", "owner__username", "team__name"]
    ordering = ["name"]
    readonly_fields = ["recent_changes"]
    fieldsets = [
        (None, {"fields": ["name", "description", "kind", "system_prompt", "model", "base_version"]}),
        ("Holder", {"fields": ["owner", "team"], "description": "Leave both empty for a site-wide phenotype."}),
        ("Tools", {"fields": ["tools", "tool_profiles"]}),
        ("Growth", {"fields": ["min_boot_energy", "biomass_multiplier", "first_generation", "last_generation"]}),
        ("More", {"fields": ["more", "recent_changes"]}),
    ]

    def holder(self, row: Phenotype) -> str:
        return f"Team {row.team.name}" if row.team else row.owner.username if row.owner else "Site-wide"

    def kind(self, row: Phenotype) -> str:
        return row.blueprint.kind

    def recent_changes(self, row: Phenotype) -> str:
        versions = list(row.versions.select_related("author").order_by("-version")[:6]) if row.pk else []
        changes = [(new, new.author or "a former user", differences(old, new)) for new, old in pairwise(versions)]
        return format_html_join("", '<p>{}, by {}</p><pre class="diff">{}</pre>', changes) or "None yet."

    def save_model(self, request: HttpRequest, obj: Phenotype, form: Any, change: bool) -> None:
        actions.store(obj, form.blueprint, cast(User, request.user), "From the site admin")
        warn_of_unknown_models(request, [form.blueprint])


class ToolProfileForm(forms.ModelForm):
    tools = LongText(6, help_text="One on each line: assignable tools, or SERVER__TOOL for an MCP server's.")

    class Meta:
        model = ToolProfile
        fields = ["name", "description", "tools"]
        help_texts = {"name": "The name of a built-in or configured profile replaces that one."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["tools"] = "\n".join(self.instance.tools)

    def clean_name(self) -> str:
        try:
            return check_name(self.cleaned_data["name"])
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def clean_tools(self) -> list[str]:
        tools = list(dict.fromkeys(self.cleaned_data["tools"].replace(",", " ").split()))
        if faults := profile_faults(tools):
            raise forms.ValidationError(faults)
        return tools


@admin.register(ToolProfile)
class ToolProfileAdmin(admin.ModelAdmin):
    form = ToolProfileForm
    list_display = ["name", "description", "holds"]
    search_fields = ["name"]
    ordering = ["name"]

    def holds(self, profile: ToolProfile) -> str:
        return ", ".join(profile.tools)

    def get_fieldsets(self, request: HttpRequest, obj: ToolProfile | None = None) -> Any:
        about = format_html(
            "An organism switches a profile on in its settings. Built in or in config.yaml: {}.",
            ", ".join(configured_profiles()),
        )
        return [(None, {"fields": ToolProfileForm.Meta.fields, "description": about})]
