from django.apps import AppConfig


class TissuesConfig(AppConfig):
    name = "cells.tissues"

    def ready(self) -> None:
        from cells.portable.tables import TABLES
        from cells.tissues import portable

        TABLES.extend(portable.TABLES)
