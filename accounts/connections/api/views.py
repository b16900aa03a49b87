from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers, viewsets

from accounts.api.serializers import Strict
from accounts.api.views import Own
from accounts.connections import access, actions
from accounts.connections.models import Connection, Service


class ConnectionSerializer(Strict):
    kind = serializers.ChoiceField(
        Service.choices, error_messages={"invalid_choice": f"Choose one of {', '.join(Service.values)}."}
    )
    url = serializers.CharField(
        required=False, allow_blank=True, help_text="Not needed for Brave or Tavily. A key in it is never shown again."
    )
    api_key = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="For Brave and Tavily. Never shown again."
    )
    headers = serializers.DictField(
        child=serializers.CharField(), write_only=True, required=False, help_text="Their values are never shown again."
    )
    has_key = serializers.BooleanField(read_only=True)
    header_names = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Connection
        fields = ["id", "name", "kind", "url", "api_key", "has_key", "headers", "header_names", "enabled"]


class Connections(Own, viewsets.ModelViewSet):
    """The caller's search services and MCP servers."""

    serializer_class = ConnectionSerializer
    queryset = Connection.objects.none()

    def get_queryset(self) -> QuerySet[Connection]:
        return access.connections_for(self.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.save_connection(self.user, serializer.instance, **serializer.validated_data)

    perform_update = perform_create

    def perform_destroy(self, instance: Connection) -> None:
        actions.delete_connection(self.user, instance)
