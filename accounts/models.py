import math
import re
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

NOT_IN_A_LINE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def one_line(text: str) -> None:
    if NOT_IN_A_LINE.search(text):
        raise ValidationError("Use one line of ordinary text.")


def price(value: float) -> None:
    if not (math.isfinite(value) and 0 <= value <= 100_000):
        raise ValidationError("Give USD per million tokens, from 0 to 100,000.")


def between(lowest: int, highest: int) -> list[Any]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


class User(AbstractUser):
    """A site admin is a superuser."""

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.is_staff = self.is_superuser
        super().save(*args, **kwargs)


class Team(models.Model):
    name = models.CharField(max_length=100, validators=[one_line])
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    """From the least rights to the most."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"

    def covers(self, other: Role) -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role.choices)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_in_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, validators=[one_line])
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12, help_text="How the token begins.")
    created_at = models.DateTimeField(auto_now_add=True)


class Link(models.Model):
    """A way in that works once."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        PASSWORD = "password"

    purpose = models.CharField(max_length=10, choices=Purpose.choices)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="password_links")
    made_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="links_made")
    note = models.CharField(max_length=100, blank=True, validators=[one_line])
    admin = models.BooleanField(default=False)
    expires_at = models.DateTimeField()


class Kind(models.TextChoices):
    ANTHROPIC = "anthropic", "Anthropic"
    OPENAI = "openai", "OpenAI"
    GEMINI = "gemini", "Google Gemini"
    GROQ = "groq", "Groq"
    OLLAMA = "ollama", "Ollama"
    OPENAI_COMPATIBLE = "openai_compatible", "OpenAI-compatible"


class Provider(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="providers")
    name = models.CharField(max_length=100, validators=[one_line])
    kind = models.CharField(max_length=20, choices=Kind.choices)
    base_url = models.CharField(max_length=500, blank=True, help_text="Leave empty for the vendor's own address.")
    sealed_key = models.TextField(blank=True, editable=False)
    max_concurrency = models.PositiveIntegerField(
        default=16, validators=between(1, 10_000), help_text="The most calls in flight at once."
    )
    open_to_all = models.BooleanField(
        default=False, help_text="Every user may use it and its models. Only for an admin's provider without a key."
    )
    private = models.BooleanField(default=False, editable=False, help_text="Its address is not on the internet.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_provider_of_a_name")]
        indexes = [models.Index(fields=["id"], condition=models.Q(open_to_all=True), name="open_providers")]

    def __str__(self) -> str:
        return self.name

    @property
    def has_key(self) -> bool:
        return bool(self.sealed_key)

    @property
    def is_open(self) -> bool:
        """It stays open only while the one who opened it is an admin."""
        return self.open_to_all and self.owner.is_superuser and self.owner.is_active


class SavedModel(models.Model):
    """Holds what its owner entered or its provider listed. The rest is looked up at each use, to follow upgrades."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="saved_models")
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="saved_models")
    name = models.CharField(max_length=100, validators=[one_line])
    former_names = models.JSONField(default=list, blank=True, editable=False, help_text="They still resolve to it.")
    model_id = models.CharField(max_length=200, validators=[one_line], help_text="As the provider spells it.")
    context_window = models.PositiveIntegerField(null=True, blank=True, validators=between(1024, 100_000_000))
    max_output_tokens = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 10_000_000))
    input_price = models.FloatField(null=True, blank=True, validators=[price], help_text="USD per million tokens.")
    output_price = models.FloatField(null=True, blank=True, validators=[price], help_text="USD per million tokens.")
    provider_pricing = models.JSONField(
        null=True, blank=True, editable=False, help_text="Its `pricing` in OpenRouter's model list, when last saved."
    )
    reasons = models.BooleanField(null=True, blank=True, help_text="Whether it thinks before it answers.")
    default = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_model_of_a_name"),
            models.UniqueConstraint(fields=["owner"], condition=models.Q(default=True), name="one_default_model"),
        ]

    def __str__(self) -> str:
        return self.name
