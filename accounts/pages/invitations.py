from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import access, actions
from accounts.pages import SignedIn, faults_into, public_url


class InvitationForm(forms.Form):
    note = forms.CharField(label="Who is it for?", max_length=100, required=False, help_text="Only admins see this.")
    admin = forms.BooleanField(label="Make them a site admin", required=False)


class ResetForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="Their password works until they use the link.")


@login_required
@never_cache
def invitations(request: SignedIn) -> HttpResponse:
    links = access.open_links(request.user)
    wanted = request.POST.get("make")
    invitation = InvitationForm(request.POST if wanted == "invitation" else None)
    reset = ResetForm(request.POST if wanted == "reset" else None)
    path = ""
    if invitation.is_valid():
        with faults_into(invitation):
            path, invitation = actions.invite(request.user, **invitation.cleaned_data), InvitationForm()
    if reset.is_valid():
        with faults_into(reset):
            forgetful = access.user_named(reset.cleaned_data["username"])
            path, reset = actions.password_link(forgetful, by=request.user), ResetForm()
    context = {"invitation": invitation, "reset": reset, "links": links, "url": path and public_url(request, path)}
    return render(request, "accounts/invitations.html", context)


@login_required
@require_POST
def revoke(request: SignedIn, id: int) -> HttpResponse:
    actions.revoke_link(request.user, id)
    messages.success(request, "The link no longer works.")
    return redirect("invitations")
