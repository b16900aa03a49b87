from itertools import count

from django.db.models import QuerySet


def free_name(wanted: str, among: QuerySet) -> str:
    taken = set(among.values_list("name", flat=True))
    names = (wanted[:94] if n == 1 else f"{wanted[:94]}-{n}" for n in count(1))
    return next(name for name in names if name not in taken)
