"""An organism's settings are the built-in defaults, then the site's from config.yaml, then its own."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings as site
from pydantic import ValidationError

from accounts.errors import Invalid
from genome.profiles import tool_profiles
from organisms.models import Organism
from organisms.settings import Settings
from organisms.text import clean, preview

LONGEST_TTL = 2**31 - 1


def site_settings() -> dict[str, Any]:
    # In config.yaml, a mapping under `tool_profiles` defines profiles; only a list switches them on.
    return {
        name: value
        for name, value in site.ZYGOTE_CONFIG.items()
        if name in Settings.model_fields and not isinstance(value, Mapping)
    }


def settings_of(organism: Organism, **limits: Any) -> Settings:
    """With `limits`, the settings for one prompt."""
    try:
        return Settings.model_validate(site_settings() | organism.settings | limits)
    except ValidationError as error:
        raise Invalid.of(error) from None


def own_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks an organism's settings, and keeps those that differ from the site's. A null asks for the site's."""
    if unknown := [name for name in given if name not in Settings.model_fields]:
        fault = f"Unknown setting. The settings are: {', '.join(Settings.model_fields)}."
        raise Invalid({f"settings.{clean(preview(name))}": [fault] for name in unknown})
    truths = [name for name, value in given.items() if isinstance(value, bool)]
    if wrong := [name for name in truths if Settings.model_fields[name].annotation is not bool]:
        raise Invalid({f"settings.{name}": ["Must not be true or false."] for name in wrong})
    chosen = {name: value for name, value in given.items() if value is not None or name == "artifact_ttl_seconds"}
    try:
        usual = Settings.model_validate(site_settings()).model_dump(mode="json")
        wanted = Settings.model_validate(usual | chosen).model_dump(mode="json")
    except ValidationError as error:
        raise Invalid.of(error, "settings") from None
    return {name: value for name, value in wanted.items() if value != usual[name]}


def check_profiles(own: Mapping[str, Any]) -> None:
    if "tool_profiles" not in own:
        return
    known = {*tool_profiles(), *Settings().tool_profiles}
    if unknown := [name for name in own["tool_profiles"] if name not in known]:
        fault = f"Unknown: {', '.join(unknown)}. The profiles are: {', '.join(sorted(known))}."
        raise Invalid.field("settings.tool_profiles", clean(fault))


def default_ttl() -> int | None:
    return site.ZYGOTE_CONFIG.get("default_ttl_seconds")


def checked_ttl(seconds: int | None) -> int | None:
    """Where the site sets a longest time to live, an organism without one gets that."""
    ceiling = site.ZYGOTE_CONFIG.get("max_ttl_seconds")
    if seconds is None:
        return ceiling
    longest = min(ceiling or LONGEST_TTL, LONGEST_TTL)
    if not 1 <= seconds <= longest:
        raise Invalid.field("ttl_seconds", f"Must be from 1 to {longest:,}.")
    return seconds
