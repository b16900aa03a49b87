"""Lists that cost what their rows do, where a plain query would read a whole table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from django.db.models import Model, Q, QuerySet


def either[Row: Model](model: type[Row], one: Q, other: Q) -> QuerySet[Row]:
    """Like `one | other`, for which a database uses no index if one of them looks at another table."""
    rows = model._default_manager
    return rows.filter(pk__in=rows.filter(one).values("pk").union(rows.filter(other).values("pk"), all=True))


def heads[Row: Model](rows: QuerySet[Row], parts: Iterable[QuerySet[Row]], key: str, count: int) -> QuerySet[Row]:
    """The first so many of each part of the rows. An index gives one part in order, but not several."""
    return rows.filter(**{f"{key}__in": {id for part in parts for id in part.values_list(key, flat=True)[:count]}})


@dataclass(frozen=True)
class Listing[Row: Model]:
    """Offers as much of a queryset as paging needs."""

    everyones: QuerySet[Row]
    first: Callable[[QuerySet[Row], int], QuerySet[Row]]
    """Narrows ordered rows to some that the reader may see, among which are the first so many of those."""

    def filter(self, *conditions: Any, **fields: Any) -> Self:
        return replace(self, everyones=self.everyones.filter(*conditions, **fields))

    def order_by(self, *fields: str) -> Self:
        return replace(self, everyones=self.everyones.order_by(*fields))

    def __getitem__(self, part: slice) -> QuerySet[Row]:
        return self.first(self.everyones, part.stop)[part]
