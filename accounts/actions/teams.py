from django.db import transaction

from accounts.access import member_of, team_for, user_named
from accounts.actions.checks import check_fields, lock
from accounts.errors import Conflict, Invalid
from accounts.models import Membership, Role, Team, User


@transaction.atomic
def create_team(user: User, name: str) -> Team:
    team = Team(name=name.strip())
    check_fields(team)
    team.save()
    team.memberships.create(user=user, role=Role.ADMIN)
    return team_for(user, team.pk)


def rename_team(user: User, team: Team, name: str) -> Team:
    team = team_for(user, team.pk, Role.ADMIN)
    team.name = name.strip()
    check_fields(team)
    team.save(update_fields=["name"])
    return team


def delete_team(user: User, team: Team) -> None:
    team_for(user, team.pk, Role.ADMIN).delete()


@transaction.atomic
def add_member(user: User, team: Team, username: str, role: str = Role.MEMBER) -> Membership:
    lock(team)
    team_for(user, team.pk, Role.ADMIN)
    joiner = user_named(username)
    if team.memberships.filter(user=joiner).exists():
        raise Conflict(f"{joiner.username} is already in this team.")
    return team.memberships.create(user=joiner, role=_role(role))


@transaction.atomic
def set_role(user: User, team: Team, username: str, role: str) -> Membership:
    lock(team)
    team_for(user, team.pk, Role.ADMIN)
    membership = member_of(team, username)
    if _role(role) != Role.ADMIN:
        _keep_an_admin(membership)
    membership.role = role
    membership.save()
    return membership


@transaction.atomic
def remove_member(user: User, team: Team, username: str) -> None:
    """Anyone may remove themselves."""
    lock(team)
    team_for(user, team.pk, Role.VIEWER if username == user.username else Role.ADMIN)
    membership = member_of(team, username)
    _keep_an_admin(membership)
    membership.delete()


def _role(role: str) -> Role:
    if role not in Role.values:
        raise Invalid.field("role", f"Choose one of {', '.join(Role.values)}.")
    return Role(role)


def _keep_an_admin(leaving: Membership) -> None:
    others = Membership.objects.filter(team=leaving.team_id, role=Role.ADMIN, user__is_active=True).exclude(
        pk=leaving.pk
    )
    if leaving.role == Role.ADMIN and not others.exists():
        raise Conflict("A team needs an admin. Make someone else one first, or delete the team.")
