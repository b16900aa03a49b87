import logging
from pathlib import Path

from django.apps import AppConfig
from django.conf import settings

logger = logging.getLogger(__name__)


class ExternalConfig(AppConfig):
    name = "cells.external"

    faults: list[str]
    """What is wrong with the operator's tools."""

    def ready(self) -> None:
        from cells.external.functions import load_tools

        self.faults = load_tools(Path(settings.ZYGOTE_HOME) / "tools")
        for fault in self.faults:
            logger.error("%s", fault)
