from collections.abc import Callable, Coroutine
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from django.apps import AppConfig

COMPANIONS: list[Callable[[], Coroutine[Any, Any, None]]] = []
"""What higher apps keep going beside each runner that takes any organism."""


class CellsConfig(AppConfig):
    name = "cells"

    def ready(self) -> None:
        for package in ("cells.kinds", "cells.tools"):
            for module in iter_modules(import_module(package).__path__):
                import_module(f"{package}.{module.name}")
