"""State that belongs to one event loop, as connections and futures do."""

import asyncio


class PerLoop[Key, Value]:
    def __init__(self) -> None:
        self._tables: dict[asyncio.AbstractEventLoop, dict[Key, Value]] = {}

    def here(self) -> dict[Key, Value]:
        loop = asyncio.get_running_loop()
        table = self._tables.get(loop)
        if table is None:
            # The values refer to their loop, so a weak dictionary would never let go of it.
            for other in list(self._tables):
                if other.is_closed():
                    self._tables.pop(other, None)
            table = self._tables[loop] = {}
        return table
