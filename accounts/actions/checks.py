import re

from django.core.exceptions import ValidationError
from django.db.models import Model

from accounts.errors import Invalid

MAX_KEY_LENGTH = 8192


def check_fields(row: Model) -> None:
    """Applies the rules declared on the model's own fields."""
    try:
        row.clean_fields(exclude=[field.name for field in row._meta.fields if field.is_relation])
    except ValidationError as error:
        raise Invalid(error.message_dict) from None


def lock(row: Model) -> None:
    """Makes transactions that check and change what belongs to this row take turns."""
    rows = row.__class__._default_manager  # `type` would see the lazy wrapper of a request's user
    list(rows.select_for_update(no_key=True).filter(pk=row.pk).values_list("pk"))


def checked_key(key: str) -> str:
    key = key.strip()
    if len(key) > MAX_KEY_LENGTH or not re.fullmatch(r"[!-~]*", key):
        raise Invalid.field("api_key", "Paste the key alone: it has no spaces, line breaks or accented letters.")
    return key
