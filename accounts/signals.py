"""Each is sent after commit, with `user_id`."""

from django.db import transaction
from django.dispatch import Signal

models_changed = Signal()
"""A provider or model that the user can use was saved."""

models_outdated = Signal()
"""A model that the user could use was changed or removed. `user_id` is None if it was open to all."""

access_changed = Signal()
"""The user may have lost a right: a membership, a token, a session or the account itself."""


def announce(signal: Signal, user_id: int | None) -> None:
    transaction.on_commit(lambda: signal.send(sender=None, user_id=user_id), robust=True)
