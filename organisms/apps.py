from typing import Any

from django.apps import AppConfig


class OrganismsConfig(AppConfig):
    name = "organisms"

    def ready(self) -> None:
        from accounts.model_references import references_requested
        from accounts.signals import access_changed, models_changed, models_outdated
        from genome.signals import genome_changed
        from organisms.model_references import find_organism_references

        access_changed.connect(on_access_changed)
        models_changed.connect(on_models_changed)
        models_outdated.connect(on_models_outdated)
        references_requested.connect(find_organism_references)
        genome_changed.connect(on_genome_changed)


def on_access_changed(user_id: int, **_: Any) -> None:
    from organisms.actions.standing import enforce_access

    enforce_access(user_id)


def on_models_changed(user_id: int, **_: Any) -> None:
    from organisms.actions.standing import resume_paused_for_provider

    resume_paused_for_provider(user_id)


def on_models_outdated(user_id: int | None, **_: Any) -> None:
    from organisms.actions.standing import reload_models

    reload_models(user_id)


def on_genome_changed(**_: Any) -> None:
    from organisms.bus import nudge

    nudge()
