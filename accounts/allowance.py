"""How much one user may send, so that a runaway program cannot fill the disk. Each process counts for itself."""

import time
from dataclasses import dataclass
from math import ceil
from typing import Any

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.errors import Busy

REQUESTS_A_MINUTE = 6000
BYTES_A_DAY = 5 * 2**30


@dataclass(slots=True)
class Bucket:
    """Holds `size`, and drains evenly in `seconds`."""

    size: int
    seconds: int
    level: float = 0
    at: float = 0

    def wait_for(self, amount: int) -> float:
        """Takes the amount and gives 0, or else gives the seconds until it would fit."""
        now, rate = time.monotonic(), self.size / self.seconds
        self.level, self.at = max(self.level - (now - self.at) * rate, 0), now
        if amount and (excess := self.level + amount - self.size) > 0:
            return excess / rate
        self.level += amount
        return 0


_buckets: dict[int, tuple[Bucket, Bucket]] = {}


def admit(user: Any, content_length: str | None) -> None:
    """Counts one request, or raises Busy. Site admins have no allowance."""
    if not user.is_authenticated or user.is_superuser:
        return
    if user.pk not in _buckets:
        _buckets[user.pk] = Bucket(REQUESTS_A_MINUTE, 60), Bucket(BYTES_A_DAY, 24 * 3600)
    requests, bodies = _buckets[user.pk]
    if wait := requests.wait_for(1):
        raise Busy(f"You may send {REQUESTS_A_MINUTE:,} requests a minute.", "too_many_requests", wait)
    if wait := bodies.wait_for(int(content_length) if content_length and content_length.isdecimal() else 0):
        detail = f"You may send {BYTES_A_DAY / 2**30:g} GB a day. This would fit in {ceil(wait / 60)} min."
        raise Busy(detail, "too_much_data", wait)


class Throttle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        admit(request.user, request.META.get("CONTENT_LENGTH"))
        return True
