"""Handing a file to a reader process. Parsers of other people's files can hang, crash or take all memory."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from organisms.documents.readers.faults import Unreadable
from organisms.uploads import MEGABYTE, TooLarge

MAX_BYTES = 50 * MEGABYTE
MAX_MEMORY = 2048 * MEGABYTE
REUSED_BELOW = 2 * MEGABYTE
IDLE_SECONDS = 60
ROOT = Path(__file__).parents[3]

type Progress = Callable[[float], None]


class Reader:
    """One process. It is kept for a while, since its imports cost far more than reading a web page."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.process", str(MAX_MEMORY)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=ROOT,
                env={name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ},
                start_new_session=True,  # or Ctrl-C would look like a damaged file
            )
        self.line = Connection(ours.detach())
        self.retirement: threading.Timer | None = None

    def read(self, data: bytes, order: dict[str, str], seconds: float, progress: Progress | None) -> str:
        deadline, done = time.monotonic() + seconds, 0.0
        try:
            self.line.send_bytes(json.dumps({"seconds": seconds, **order}).encode())
            self.line.send_bytes(data)
            while (left := deadline - time.monotonic()) > 0:
                match json.loads(self.line.recv_bytes()) if self.line.poll(min(left, 1)) else done:
                    case "text":
                        return self.line.recv_bytes().decode()
                    case [code, detail]:
                        raise Unreadable(detail, code=code)
                    case done if progress:
                        progress(done)
        except EOFError, ConnectionError:
            raise Unreadable("The reader stopped on it. It is damaged, or needs too much memory.") from None
        raise Unreadable(f"Reading it took more than {seconds:g} seconds. Split it.", code="too_slow")

    def rest(self) -> None:
        self.retirement = threading.Timer(IDLE_SECONDS, self._retire)
        self.retirement.daemon = True
        self.retirement.start()
        _idle.append(self)

    def _retire(self) -> None:
        with suppress(ValueError):  # it has just been taken
            _idle.remove(self)
            self.end()

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.line.close()


_idle: list[Reader] = []
os.register_at_fork(after_in_child=_idle.clear)


def _take() -> Reader:
    with suppress(IndexError):
        while reader := _idle.pop():
            assert reader.retirement
            reader.retirement.cancel()
            if reader.process.poll() is None:
                return reader
            reader.end()
    return Reader()


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"A file may have at most {MAX_BYTES // MEGABYTE} MB; this has {size / MEGABYTE:.1f}. Split it.")


def read(
    data: bytes, name: str, *, url: str = "", encoding: str = "", seconds: float = 60, progress: Progress | None = None
) -> str:
    """The file's text, or a `Refusal` that says why there is none. It blocks.

    The format follows from the content, then from the ending of `name`. With a `url` the file is a fetched page, of
    which only the main content is kept, with its links. `progress` hears the share done at least once a second.
    """
    check_size(len(data))
    reader = _take()
    try:
        text = reader.read(data, {"name": name, "url": url, "encoding": encoding}, seconds, progress)
    except BaseException:
        reader.end()
        raise
    if len(data) + len(text) < REUSED_BELOW:
        reader.rest()
    else:
        reader.end()
    return text
