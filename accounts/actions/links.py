"""One-time links: to set the site up, to join it, and to set a password."""

import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.access import require_admin
from accounts.actions.checks import check_fields
from accounts.admins import admins, an_admin_can_sign_in
from accounts.errors import Invalid, NotFound
from accounts.models import Link, User
from accounts.vault import digest

LIFETIME = timedelta(days=7)
MAILED_LIFETIME = timedelta(hours=1)


def setup_path() -> str | None:
    return None if an_admin_can_sign_in() else _new_link(Link.Purpose.SETUP, admin=True)


def invite(by: User, note: str = "", admin: bool = False) -> str:
    require_admin(by)
    return _new_link(Link.Purpose.INVITATION, made_by=by, note=note.strip(), admin=admin)


@transaction.atomic
def password_link(user: User, by: User | None = None) -> str:
    """Replaces the user's earlier one. `by` is None for the operator's command."""
    if by:
        require_admin(by)
    user.password_links.all().delete()
    return _new_link(Link.Purpose.PASSWORD, user=user, made_by=by)


def mailed_password_link(user: User) -> str:
    """Anyone can ask for one, so it leaves the user's other links alone."""
    return _new_link(Link.Purpose.PASSWORD, MAILED_LIFETIME, user=user)


def revoke_link(by: User, id: int) -> None:
    require_admin(by)
    Link.objects.filter(pk=id).delete()


def _new_link(purpose: str, lifetime: timedelta = LIFETIME, **fields: Any) -> str:
    token = secrets.token_urlsafe(24)
    link = Link(purpose=purpose, digest=digest(token), expires_at=timezone.now() + lifetime, **fields)
    check_fields(link)
    Link.objects.filter(expires_at__lte=timezone.now()).delete()
    link.save()
    return f"/welcome/{token}/"


def open_link(token: str) -> Link:
    """The link, if it still works. Its `user` is whose password it sets, or None if it makes an account."""
    link = Link.objects.filter(digest=digest(token), expires_at__gt=timezone.now()).first()
    if not link or (link.made_by and not (link.made_by.is_superuser and link.made_by.is_active)):
        raise NotFound
    if link.purpose == Link.Purpose.SETUP:
        if an_admin_can_sign_in():
            raise NotFound
        link.user = admins().first()
    if link.user and not link.user.is_active:
        raise NotFound
    return link


def spend(link: Link) -> None:
    """Every set-up link goes with the first that is used."""
    spent = Q(purpose=link.purpose) if link.purpose == Link.Purpose.SETUP else Q(pk=link.pk)
    if not Link.objects.filter(spent).delete()[0]:  # another request was first
        raise NotFound


@transaction.atomic
def redeem(token: str, password: str, username: str = "", email: str = "") -> User:
    link = open_link(token)
    spend(link)
    user = link.user or User(is_superuser=link.admin)
    if link.purpose != Link.Purpose.PASSWORD:
        user.username, user.email = User.normalize_username(username.strip()), email.strip() or user.email
    user.set_password(password)
    check_fields(user)
    if User.objects.exclude(pk=user.pk).filter(username__iexact=user.username).exists():
        raise Invalid.field("username", "This name is taken.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid({"password": error.messages}) from None
    user.save()
    return user
