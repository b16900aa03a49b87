"""With this folder on PYTHONPATH, a process looks up and dials only the `127.0.0.1` ports in FENCE_PORTS."""

import os
import sys

PORTS = {int(port) for port in os.environ["FENCE_PORTS"].split(",")}


def fence(event, arguments):
    if event == "socket.getaddrinfo":
        outside = arguments[0] not in ("127.0.0.1", b"127.0.0.1") and arguments[0]
    elif event == "socket.connect":
        outside = arguments[1] not in {("127.0.0.1", port) for port in PORTS} and arguments[1]
    else:
        return
    if outside:
        print(f"FENCED: {event} {outside!r}", file=sys.stderr, flush=True)
        raise PermissionError("This test's server may not reach that address.")


sys.addaudithook(fence)
