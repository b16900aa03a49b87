"""Users and teams. Providers, tokens and password hashes are left out, so that no secret can show."""

from importlib import import_module
from typing import Any

from allauth.account.decorators import secure_admin_login
from django import forms
from django.apps import apps
from django.contrib import admin, messages
from django.http import HttpRequest

from accounts.models import Membership, Role, Team, User

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

for module in ("django.contrib.auth", "allauth.account", "allauth.socialaccount"):
    import_module(f"{module}.admin")
for label in ("auth.Group", "account.EmailAddress", "socialaccount.SocialApp", "socialaccount.SocialToken"):
    admin.site.unregister(apps.get_model(label))


class UserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "email", "is_active", "is_superuser"]
        labels = {"is_superuser": "Site admin"}
        help_texts = {
            "is_active": "Untick to end their sessions and tokens, and keep their work.",
            "is_superuser": "Manages users, may add providers at private addresses, and may use the operator's keys.",
        }

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=username).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("This name is taken.")
        return username


@admin.register(User)
class UserAdmin(admin.ModelAdmin):
    form = UserForm
    fields = [*UserForm.Meta.fields, "date_joined", "last_login"]
    list_display = ["username", "email", "is_superuser", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active"]
    search_fields = ["username", "email"]
    ordering = ["username"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Nobody can demote themselves, so the site always keeps an admin.
        return ["date_joined", "last_login", *(["is_active", "is_superuser"] if obj == request.user else [])]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
            messages.info(request, f"To let {obj} in, make a password link for them on the Invitations page.")
        obj.save()


class Members(forms.BaseInlineFormSet):
    def clean(self) -> None:
        super().clean()
        if any("user" in form.changed_data for form in self.initial_forms):
            raise forms.ValidationError("To replace a member, delete their row and add a new one.")
        rows = [getattr(form, "cleaned_data", {}) for form in self.forms]
        if not any(row.get("role") == Role.ADMIN and not row.get("DELETE") for row in rows):
            raise forms.ValidationError("A team needs an admin.")


class MemberInline(admin.TabularInline):
    model = Membership
    formset = Members
    autocomplete_fields = ["user"]
    extra = 1


@admin.register(Team)
class TeamAdmin(admin.ModelAdmin):
    list_display = ["name", "created_at"]
    search_fields = ["name"]
    inlines = [MemberInline]
