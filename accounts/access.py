"""Loads an object for a user, or refuses."""

from django.db.models import F, Model, Q, QuerySet
from django.utils import timezone

from accounts.errors import Forbidden, Invalid, NotFound
from accounts.listing import either
from accounts.models import ApiToken, Link, Membership, Provider, Role, SavedModel, Team, User

OPEN_PROVIDER = Q(open_to_all=True, owner__is_superuser=True, owner__is_active=True)


def one[M: Model](rows: QuerySet[M], id: int | str) -> M:
    try:
        return rows.get(pk=id)
    except rows.model.DoesNotExist, ValueError, TypeError:  # type: ignore[attr-defined]
        raise NotFound from None


def require_admin(user: User) -> None:
    if not user.is_superuser:
        raise Forbidden("Only a site admin may do this.")


def user_named(username: str) -> User:
    found = username.isprintable() and User.objects.filter(username__iexact=username.strip(), is_active=True).first()
    if not found:
        raise Invalid.field("username", "Nobody has this name. A site admin can invite them.")
    return found


def open_links(user: User) -> QuerySet[Link]:
    require_admin(user)
    links = Link.objects.filter(expires_at__gt=timezone.now()).exclude(purpose=Link.Purpose.SETUP)
    return links.select_related("user", "made_by").order_by("-pk")


def role_in(user: User, team_id: int | None) -> Role | None:
    role = Membership.objects.filter(user=user, team=team_id).values_list("role", flat=True).first()
    return Role(role) if role else None


def teams_for(user: User) -> QuerySet[Team]:
    """Each has the user's `role`."""
    return Team.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def team_for(user: User, id: int | str, at_least: Role = Role.VIEWER) -> Team:
    team = one(teams_for(user), id)
    if not Role(team.role).covers(at_least):  # type: ignore[attr-defined]
        raise Forbidden(f"This needs the role {at_least.value} in the team {team.name}.")
    return team


def member_of(team: Team, username: str) -> Membership:
    found = username.isprintable() and team.memberships.select_related("user").filter(user__username=username).first()
    if not found:
        raise NotFound
    return found


def token_for(user: User, id: int | str) -> ApiToken:
    return one(user.tokens.all(), id)


def providers_for(user: User) -> QuerySet[Provider]:
    """The user's own, and those open to all."""
    return either(Provider, Q(owner=user), OPEN_PROVIDER).select_related("owner")


def provider_for(user: User, id: int | str, *, change: bool = False) -> Provider:
    provider = one(providers_for(user), id)
    if change and provider.owner_id != user.pk:
        raise Forbidden("Only the admin who added this provider may change it.")
    return provider


def models_for(user: User) -> QuerySet[SavedModel]:
    """The user's own, and those that an admin saved on a provider open to all."""
    shared = Q(provider__in=Provider.objects.filter(OPEN_PROVIDER), owner=F("provider__owner"))
    return either(SavedModel, Q(owner=user), shared).select_related("owner", "provider__owner")


def model_for(user: User, id: int | str, *, change: bool = False) -> SavedModel:
    model = one(models_for(user), id)
    if change and model.owner_id != user.pk:
        raise Forbidden("Only the admin who added this model may change it.")
    return model
