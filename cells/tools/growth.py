"""Growing a team: spawning cells, and choosing or inventing their phenotypes."""

from typing import Annotated, Any

from pydantic import Field

from accounts.errors import Refusal
from cells.fossils.records import records_for
from cells.life import economy, lineage, signals
from cells.life.cell import Ask, Cell
from cells.scripts.natives import check_invented
from cells.tools.base import tool
from genome.library import Found
from genome.registry import Scope
from genome.schema import Blueprint, parse_blueprint
from organisms.genes import INVENTED

MAX_INVENTIONS = 1000


@tool(Scope.BOOTSTRAP, free=True)
def spawn(
    cell: Cell,
    phenotype: str,
    task: Annotated[str, Field(min_length=1, description="A complete brief: the child sees nothing else.")],
    energy: Annotated[float | None, Field(description="To give it more than its spawn cost.")] = None,
    wait: Annotated[bool, Field(description="If false, its reply comes later as a message.")] = True,
    params: dict[str, Any] | None = None,
) -> Ask | str:
    """Start a child cell on a task, paying its spawn cost. The result is its reply. Spawns in one turn run together."""
    if phenotype not in cell.organism.genome and (fossil := cell.notes.get("offers", {}).get(phenotype)):
        invent(cell, parse_blueprint(fossil, cell.organism.profiles), revived=True)
    gene = lineage.find_gene(cell.organism, phenotype)
    filled = gene.blueprint.fill_params(params or {})
    with signals.steps(cell, signals.STEPS_OF_AN_ASK):
        child = lineage.spawn(cell, gene, task, energy or 0)
    ask = Ask(cell.number, child.number, "task")
    signals.post(cell, child, "task", task, signals.task_data("task", filled), ask=ask)
    return ask if wait else f"Spawned {child}. Its reply will come as a message."


@tool(Scope.BOOTSTRAP)
async def get_phenotypes(cell: Cell) -> str:
    """List the phenotypes that you can spawn, with what each does and costs, and how it has done before."""
    organism, lines = cell.organism, []
    await organism.pending.commit()
    records = await organism.read(records_for, organism.row, cell.run.settings.fossils == "none")
    for name, gene in sorted(organism.genome.items()):
        blueprint = gene.blueprint
        if blueprint.allows_generation(cell.generation + 1):
            cost = economy.spawn_cost(cell.run.settings, blueprint)
            params = f" Params: {', '.join(blueprint.params)}." if blueprint.params else ""
            record = f" Record: {records[blueprint.digest]}." if blueprint.digest in records else ""
            lines.append(f"{name} (cost {cost:g}): {blueprint.description}{params}{record}")
    return "\n".join(lines) or "None can be spawned at your depth."


@tool(Scope.ASSIGNABLE, warm_up=lambda arguments: parse_blueprint(_drop_nulls(arguments)))
def add_phenotype(
    cell: Cell,
    /,
    name: Annotated[str, Field(description="Lower case, digits and underscores.")],
    description: Annotated[str, Field(description="What goes in, and what comes out.")],
    system_prompt: str | None = None,
    kind: str | None = None,
    tool_profiles: list[str] | None = None,
    min_boot_energy: float | None = None,
    biomass_multiplier: float | None = None,
    **other_fields: Any,
) -> str:
    """Invent a phenotype for this organism, when none fits. It can be spawned at once, and cannot itself spawn."""
    organism, settings = cell.organism, cell.run.settings
    if "tools" in other_fields:
        raise Refusal(f"Give tool_profiles in place of tools. Switched on are: {', '.join(settings.tool_profiles)}.")
    fields: dict[str, Any] = {"name": name, "description": description, "system_prompt": system_prompt, "kind": kind}
    fields |= {"min_boot_energy": min_boot_energy, "biomass_multiplier": biomass_multiplier}
    fields |= {"tool_profiles": tool_profiles, **other_fields}
    blueprint = parse_blueprint(_drop_nulls(fields), organism.profiles)
    invent(cell, blueprint)
    return f"Added {blueprint.name}. To spawn it costs {economy.spawn_cost(settings, blueprint):g}."


def _drop_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in fields.items() if value is not None}


def invent(cell: Cell, blueprint: Blueprint, *, revived: bool = False) -> None:
    """Adds it to the organism's genome. `revived` says that it comes from a fossil."""
    organism, settings = cell.organism, cell.run.settings
    check_invented(blueprint)
    if (taken := organism.genome.get(blueprint.name)) and taken.origin != INVENTED:
        raise Refusal(f"A person gave the name {blueprint.name} to another phenotype. Spawn that, or choose another.")
    if blueprint.digest in organism.barred:
        raise Refusal(f"{blueprint.name} is in quarantine, and only a person can release it.", code="quarantined")
    if off := [profile for profile in blueprint.tool_profiles if profile not in settings.tool_profiles]:
        raise Refusal(f"Not switched on: {', '.join(off)}. Choose from: {', '.join(settings.tool_profiles)}.")
    if sum(gene.origin == INVENTED for _, gene in organism.genes) >= MAX_INVENTIONS:
        raise economy.FreeRefusal(f"An organism invents at most {MAX_INVENTIONS} phenotypes.")
    gene = organism.genome[blueprint.name] = Found(blueprint, INVENTED)
    organism.record_gene(gene)
    liable = cell
    while liable.parent is not None:  # a quarantine takes in its descendants' work; the root is never judged
        liable.notes.setdefault("invented", []).append(blueprint.digest)
        liable.touch()
        liable = organism.cells[liable.parent]
    added = {"name": blueprint.name, "description": blueprint.description}
    cell.emit("phenotype_added", added | {"revived": True} if revived else added)
