"""For the commands that run until they are told to stop."""

import asyncio
import gc
import resource
import signal
from contextlib import suppress

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
SWEEP_SECONDS = 30


def stop_event() -> asyncio.Event:
    """Set by the first SIGTERM or Ctrl-C. A second one ends the process at once, which loses no committed work."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def heard() -> None:
        stop.set()
        for number in STOP_SIGNALS:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, heard)
    return stop


def settle_in() -> None:
    """Readies the process for thousands of cells and sockets."""
    with suppress(ValueError, OSError):
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if most == resource.RLIM_INFINITY else min(most, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
    # What is loaded by now lives as long as the process, so the collector need not look at it again.
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    _keep_sweeping()


def _keep_sweeping() -> None:
    """A request that has waited is in an older generation, which the thresholds alone would leave for long."""
    if any(gc.get_count()[1:]):
        gc.collect()
    asyncio.get_running_loop().call_later(SWEEP_SECONDS, _keep_sweeping)
