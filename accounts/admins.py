from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import QuerySet

from accounts.models import User


def admins() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk")


def an_admin_can_sign_in() -> bool:
    """One who has no password, yet has signed in, came through single sign-on."""
    return admins().exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX, last_login=None).exists()
