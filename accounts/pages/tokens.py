from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import access, actions
from accounts.pages import SignedIn, faults_into, posted, public_url


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What is it for?", max_length=100, widget=forms.TextInput({"placeholder": "Scripts on my laptop"})
    )


@login_required
@never_cache
def tokens(request: SignedIn) -> HttpResponse:
    form, token = TokenForm(posted(request)), ""
    if form.is_valid():
        with faults_into(form):
            token, form = actions.create_token(request.user, form.cleaned_data["name"]), TokenForm()
    rows = request.user.tokens.order_by("-pk")
    context = {"form": form, "token": token, "tokens": rows, "api": public_url(request, "/api/v1/")}
    return render(request, "accounts/tokens.html", context)


@login_required
@require_POST
def revoke(request: SignedIn, id: int) -> HttpResponse:
    actions.revoke_token(access.token_for(request.user, id))
    messages.success(request, "The token no longer works.")
    return redirect("tokens")
