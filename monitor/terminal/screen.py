"""A live tree on a terminal, and plain lines anywhere else."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.text import Text

from monitor.terminal.tree import ACTIVITIES, CellTree
from monitor.terminal.words import Json, harmless, line

MILESTONES = ("cell_boot", "cell_spawned", "llm_turn", *ACTIVITIES)


class Screen:
    """With `log`, every event gets a line on stdout. Without, stderr gets the tree, or the main events if piped."""

    def __init__(self, cells: Iterable[Json] = (), *, log: bool = False) -> None:
        self.tree, self.log = CellTree(cells), log
        self.console = Console(stderr=not log, markup=False, emoji=False, highlight=False)
        self.is_live = self.console.is_interactive or self.console.is_jupyter
        self._lock = threading.Lock()  # The tree is drawn by another thread.
        self._live = self._new_live()

    def __enter__(self) -> Self:
        if self.is_live:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_live:
            self._live.stop()
        elif not self.log:
            self.say(self.tree.totals())

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        with self._lock:
            return list(self.tree.__rich_console__(console, options))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Takes the tree off the screen, so that a person can type."""
        if not self.is_live:
            yield
            return
        self._live.transient = True
        self._live.stop()
        try:
            yield
        finally:
            self._live = self._new_live()
            self._live.start()

    def _new_live(self) -> Live:
        # Left alone, Live would send the caller's stdout to this console, which is stderr.
        return Live(self, console=self.console, refresh_per_second=8, redirect_stdout=sys.stdout.isatty())

    def say(self, text: str) -> None:
        if self.is_live:
            self.console.print(Text(harmless(text)), soft_wrap=True)
        else:
            print(harmless(text), file=self.console.file, flush=True)

    def show(self, events: list[Json]) -> None:
        with self._lock:
            for event in events:
                self.tree.apply(event)
        if self.log:
            lines = [f"{event['seq']:>5} {event['at'][11:19]} {line(event)}" for event in events]
        else:
            lines = [line(event) for event in events if not self.is_live and event["type"] in MILESTONES]
        if lines:
            self.say("\n".join(lines))
