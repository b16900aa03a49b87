from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import access, actions
from accounts.errors import Conflict
from accounts.models import Membership, Role
from accounts.pages import SignedIn, faults_into, posted


class TeamForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=100)


class MemberForm(forms.Form):
    username = forms.CharField(
        max_length=150, widget=forms.TextInput({"autocapitalize": "none", "autocomplete": "off"})
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)


@login_required
def teams(request: SignedIn) -> HttpResponse:
    form = TeamForm(posted(request))
    if form.is_valid():
        with faults_into(form):
            return redirect("team", actions.create_team(request.user, form.cleaned_data["name"]).pk)
    size = Membership.objects.filter(team=OuterRef("pk")).values("team").annotate(size=Count("pk")).values("size")
    rows = access.teams_for(request.user).annotate(size=size).order_by("name")
    return render(request, "accounts/teams.html", {"form": form, "teams": rows})


@login_required
def team(request: SignedIn, id: int) -> HttpResponse:
    team = access.team_for(request.user, id)
    joining = MemberForm(request.POST if "username" in request.POST else None)
    naming = TeamForm(request.POST if "name" in request.POST else None, initial={"name": team.name})
    if joining.is_valid():
        with faults_into(joining):
            messages.success(request, f"{actions.add_member(request.user, team, **joining.cleaned_data).user} is in.")
            return redirect("team", id)
    if naming.is_valid():
        with faults_into(naming):
            actions.rename_team(request.user, team, naming.cleaned_data["name"])
            return redirect("team", id)
    members = team.memberships.select_related("user").order_by("user__username")
    context = {"team": team, "members": members, "roles": Role.choices, "joining": joining, "naming": naming}
    return render(request, "accounts/team.html", context)


@login_required
@require_POST
def member(request: SignedIn, id: int) -> HttpResponse:
    """Changes a member's role, or with none given, removes them."""
    team, username = access.team_for(request.user, id), request.POST.get("member", "")
    try:
        if role := request.POST.get("role"):
            actions.set_role(request.user, team, username, role)
            messages.success(request, f"{username} is now {'an' if role == Role.ADMIN else 'a'} {role}.")
        else:
            actions.remove_member(request.user, team, username)
            messages.success(request, f"{username} is no longer in {team.name}.")
    except Conflict as refusal:
        messages.error(request, refusal.detail)
    return redirect("team", id) if access.role_in(request.user, id) else redirect("teams")


@login_required
@require_POST
def delete(request: SignedIn, id: int) -> HttpResponse:
    actions.delete_team(request.user, access.team_for(request.user, id))
    messages.success(request, "The team is deleted.")
    return redirect("teams")
