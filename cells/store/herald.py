"""Telling the bus what an organism has committed."""

import asyncio
from uuid import UUID

from organisms import bus
from organisms.log import Json, build_event_messages, event_json

SETTLING_EVENTS = {"prompt_finished", "prompt_paused"}
GATHER_SECONDS = 0.04
"""Less than streamed text waits, so that it never overtakes the events before it."""


class Herald:
    """The first commit after a lull is published at once. Those that follow it closely go together, as one frame."""

    def __init__(self, organism_id: UUID) -> None:
        self.organism_id = organism_id
        self.unsent: list[Json] = []
        self.resting: asyncio.TimerHandle | None = None

    def tell(self, events: list[Json], last_seq: int) -> None:
        """Takes the journal's rows, whose `seq` counts back from the last."""
        if self.unsent and self.unsent[-1]["seq"] != last_seq - len(events):  # someone else wrote in between
            self._send()
        ids = {prompt: prompt and str(UUID(prompt)) for prompt in {event["prompt"] for event in events}}
        self.unsent += [
            event_json(last_seq + e["seq"], e["at"], e["type"], e["cell"], ids[e["prompt"]], e["data"]) for e in events
        ]
        if self.resting is None or any(event["type"] in SETTLING_EVENTS for event in events):
            self._send()

    def _send(self) -> None:
        events, self.unsent, put = self.unsent, [], bus.outbox().put
        if self.resting:
            self.resting.cancel()
        self.resting = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send) if events else None
        for event in events:
            if event["type"] in SETTLING_EVENTS:
                status = event["data"].get("status", "paused")
                put(bus.PROMPTS, {"type": "status", "prompt": event["prompt"], "status": status})
        for message in build_event_messages(events):
            put(bus.viewers_of(self.organism_id), message)
        for event in events:
            if event["type"] == "signal":
                put(bus.subject_group(self.organism_id, event["data"]["subject"]), event)
