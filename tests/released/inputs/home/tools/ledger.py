import os
import threading
from pathlib import Path


def append_entry(entry: str) -> str:
    """Append an entry to the ledger."""
    with Path("ledger.txt").open("a") as ledger:
        print(entry, file=ledger)
    if entry == os.environ.get("BLOCKING_ENTRY"):
        threading.Event().wait()
    return f"appended {entry}"
