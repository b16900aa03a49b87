from typing import Any, get_args

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from accounts.models import ApiToken, Kind, Link, Membership, Provider, Role, SavedModel, Team, User
from accounts.offers import PriceSource, offer_of

LOOKED_UP = ("context_window", "reasons", "local", "price_source", "fault")


class Strict(serializers.ModelSerializer):
    """Refuses a field it does not know, so that a misspelt price or key is never dropped in silence."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            allowed = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            raise serializers.ValidationError(
                {ascii(name)[1:-1]: [f"Unknown field. Use {allowed}."] for name in unknown}
            )
        return super().to_internal_value(data)


class ProviderSerializer(Strict):
    owner = serializers.CharField(source="owner.username", read_only=True)
    kind = serializers.ChoiceField(
        Kind.choices,
        error_messages={"invalid_choice": f"Choose one of {', '.join(Kind.values)}."},
    )
    api_key = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="Never shown again. An empty one removes the key."
    )
    has_key = serializers.BooleanField(read_only=True)

    class Meta:
        model = Provider
        fields = ["id", "owner", "name", "kind", "base_url", "api_key", "has_key", "max_concurrency", "open_to_all"]


@extend_schema_serializer(component_name="Model")
class SavedModelSerializer(Strict):
    """Replies show the values in force, whether they were entered or looked up. Send null to look one up again."""

    owner = serializers.CharField(source="owner.username", read_only=True)
    provider = serializers.CharField(help_text="The provider's name.")
    local = serializers.BooleanField(read_only=True)
    price_source = serializers.ChoiceField(get_args(PriceSource), read_only=True)
    fault = serializers.CharField(read_only=True, help_text="What must be mended before it can be used, if anything.")

    class Meta:
        model = SavedModel
        fields = [
            *("id", "owner", "name", "provider", "model_id", "max_output_tokens"),
            *("input_price", "output_price", "default", *LOOKED_UP),
        ]

    def to_representation(self, model: SavedModel) -> dict[str, Any]:
        offer = offer_of(model)
        shown = super().to_representation(model) | {name: getattr(offer, name) for name in LOOKED_UP}
        if offer.price_source not in ("missing", "pending"):
            shown |= {"input_price": offer.prices.input, "output_price": offer.prices.output}
        return shown


class ModelReferenceSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="One of organism, phenotype, prompt and trigger.")
    id = serializers.CharField()
    name = serializers.CharField()


class ModelReferencesSerializer(serializers.Serializer[Any]):
    results = ModelReferenceSerializer(many=True)
    next = serializers.CharField(allow_null=True, default=None)


class TeamSerializer(Strict):
    role = serializers.ChoiceField(Role.choices, read_only=True, help_text="The caller's role.")

    class Meta:
        model = Team
        fields = ["id", "name", "role", "created_at"]


class MemberSerializer(Strict):
    username = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(
        Role.choices, default=Role.MEMBER, error_messages={"invalid_choice": f"Choose one of {', '.join(Role.values)}."}
    )

    class Meta:
        model = Membership
        fields = ["username", "role"]


class TokenSerializer(Strict):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "hint", "created_at"]
        read_only_fields = ["hint"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown only this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class InvitationSerializer(Strict):
    class Meta:
        model = Link
        fields = ["id", "note", "expires_at"]
        read_only_fields = ["expires_at"]


class NewInvitationSerializer(InvitationSerializer):
    url = serializers.CharField(read_only=True, help_text="Works once, and is shown only this once.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "url"]


class MeSerializer(serializers.ModelSerializer):
    admin = serializers.BooleanField(source="is_superuser")

    class Meta:
        model = User
        fields = ["id", "username", "email", "admin"]
