import secrets

from django.db import transaction

from accounts.actions.checks import check_fields
from accounts.actions.links import password_link
from accounts.admins import admins
from accounts.errors import Conflict
from accounts.models import ApiToken, User
from accounts.signals import access_changed, announce
from accounts.vault import digest

MAX_TOKENS = 200


@transaction.atomic
def add_user(name: str, admin: bool = False) -> tuple[User, str, str]:
    """The user, created if need be, with a new API token and the path of a new link to set a password."""
    user = User(username=User.normalize_username(name.strip()))
    user.set_unusable_password()
    check_fields(user)
    user = User.objects.filter(username__iexact=user.username).first() or user
    user.is_superuser |= admin
    user.is_active = True
    user.save()
    return user, create_token(user, "zygote adduser"), password_link(user)


def first_admin() -> User:
    """Created if need be, with no way to sign in until the set-up link is used."""
    if found := admins().first():
        return found
    taken = {name.lower() for name in User.objects.filter(is_superuser=False).values_list("username", flat=True)}
    taken |= set(User.objects.filter(is_active=False).values_list("username", flat=True))
    name = next(name for n in range(len(taken) + 1) if (name := f"admin{n or ''}") not in taken)
    return User.objects.get_or_create(username=name, defaults={"is_superuser": True, "password": "!"})[0]


def create_token(user: User, name: str) -> str:
    """Gives the token itself, which is not kept."""
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"A user can have {MAX_TOKENS} tokens. Revoke one first.")
    token = "zyg_" + secrets.token_urlsafe(32)
    row = ApiToken(user=user, name=name.strip(), digest=digest(token), hint=token[:8])
    check_fields(row)
    row.save()
    return token


def revoke_token(token: ApiToken) -> None:
    token.delete()
    announce(access_changed, token.user_id)
