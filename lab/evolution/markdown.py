"""An evolution's report as a Markdown document."""

import re
from collections.abc import Iterable, Sequence

from lab.evolution.report import Idea, Report

ENDINGS = {
    None: "still running",
    "generations": "ran all its generations",
    "plateau": "stopped on a plateau",
    "limit": "stopped at a limit",
    "stopped": "stopped early",
}


def escaped(text: object) -> str:
    """On one line, and never markup: a model's image must not load where the report is read."""
    return re.sub(r"([\\`*_\[\]<>|&~]|^[#=+-])", r"\\\1", " ".join(str(text).split()))


def quotation(text: str) -> str:
    return "\n".join(f"> {escaped(line)}".rstrip() for line in text.splitlines())


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else escaped(value)

    lines = [headings, ["---"] * len(headings), *(map(cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _about(idea: Idea) -> list[str]:
    origin = " and ".join(f"#{parent}" for parent in idea.parents)
    facts = f"Generation {idea.generation}, {idea.operator}{f' of {origin}' if origin else ''}."
    scores = ", ".join(f"{escaped(name)} {score:.2f}" for name, score in idea.scores.items())
    return [quotation(idea.text), f"{facts} Scores: {scores}.", f"Criticism: {escaped(idea.criticism) or 'none.'}"]


def as_markdown(report: Report) -> str:
    champion = report.champion
    summary = [
        ("Outcome", ENDINGS[report.ending]),
        ("Ideas", len(report.ideas)),
        ("Best score", max((idea.score or 0 for idea in report.leaders()), default=None)),
        *((name, str(value)) for name, value in report.params.items()),
    ]
    generations = [(each.generation, each.size, each.best, each.mean, each.worst) for each in report.generations]
    operators = [(o.operator, o.count, o.failed, o.mean, o.best, o.improved) for o in report.operators]
    parts = [
        "# Evolution report",
        "## Problem",
        quotation(report.problem),
        "## Summary",
        table(["Item", "Value"], summary),
        table(["Generation", "Population", "Best", "Mean", "Worst"], generations),
        "## Champion" if not champion or champion.status == "champion" else "## Best so far",
        *([f"Idea #{champion.id}, with {champion.score:.2f}.", *_about(champion)] if champion else ["There is none."]),
        "## Operators",
        table(["Operator", "Ideas", "Failed", "Mean", "Best", "Beat their parents"], operators),
        "## Top five",
    ]
    for rank, idea in enumerate(report.leaders()[:5], 1):
        parts += [f"### {rank}. Idea #{idea.id}, {idea.score:.2f}", *_about(idea)]
    parts += ["## Log", "\n".join(f"- {line.at:%H:%M:%S} {escaped(line.text)}" for line in report.log)]
    return "\n\n".join(parts) + "\n"
