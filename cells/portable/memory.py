"""The part of a cell's stored memory that an export, an import and a fork carry: history, and no task state."""

from organisms.shapes import Json

PORTABLE_KEYS = frozenset({"entries", "first", "origin", "tasks", "notes"})
# An allowlist, since a file can hold any key. Approvals, drafts and measured token counts must never be in it.
PORTABLE_NOTES = frozenset(
    {
        *("born", "answered", "last_answer", "results", "room"),
        *("state", "shown", "node", "copy"),
        *("invented", "held", "local", "local_model"),
    }
)


def strip_task_state(archive: Json) -> None:
    """Reduce each cell's `memory` to the portable keys, and detach unread signals from the cells that awaited them."""
    for cell in archive["cells"]:
        memory = cell["memory"] = {key: value for key, value in cell["memory"].items() if key in PORTABLE_KEYS}
        if isinstance(notes := memory.get("notes"), dict):
            memory["notes"] = {key: value for key, value in notes.items() if key in PORTABLE_NOTES}
    for row in archive["inbox"]:
        row["signal"] = row["signal"] | {"ask": None}
