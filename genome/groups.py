"""How phenotypes are grouped wherever a person browses them or chooses a root."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from genome.folders import built_in_folders
from genome.library import Found
from genome.schema import Blueprint


class Group(NamedTuple):
    title: str
    about: str


class Listed(Protocol):
    @property
    def blueprint(self) -> Blueprint: ...
    @property
    def origin(self) -> str: ...


GROUPS = {
    "invented": Group("Invented here", "Made by this organism's cells."),
    "owner": Group("Yours", "Every organism that you have not shared can use these."),
    "team": Group("The team's", "Every organism shared with the team can use these."),
    "site": Group("Site-wide", "Kept by the site's admins, for everyone."),
    "operator": Group("From the operator", "Files in the server's data folder, for everyone."),
    "stems": Group("Built-in stems", "A stem leads a team. Choose one as an organism's root, or let stem call on it."),
    "methods": Group("Built-in methods", "Other ways to work on a goal. Choose one as an organism's root."),
    "workers": Group("Built-in workers", "Each does one job for the stem that spawns it."),
    "nodes": Group("Parts for tissues", "Wire these together in a tissue of your own."),
    "inner": Group("Inner parts", "Evolution, trials and genesis run on these. Customise one to change how they work."),
}


def group_of(item: Listed) -> str:
    blueprint = item.blueprint
    if item.origin != "builtin":
        return item.origin
    if "spawn" in blueprint.tools:
        return "stems"
    match built_in_folders().get(blueprint.name):
        case "tissues":
            return "methods" if blueprint.kind == "tissue" and blueprint.allows_generation(0) else "nodes"
        case "lab" | "genesis":
            return "methods" if blueprint.name in ("evolution", "single_cell") else "inner"
    return "workers"


def grouped[Item: Listed](items: Iterable[Item]) -> dict[Group, list[Item]]:
    """The groups that have any, each by name with `stem` first."""
    groups: dict[Group, list[Item]] = {group: [] for group in GROUPS.values()}
    for item in sorted(items, key=lambda item: (item.blueprint.name != "stem", item.blueprint.name)):
        groups[GROUPS[group_of(item)]].append(item)
    return {group: members for group, members in groups.items() if members}


def is_a_root(item: Listed) -> bool:
    """Whether to offer it as one. An inner part would run, but not usefully."""
    return item.blueprint.allows_generation(0) and group_of(item) != "inner"


def root_choices(library: Mapping[str, Found], chosen: str = "stem") -> list[tuple[str, list[tuple[str, str]]]]:
    """For a select. `chosen` stays on offer, whatever has become of it."""
    groups = grouped(found for name, found in library.items() if name == chosen or is_a_root(found))
    choices = [(group.title, [(each.blueprint.name,) * 2 for each in members]) for group, members in groups.items()]
    return choices if chosen in library else [*choices, ("No longer in the library", [(chosen, chosen)])]
