"""A tissue as a tree of files, with one folder for each node."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from accounts.errors import Invalid, Refusal
from genome import limits
from genome.faults import refuse, unknown
from genome.library import Found
from genome.schema import Blueprint, parse_blueprint
from genome.wiring import MAX_NESTING, MAX_NODES_IN_ALL, TISSUE, Copier, Copy, flattened, param_faults, size_faults
from genome.yaml_files import read_yaml, write_yaml
from organisms.genes import INVENTED
from organisms.log import Json

PHENOTYPE, EDGES, NODE, NODES = "phenotype.yaml", "edges.yaml", "node.yaml", "nodes"
TEXTS = {"code": "code.py", "system_prompt": "prompt.md"}
OWN_FILES = (PHENOTYPE, EDGES, NODE, *TEXTS.values())
NODE_FIELDS = ("phenotype", "params", "invented")


def head_of(blueprint: Blueprint) -> Json:
    """The fields that have no file of their own."""
    return {name: value for name, value in blueprint.dump().items() if name not in (*TEXTS, "cells", "edges")}


def files_of(copy: Copy, params: Mapping[str, Any] | None = None) -> dict[PurePosixPath, str]:
    blueprint = copy.blueprint
    files = {PHENOTYPE: write_yaml(head_of(blueprint))}
    for field, name in TEXTS.items():
        if text := getattr(blueprint, field):
            files[name] = text.removesuffix("\n") + "\n"
    if blueprint.edges:
        files[EDGES] = write_yaml([edge.dump() for edge in blueprint.edges])
    if about := {k: v for k, v in {"params": params, "invented": copy.gene.origin == INVENTED}.items() if v}:
        files[NODE] = write_yaml(about)
    tree = {PurePosixPath(name): text for name, text in files.items()}
    for name, node in blueprint.cells.items():
        tree |= {
            NODES / PurePosixPath(name) / path: text for path, text in files_of(copy.parts[name], node.params).items()
        }
    return tree


def write(copy: Copy, folder: Path) -> int:
    """Updates an earlier export in place, and leaves all other files alone. Gives the number of files."""
    files = {folder / path: text for path, text in files_of(copy).items()}
    if len({str(path).casefold() for path in files}) < len(files):
        raise Refusal("Two nodes differ only in the case of their names, so they would share a folder on some disks.")
    if folder.exists() and _visible(folder) and not (folder / PHENOTYPE).is_file():
        raise Refusal(f"{folder} is neither empty nor an earlier export. Choose another folder.")
    _prune(folder, files)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="")
    return len(files)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _node_folders(folder: Path) -> list[Path]:
    return [path for path in _visible(folder / NODES) if path.is_dir()] if (folder / NODES).is_dir() else []


def _prune(folder: Path, kept: Mapping[Path, str]) -> None:
    for path in (folder / name for name in (*OWN_FILES, NODES)):
        if path.is_symlink() or (path not in kept and path.is_file()):  # writing through a link would change another
            path.unlink()
    for node in _node_folders(folder):
        if node.is_symlink():
            node.unlink()
            continue
        _prune(node, kept)
        for emptied in (node / NODES, node):
            with suppress(OSError):
                emptied.rmdir()


def read(folder: Path, genome: Mapping[str, Found]) -> Copy:
    """A node whose folder names a phenotype, and does not hold one, takes it from the genome."""
    if not (folder / PHENOTYPE).is_file():
        raise Refusal(f"{folder} has no {PHENOTYPE}. Give the folder that `zygote tissue export` wrote.")
    copy = Reader(genome).phenotype(folder, invented=False, depth=0)
    if copy.blueprint.kind != TISSUE:
        raise Invalid.field(str(folder / PHENOTYPE), f"Its kind must be {TISSUE}, and is {copy.blueprint.kind}.")
    return copy


class Reader:
    def __init__(self, genome: Mapping[str, Found]) -> None:
        self.genome, self.copier, self.nodes = genome, Copier(genome), 0

    def phenotype(self, folder: Path, *, invented: bool, depth: int) -> Copy:
        data = _mapping(folder / PHENOTYPE)
        files = {field: folder / name for field, name in (*TEXTS.items(), ("edges", EDGES)) if (folder / name).exists()}
        for field in (*files, "cells"):
            if field in data:
                other = files.get(field, folder / NODES)
                raise Invalid.field(f"{folder / PHENOTYPE}: {field}", f"This belongs in {other} alone.")
        data |= {field: _documents(path) if field == "edges" else _text(path) for field, path in files.items()}
        nodes = {path.name: self.node(path, depth + 1) for path in _node_folders(folder)}
        data["cells"] = {
            name: {"phenotype": copy.blueprint.name, "params": params} for name, (copy, params) in nodes.items()
        }
        with _placed(folder / PHENOTYPE, files | {"cells": folder / NODES}):
            blueprint = parse_blueprint(data)
            parts = {name: copy for name, (copy, _) in nodes.items()}
            refuse(size_faults("cells", parts.values()))
            for name, node in blueprint.cells.items():
                refuse(param_faults(f"cells.{name}", node.params, parts[name].blueprint, blueprint))
        known = self.genome.get(blueprint.name)
        origin = known.origin if known and known.blueprint.digest == blueprint.digest else "owner"
        return Copy(Found(blueprint, INVENTED if invented else origin), parts)

    def node(self, folder: Path, depth: int) -> tuple[Copy, Any]:
        self.nodes += 1
        if depth > MAX_NESTING or self.nodes > MAX_NODES_IN_ALL:
            most = f"{MAX_NODES_IN_ALL:,} nodes, nested {MAX_NESTING} deep"
            raise Invalid.field(str(folder), f"A tissue holds at most {most}.")
        about = _mapping(folder / NODE) if (folder / NODE).exists() else {}
        with _placed(folder / NODE, {}):
            refuse((str(field), unknown("field", field, NODE_FIELDS)) for field in about if field not in NODE_FIELDS)
        if (folder / PHENOTYPE).exists() == ("phenotype" in about):
            raise Invalid.field(str(folder), f"Must hold either a {PHENOTYPE}, or a {NODE} that names a phenotype.")
        if "phenotype" not in about:
            return self.phenotype(folder, invented=bool(about.get("invented")), depth=depth), about.get("params")
        with _placed(folder / NODE, {}):
            if (name := str(about["phenotype"])) not in self.genome:
                raise Invalid.field("phenotype", unknown("phenotype", name, self.genome))
            return self.copier.whole(self.genome[name]), about.get("params")


@contextmanager
def _placed(path: Path, by_field: Mapping[str, Path]) -> Iterator[None]:
    """Names the file that each fault is in."""
    try:
        yield
    except Invalid as error:
        faults = flattened(error)
        raise Invalid({f"{by_field.get(field.split('.')[0], path)}: {field}": [why] for field, why in faults}) from None


def _bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(content := file.read(limits.BYTES + 1)) > limits.BYTES:
            raise Invalid.field(str(path), f"Must be at most {limits.BYTES:,} bytes.")
    return content


def _text(path: Path) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := _bytes(path).decode("utf-8-sig")):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise Invalid.field(str(path), "Must be plain text. Save it as UTF-8.")


def _documents(path: Path) -> list[Any]:
    content = _bytes(path)
    if path.name == EDGES and not content.strip():  # more likely a failed write than a wish to cut every edge
        raise Invalid.field(str(path), "It is empty. For a tissue without edges, delete it.")
    with _placed(path, {}):
        return read_yaml(content)


def _mapping(path: Path) -> Json:
    first, *others = _documents(path) or [{}]
    if others or not isinstance(first, dict):
        raise Invalid.field(str(path), "Must be one mapping of fields to values.")
    return first
