from collections.abc import Iterable
from typing import Any, cast

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import access, actions
from accounts.api import serializers
from accounts.model_references import find_references
from accounts.models import ApiToken, Link, Membership, Provider, SavedModel, Team, User
from accounts.pages import public_url
from accounts.vault import digest


class Own(viewsets.GenericViewSet):
    lookup_value_regex = r"[0-9]{1,18}"

    @property
    def user(self) -> User:
        return cast(User, self.request.user)


def _build_references_response(models: Iterable[SavedModel]) -> Response:
    return Response(serializers.ModelReferencesSerializer({"results": find_references(models), "next": None}).data)


class Providers(Own, viewsets.ModelViewSet):
    """The caller's providers, and those that an admin opened to all."""

    serializer_class = serializers.ProviderSerializer
    queryset = Provider.objects.none()

    def get_queryset(self) -> QuerySet[Provider]:
        return access.providers_for(self.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.save_provider(self.user, serializer.instance, **serializer.validated_data)

    perform_update = perform_create

    def perform_destroy(self, instance: Provider) -> None:
        actions.delete_provider(self.user, instance)

    @extend_schema(responses=serializers.ModelReferencesSerializer)
    @action(detail=True, url_path="references")
    def list_references(self, request: Request, pk: str) -> Response:
        """For its owner: what names one of their models on this provider."""
        provider = access.provider_for(self.user, pk, change=True)
        return _build_references_response(provider.saved_models.filter(owner=self.user))


class Models(Own, viewsets.ModelViewSet):
    """The models that the caller can use."""

    serializer_class = serializers.SavedModelSerializer
    queryset = SavedModel.objects.none()

    def get_queryset(self) -> QuerySet[SavedModel]:
        return access.models_for(self.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.save_model(self.user, serializer.instance, **serializer.validated_data)

    perform_update = perform_create

    def perform_destroy(self, instance: SavedModel) -> None:
        actions.delete_model(self.user, instance)

    @extend_schema(responses=serializers.ModelReferencesSerializer)
    @action(detail=True, url_path="references")
    def list_references(self, request: Request, pk: str) -> Response:
        """For its owner: what names this model."""
        return _build_references_response([access.model_for(self.user, pk, change=True)])


class Teams(Own, viewsets.ModelViewSet):
    """The teams that the caller is in. Whoever creates one is its first admin."""

    serializer_class = serializers.TeamSerializer
    queryset = Team.objects.none()

    def get_queryset(self) -> QuerySet[Team]:
        return access.teams_for(self.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.create_team(self.user, serializer.validated_data["name"])

    def perform_update(self, serializer: Any) -> None:
        team = serializer.instance
        serializer.instance = actions.rename_team(self.user, team, serializer.validated_data.get("name", team.name))

    def perform_destroy(self, instance: Team) -> None:
        actions.delete_team(self.user, instance)


@extend_schema(parameters=[OpenApiParameter("id", int, OpenApiParameter.PATH, description="The team's id.")])
class Members(Own, viewsets.ModelViewSet):
    """A team's members. Its admins manage them, and anyone may leave."""

    serializer_class = serializers.MemberSerializer
    queryset = Membership.objects.none()
    lookup_field = "user__username"
    lookup_url_kwarg = "username"
    lookup_value_regex = r"[\w.@+-]+"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.team = access.team_for(self.user, kwargs["id"])

    def get_queryset(self) -> QuerySet[Membership]:
        return self.team.memberships.select_related("user")

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        serializer.instance = actions.add_member(self.user, self.team, given["user"]["username"], given["role"])

    def perform_update(self, serializer: Any) -> None:
        role = serializer.validated_data.get("role", serializer.instance.role)
        serializer.instance = actions.set_role(self.user, self.team, self.kwargs["username"], role)

    def perform_destroy(self, instance: Membership) -> None:
        actions.remove_member(self.user, self.team, instance.user.username)


class Tokens(Own, mixins.ListModelMixin, mixins.DestroyModelMixin):
    """The caller's API tokens. Deleting one revokes it at once."""

    serializer_class = serializers.TokenSerializer
    queryset = ApiToken.objects.none()

    def get_queryset(self) -> QuerySet[ApiToken]:
        return self.user.tokens.all()

    @extend_schema(responses={201: serializers.NewTokenSerializer})
    def create(self, request: Request) -> Response:
        given = self.get_serializer(data=request.data)
        given.is_valid(raise_exception=True)
        token = actions.create_token(self.user, given.validated_data["name"])
        return Response(self.get_serializer(self.user.tokens.get(digest=digest(token))).data | {"token": token}, 201)

    def perform_destroy(self, instance: ApiToken) -> None:
        actions.revoke_token(instance)


class Invitations(Own, mixins.ListModelMixin, mixins.DestroyModelMixin):
    """The open invitations, for site admins. Deleting one revokes it."""

    serializer_class = serializers.InvitationSerializer
    queryset = Link.objects.none()

    def get_queryset(self) -> QuerySet[Link]:
        return access.open_links(self.user).filter(purpose=Link.Purpose.INVITATION)

    @extend_schema(responses={201: serializers.NewInvitationSerializer})
    def create(self, request: Request) -> Response:
        """A link that creates one user. Never an admin, since a token must not lead into the site admin."""
        invitations = self.get_queryset()
        given = self.get_serializer(data=request.data)
        given.is_valid(raise_exception=True)
        path = actions.invite(self.user, given.validated_data.get("note", ""))
        link = invitations.get(digest=digest(path.split("/")[-2]))
        return Response(self.get_serializer(link).data | {"url": public_url(request, path)}, 201)

    def perform_destroy(self, instance: Link) -> None:
        actions.revoke_link(self.user, instance.pk)


class Me(generics.RetrieveAPIView):
    """Who the caller is."""

    serializer_class = serializers.MeSerializer

    def get_object(self) -> Any:
        return self.request.user
