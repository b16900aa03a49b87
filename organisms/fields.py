import json
from typing import Any

from django.db import models


class OrderedJSONField(models.JSONField):
    """JSON kept as text. PostgreSQL's jsonb sorts keys, which would change what a model is sent again."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def db_check(self, connection: Any) -> None:
        return None

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return json.dumps(value)
