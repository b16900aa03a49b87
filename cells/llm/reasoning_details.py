"""Reassembles OpenRouter's `reasoning_details` blocks from the fragments of a stream."""

from cells.llm.messages import Json

TEXT_FIELDS = ("text", "summary")


def merge_fragment(blocks: list[Json], fragment: Json) -> None:
    """Extends the block in `blocks` with the same `type` and `index` as `fragment`, or appends a new one."""
    block = _find_open_block(blocks, fragment)
    if block is None:
        blocks.append(dict(fragment))
        return
    for name, value in fragment.items():
        previous = block.get(name)
        if previous in (None, ""):
            block[name] = value
        elif value and (name in TEXT_FIELDS or (name == "signature" and value != previous)):
            block[name] = previous + value


def _find_open_block(blocks: list[Json], fragment: Json) -> Json | None:
    """Some upstream providers give every block index 0, so a new id, encrypted data or a signature ends a block."""
    for block in reversed(blocks):
        if block.get("index") != fragment.get("index"):
            continue
        if block.get("data") and (fragment.get("data") or block.get("type") != fragment.get("type")):
            return None
        if block.get("type") == fragment.get("type"):
            ids_differ = block.get("id") and fragment.get("id") and block["id"] != fragment["id"]
            return None if ids_differ or (block.get("signature") and fragment.get("text")) else block
    return None
