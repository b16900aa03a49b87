from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class FossilsConfig(AppConfig):
    name = "cells.fossils"

    def ready(self) -> None:
        from cells.fossils import index

        post_migrate.connect(index.create, sender=self)
        for module in ("remains", "offers"):
            import_module(f"{self.name}.{module}")
