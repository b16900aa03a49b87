"""A person's standing approvals in one organism: a part of its settings page, and a dialog for other members."""

from uuid import UUID

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render

from accounts.pages import SignedIn, faults_into, posted
from organisms.access import Need, organism_for
from organisms.consent.access import approvals_of
from organisms.consent.actions import approve_tool, withdraw_approval


class ApprovalForm(forms.Form):
    tool = forms.CharField(
        label="Approve a tool beforehand",
        help_text="Its name, such as browser_fetch, or SERVER__TOOL for one from an MCP server.",
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}),
    )


@login_required
def approvals(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.PROMPT)
    form = ApprovalForm(posted(request))
    if form.is_valid():
        with faults_into(form):
            change = withdraw_approval if "withdraw" in request.POST else approve_tool
            change(request.user, organism, form.cleaned_data["tool"])
            form = ApprovalForm()
    context = {"form": form, "approvals": approvals_of(request.user, organism)}
    folder = "monitor/dialogs" if "dialog" in request.GET else "monitor"
    return render(request, f"{folder}/approvals.html", context)
