"""The reader process: it takes files on standard input, which is a socket, until that closes."""

import json
import math
import resource
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from accounts.errors import Refusal
from organisms.documents.readers.formats import text_of

REPORT_SECONDS = 0.2
GRACE_SECONDS = 5


def serve(line: Connection) -> None:
    reported = 0.0

    def say(message: object) -> None:
        line.send_bytes(json.dumps(message).encode())

    def progress(done: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            say(done)

    while True:
        order, data = json.loads(line.recv_bytes()), line.recv_bytes()
        signal.alarm(math.ceil(order.pop("seconds")) + GRACE_SECONDS)  # in case the parent is no longer there to end it
        try:
            text = text_of(data, progress=progress, **order).encode()
        except Refusal as refusal:
            say([refusal.code, refusal.detail])
        except MemoryError:
            say(["too_large", "Reading it needs too much memory. Split it."])
        except RecursionError:
            say(["too_deep", "It is nested too deeply."])
        except Exception as error:
            say(["damaged", f"It is damaged ({type(error).__name__}). Open it, save it again and upload that."])
        else:
            say("text")
            line.send_bytes(text)
        signal.alarm(0)


if __name__ == "__main__":
    with suppress(ValueError):  # macOS has no such cap
        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    serve(Connection(sys.stdin.fileno()))
