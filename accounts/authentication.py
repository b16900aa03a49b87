from typing import Any

from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.compiled import Slot, compiled
from accounts.models import User
from accounts.vault import digest


@compiled
def _holder(token_digest: Slot) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=token_digest, is_active=True)


def user_for_token(token: str) -> User | None:
    return next(iter(_holder(digest(token))), None)


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if user := user_for_token(token.strip()):
            return user, None
        raise AuthenticationFailed("This token is wrong or has been revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
