"""Fits allauth to a site that is joined by invitation."""

import logging
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from allauth.account import forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.actions.links import open_link, spend
from accounts.errors import NotFound
from accounts.models import Link, User

logger = logging.getLogger(__name__)

INVITATION = "invitation"
"""The session's key for the invitation that a visitor opened before leaving for single sign-on."""


class Adapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The name or the password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Try again in five minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home")

    def forgive(self, request: HttpRequest, user: User) -> None:
        """Forgets failed attempts on an account whose password has just been reset."""
        self._delete_login_attempts_cached_email(request, username=user.username)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """Never matches an account by its e-mail address, which nobody here has verified."""

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> User:
        """A subject is unique only for its issuer: user 1 of a new provider is not user 1 of the old one."""
        account = sociallogin.account
        issuer = account.extra_data.get("id_token", {}).get("iss") or sociallogin.provider.server_url
        account.uid = sha256(ascii((issuer, account.uid)).encode()).hexdigest()
        return super().populate_user(request, sociallogin, data)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return settings.ZYGOTE_OIDC_SIGN_UP or _invitation(request) is not None

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        if link := _invitation(request):
            spend(link)
            sociallogin.user.is_superuser = link.admin
        elif not settings.ZYGOTE_OIDC_SIGN_UP:
            raise NotFound
        return super().save_user(request, sociallogin, form)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account_change_password")


def _invitation(request: HttpRequest) -> Link | None:
    with suppress(NotFound):
        return open_link(request.session[INVITATION]) if INVITATION in request.session else None
    return None


def unless_provider_is_down(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except (OSError, KeyError) as error:  # requests raises OSErrors; a wrong discovery document lacks keys
            logger.error("Single sign-on failed. Check ZYGOTE_OIDC_URL. %r", error)
            return render(request, "socialaccount/authentication_error.html", status=502)

    return guarded


class Plain:
    """Drops allauth's placeholders, which repeat the labels, and words the fields as the other pages do."""

    fields: dict[str, Any]
    wording = {
        "oldpassword": ("Current password", ""),
        "password": ("Password", ""),
        "password1": ("New password", "At least 10 characters, and not a common one."),
        "password2": ("New password again", ""),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.widget.attrs.pop("placeholder", None)
            field.label, field.help_text = self.wording.get(name, (field.label, ""))
        if "login" in self.fields:
            self.fields["login"].widget.attrs |= {"autofocus": True, "autocapitalize": "none"}


class LoginForm(Plain, forms.LoginForm):
    pass


class ChangePasswordForm(Plain, forms.ChangePasswordForm):
    pass
