"""The longest reply that a provider lets a request ask for. No price list has it, but refusals name it."""

import re
import time

LEAST_USEFUL = 512
KEPT_SECONDS = 900
"""An allowance changes with the account's plan."""
OUTPUT_LIMIT = re.compile(r"max_?(completion_|output_?)?tokens", re.IGNORECASE)
MODELS_LIMIT = re.compile(
    r"> (\d+), which is the maximum allowed|supports at most (\d+) completion|less than or equal to `?(\d+)"
    r"|range of max_tokens is \[1, ?(\d+)\]|to (\d+) \(exclusive\)"
)
ALLOWANCE = re.compile(r"Request too large .*\((O?)TPM\): Limit (\d+),(?: Used \d+,)? Requested ~?(\d+)")


class Ceiling:
    def __init__(self) -> None:
        self._tokens, self._until = 0, 0.0

    def fit(self, wanted: int) -> int:
        return min(wanted, self._tokens) if self._tokens and time.monotonic() < self._until else wanted

    def learn(self, complaint: str, asked: int) -> int | None:
        """A shorter reply with which the refused request may pass, if there is one."""
        if found := ALLOWANCE.search(complaint):
            # The reply that is asked for counts against the minute's tokens, beside the prompt.
            limit, requested = int(found[2]), int(found[3])
            lasting = limit if found[1] else limit // 2
            now = lasting if found[1] else min(lasting, asked - (requested - limit))
            if now < LEAST_USEFUL:
                return None
        elif OUTPUT_LIMIT.search(complaint) and (found := MODELS_LIMIT.search(complaint)):
            now = lasting = int(found[found.lastindex or 0]) - found[0].endswith("(exclusive)")
        else:
            return None
        if not 0 < now < asked:
            return None
        self._tokens, self._until = lasting, time.monotonic() + KEPT_SECONDS
        return now
