"""The pages of someone who is not signed in yet."""

from contextlib import suppress

from allauth.account.adapter import get_adapter
from allauth.core.internal import ratelimit
from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.debug import sensitive_post_parameters

from accounts import actions
from accounts.actions.links import open_link
from accounts.errors import NotFound
from accounts.mail import mail_password_links
from accounts.models import Link, User
from accounts.offers import offers_for
from accounts.pages import faults_into, posted, public_url
from accounts.sign_in import INVITATION


def new_password(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=1024, widget=widget)


class WelcomeForm(forms.Form):
    username = forms.CharField(
        max_length=150, widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    )
    email = forms.EmailField(label="E-mail (optional)", required=False, help_text="Used only to reset your password.")
    password = new_password("Password", "At least 10 characters, and not a common one.")
    again = new_password("Password again")

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["again"]


class ForgottenForm(forms.Form):
    email = forms.EmailField(label="E-mail", widget=forms.EmailInput({"autocomplete": "email", "autofocus": True}))


@never_cache
@sensitive_post_parameters()
@csrf_exempt
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    """Signing in rotates the CSRF token, so a duplicate from the signed-in browser is redirected before that check."""
    username = User.normalize_username(request.POST.get("username", "").strip())
    if isinstance(request.user, User) and request.user.username == username:
        try:
            open_link(token)
        except NotFound:
            return _redirect_after_sign_in(request.user)
    return _handle_link(request, token)


@csrf_protect
def _handle_link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        return _redeem_link(request, token)
    except NotFound:
        # A duplicate submission finds the link used, but has the credentials that the first one saved.
        if not (user := _authenticate_form(request)):
            return render(request, "accounts/link_spent.html", status=404)
        login(request, user)
        return _redirect_after_sign_in(user)


def _authenticate_form(request: HttpRequest) -> User | None:
    """Checks the posted name and password under the sign-in page's rate limits."""
    form = WelcomeForm(posted(request))
    with suppress(forms.ValidationError):
        if form.is_valid():
            username, password = User.normalize_username(form.cleaned_data["username"]), form.cleaned_data["password"]
            return get_adapter().authenticate(request, username=username, password=password)
    return None


def _redirect_after_sign_in(user: User) -> HttpResponse:
    return redirect("home" if offers_for([user.pk])[user.pk].default else "first_run")


def _redeem_link(request: HttpRequest, token: str) -> HttpResponse:
    """Raises `NotFound` if the link is used or has expired."""
    link = open_link(token)
    if link.purpose == Link.Purpose.INVITATION and settings.ZYGOTE_OIDC:
        request.session[INVITATION] = token

    form = WelcomeForm(posted(request), initial={"username": link.user.username if link.user else ""})
    if link.purpose == Link.Purpose.PASSWORD:
        del form.fields["username"]
    if link.purpose == Link.Purpose.PASSWORD or not settings.ZYGOTE_MAIL:
        del form.fields["email"]
    next(iter(form.fields.values())).widget.attrs["autofocus"] = True
    if form.is_valid():
        with faults_into(form):
            del form.cleaned_data["again"]
            user = actions.redeem(token, **form.cleaned_data)
            login(request, user)
            get_adapter().forgive(request, user)
            return _redirect_after_sign_in(user)
    return render(request, "accounts/welcome.html", {"form": form, "link": link})


def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(posted(request)) if settings.ZYGOTE_MAIL else None
    if form and form.is_valid():
        email = form.cleaned_data["email"].lower()
        if refused := ratelimit.consume_or_429(request, app="allauth.account", action="reset_password", key=email):
            return refused
        mail_password_links(email, public_url(request, ""))
        return render(request, "accounts/forgotten.html", {"sent": True})
    return render(request, "accounts/forgotten.html", {"form": form})


def closed(request: HttpRequest) -> HttpResponse:
    return render(request, "account/signup_closed.html", status=403)


@login_required
def no_password(request: HttpRequest) -> HttpResponse:
    """A password would let someone outlast their account at the sign-on provider, so only an admin's link sets one."""
    return render(request, "account/password_change.html")
