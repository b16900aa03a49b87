from django.apps import AppConfig


async def conduct_trials() -> None:
    from lab.trials.conductor import conduct_all

    await conduct_all()


class LabConfig(AppConfig):
    name = "lab"

    def ready(self) -> None:
        from cells.apps import COMPANIONS
        from cells.scripts.natives import MODULES

        MODULES.update(evolution="lab.evolution.roles", improvement="lab.improvement.breeder")
        COMPANIONS.append(conduct_trials)
