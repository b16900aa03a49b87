"""Every way in which a model call fails, whatever the provider."""

from enum import StrEnum


class Failure(StrEnum):
    RATE_LIMIT = "rate_limit"
    OUTAGE = "outage"
    """A 5xx, or no connection."""
    LOST = "lost"
    """Sent, but timed out, dropped or unreadable: it may have been billed."""
    ACCOUNT = "account"
    """A wrong key, no credit, no such model or a blocked address: a person must mend it."""
    OVERFLOW = "overflow"
    """The request is larger than the model's context."""
    CONTENTION = "contention"
    """The context that a server's parallel slots share is full: with other requests, or with this one alone."""
    SUPERSEDED = "superseded"
    """The client has a `replacement`. Its request has another size, and so needs a new reservation."""
    REJECTED = "rejected"
    """Any other refusal of this request."""


class ModelError(Exception):
    """`detail` is fit to show to users, and never holds the key."""

    def __init__(self, failure: Failure, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.failure = failure
        self.detail = detail
        self.retry_after = retry_after
        self.status: int | None = None
        """The HTTP status, if the provider sent one."""
        self.billable = failure is Failure.LOST
        """Whether the provider may have billed the call."""
