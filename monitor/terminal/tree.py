"""The cells and the spending of the current prompt, kept up to date by events."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text
from rich.tree import Tree

from monitor.terminal.words import Json, money, one_line, sentence
from organisms.text import counted

STYLES = {"active": "bold green", "waiting": "yellow", "idle": "cyan", "hibernating": "blue", "dead": "dim"}
ACTIVITIES = ("tool_call", "progress", "model_retry", "model_fallback", "phenotype_added", "request_opened", "verdict")
SPARE_ROWS = 4


@dataclass(slots=True)
class Node:
    parent: int | None
    phenotype: str
    state: str
    energy: float
    cause: str = ""
    activity: str = ""
    cost_usd: float = 0


class CellTree:
    def __init__(self, cells: Iterable[Json] = ()) -> None:
        self.nodes = {
            cell["id"]: Node(cell["parent"], cell["phenotype"], cell["state"], cell["energy"])
            for cell in cells
            if cell["state"] != "dead"
        }
        self.limits: dict[str, float] = {}
        self.limit: float | None = None
        self.started: datetime | None = None
        self.cost_usd, self.tokens, self.turns = 0.0, 0, 0

    def apply(self, event: Json) -> None:
        kind, data = event["type"], event["data"]
        if kind == "prompt_queued":
            self.limits[event["prompt"]] = data["limits"]["max_cost_usd"]
        elif kind == "prompt_started":
            self.nodes = {id: node for id, node in self.nodes.items() if node.state != "dead"}
            self.limit = self.limits.pop(event["prompt"], None)
            self.started = datetime.fromisoformat(event["at"])
            self.cost_usd, self.tokens, self.turns = 0.0, 0, 0
        elif kind == "prompt_finished":
            self.started = None
        elif kind == "cell_boot":
            self.nodes[event["cell"]] = Node(None, data["phenotype"], "idle", data["energy"])
        elif kind == "cell_spawned":
            self.nodes[event["cell"]] = Node(data["parent"], data["phenotype"], "active", 0, "", one_line(data["task"]))
            if parent := self.nodes.get(data["parent"]):
                parent.energy = data.get("parent_energy", parent.energy)
        elif kind == "llm_turn":
            self.cost_usd += data["cost_usd"]
            self.tokens += data["input_tokens"] + data["output_tokens"]
            self.turns += 1
        elif kind == "usage_assumed":
            self.cost_usd += data["cost_usd"]
        if node := self.nodes.get(event["cell"]):
            self._change(node, event)

    def _change(self, node: Node, event: Json) -> None:
        kind, data = event["type"], event["data"]
        node.energy = data.get("energy", node.energy)
        if kind == "cell_state":
            node.state = data["state"]
        elif kind == "cell_death":
            node.state, node.cause = "dead", data["cause"]
        elif kind == "cell_adopted":
            node.parent = data["parent"]
        elif kind == "llm_turn":
            node.cost_usd += data["cost_usd"]
        elif kind in ACTIVITIES:
            node.activity = sentence(event)

    def totals(self) -> str:
        spent = money(self.cost_usd) + ("" if self.limit is None else f" of {money(self.limit)}")
        counts = counted(self.turns, "turn"), counted(self.tokens, "token"), counted(len(self.nodes), "cell")
        return ", ".join([spent, *counts])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        shown = self._fitting(max(console.height - SPARE_ROWS, 1))
        top = Tree("", hide_root=True, guide_style="dim")
        branches: dict[int | None, Tree] = {}
        for id in sorted(shown):  # a parent is always older than its children
            branches[id] = branches.get(self.nodes[id].parent, top).add(self._label(id))
        yield top
        if hidden := len(self.nodes) - len(shown):
            yield Text(f"and {hidden:,} more", "dim")
        yield Text.assemble((self.totals(), "bold"), (self._clock(), "dim"))

    def _clock(self) -> str:
        """A local model can take minutes over one turn, and nothing else moves meanwhile."""
        if not self.started:
            return ""
        minutes, seconds = divmod(max(int((datetime.now(UTC) - self.started).total_seconds()), 0), 60)
        return f"  {minutes}:{seconds:02}"

    def _fitting(self, rows: int) -> set[int]:
        """The busiest cells that fit the screen, each with its ancestors."""
        rank = {state: place for place, state in enumerate(STYLES)}
        shown: set[int] = set()
        for id in sorted(self.nodes, key=lambda id: rank.get(self.nodes[id].state, 0)):
            lineage, at = [], id
            while at in self.nodes and at not in shown:
                lineage.append(at)
                at = self.nodes[at].parent or 0
            if len(shown) + len(lineage) > rows:
                break
            shown.update(lineage)
        return shown

    def _label(self, id: int) -> Text:
        node = self.nodes[id]
        state = {"": "working" if node.state == "active" else node.state, "rest": "done"}.get(node.cause, node.cause)
        return Text.assemble(
            (f"#{id} {one_line(node.phenotype)}", "bold"),
            "  ",
            (one_line(state), STYLES.get(node.state, "")),
            f"  {node.energy:,.0f} energy",
            f"  {money(node.cost_usd)}" if node.cost_usd else "",
            (f"  {node.activity}", "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
