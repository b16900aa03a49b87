"""An organism as a Markdown document. Whatever shows it, nothing that a model or a person wrote runs or loads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from cells.snapshot import cell_rows, frozen
from organisms.artifacts import DOCUMENT, PAGE, RESULT, current
from organisms.models import Organism, Prompt, Status

SPECIAL = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])")


def markdown_report(organism: Organism) -> str:
    with frozen(organism) as then:
        prompts = list(then.prompts.select_related("payer").order_by("seq"))
        cells = list(cell_rows(then))
        artifacts: list[Any] = list(current(then.pk).defer(None))
    totals = [
        _count(len(prompts), "prompt"),
        _count(len(cells), "cell"),
        _count(sum(prompt.turns for prompt in prompts), "turn"),
        _money(sum(prompt.cost_usd for prompt in prompts)),
    ]
    blocks = [f"# {_plain(then.name)}", f"Led by {_plain(then.root)}: {', '.join(totals)}."]
    for number, prompt in enumerate(prompts, 1):
        blocks += _prompt(number, prompt)
    if cells:
        blocks += ["## Cells", "\n".join(_tree(cells))]
    if artifacts:
        blocks.append("## Artifacts")
    for artifact in artifacts:
        author = f"cell {artifact.cell}" if artifact.cell else "a person"
        about = f"Version {artifact.version}, by {author}, {_count(artifact.size, 'character')}."
        blocks += [f"### {_plain(artifact.slug)}", about]
        if not artifact.slug.startswith((DOCUMENT, PAGE, RESULT)):  # raw material, which the JSON export has
            blocks.append(_fenced(artifact.content))
    return "\n\n".join(blocks) + "\n"


def _prompt(number: int, prompt: Prompt) -> Iterator[str]:
    sender = f" by {_plain(prompt.payer.username)}" if prompt.payer else ""
    yield f"## Prompt {number}"
    yield f"Sent{sender} on {prompt.created_at:%Y-%m-%d at %H:%M} UTC."
    yield _quoted(prompt.text)
    if prompt.status != Status.DONE:
        yield f"### {Status(prompt.status).label}"
    elif prompt.stop_reason == "answered":
        yield "### Answer"
    else:
        yield f"### Partial answer, cut short by its limit on {_plain(prompt.stop_reason)}"
    yield from (_quoted(text) for text in (prompt.answer, prompt.error) if text)
    assumed = f", and up to {_money(prompt.assumed_cost_usd)} more" if prompt.assumed_cost_usd else ""
    tokens = _count(prompt.input_tokens + prompt.output_tokens, "token")
    yield f"{_count(prompt.turns, 'turn')}, {tokens}, {_money(prompt.cost_usd)}{assumed}."


def _tree(cells: list[Any]) -> Iterator[str]:
    children = defaultdict(list)
    for cell in reversed(cells):
        children[cell.parent].append(cell)
    waiting = [(cell, 0) for cell in children[None]]
    while waiting:
        cell, depth = waiting.pop()
        state = f"{cell.state} ({_plain(cell.cause)})" if cell.cause else cell.state
        facts = f"{state}, {_count(cell.turns, 'turn')}, {_money(cell.cost_usd)}"
        yield f"{'  ' * min(depth, 32)}- {_plain(cell.phenotype)} {cell.number}: {facts}"
        waiting += [(child, depth + 1) for child in children[cell.number]]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _money(usd: float) -> str:
    return f"{usd:,.4f} USD"


def _plain(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _quoted(text: str) -> str:
    """Keeps harmless Markdown, inside a quote that it cannot leave. Any other text is shown as it was written."""
    quote = "\n".join(f"> {line}" if line else ">" for line in re.split("\r\n|\r|\n", text.strip()))
    return quote if all(_is_harmless(parser, quote) for parser in _parsers()) else _fenced(text)


@cache
def _parsers() -> tuple[Any, ...]:
    """With and without tables, since the two disagree on where code ends."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")


def _is_harmless(parser: Any, text: str) -> bool:
    found: dict[str, Any] = {}
    tokens = [token for block in parser.parse(text, found) for token in block.children or [block]]
    # Text that still looks like a link is one that this parser refused, or that a definition elsewhere would complete.
    return not found.get("references") and not any(
        token.type in ("html_block", "html_inline", "image")
        or (token.type == "text" and re.search(r"!\[|\][(:]|<[A-Za-z]+:", token.content))
        for token in tokens
    )
