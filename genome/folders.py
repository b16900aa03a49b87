"""Phenotypes that live in files: the built-in library and the operator's folder."""

import logging
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from accounts.errors import Invalid
from genome import limits
from genome.schema import Blueprint, parse_blueprint
from genome.yaml_files import read_documents

logger = logging.getLogger(__name__)

BUILT_IN = Path(__file__).parent / "builtin"

type Listing = tuple[tuple[str, int, int], ...]


class Folder(NamedTuple):
    blueprints: dict[str, Blueprint]
    faults: list[str]


@cache
def _built_in_files() -> list[tuple[Path, Blueprint]]:
    """Only shapes are checked here, for speed. The tests check the rest."""
    paths = sorted(BUILT_IN.rglob("*.yaml"))
    return [(path, Blueprint.model_validate(data)) for path in paths for data in read_documents(path.read_bytes())]


@cache
def built_in() -> dict[str, Blueprint]:
    return {blueprint.name: blueprint for _, blueprint in _built_in_files()}


@cache
def built_in_folders() -> dict[str, str]:
    return {blueprint.name: path.parent.name for path, blueprint in _built_in_files()}


def operator_listing() -> Listing:
    """Each YAML file with its time and size. Hidden files are editors' and archivers' leavings."""
    listing = []
    for folder, subfolders, names in os.walk(Path(settings.ZYGOTE_HOME) / "phenotypes"):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if name.lower().endswith((".yaml", ".yml")) and not name.startswith("."):
                path = os.path.join(folder, name)
                try:
                    status = os.stat(path)
                    listing.append((path, status.st_ctime_ns, status.st_size))
                except OSError:
                    listing.append((path, 0, 0))  # reading it will say why
    return tuple(sorted(listing))


def operator_folder() -> Folder:
    return _read_folder(operator_listing())


@lru_cache(maxsize=1)
def _read_folder(listing: Listing) -> Folder:
    folder = Folder({}, [])
    sources: dict[str, str] = {}
    for path, *stamp in listing:
        for place, found in _read_file(path, *stamp):
            if isinstance(found, str):
                folder.faults.append(f"{place}: {found}")
            elif found.name in sources:
                folder.faults.append(f"{place}: name: {found.name} is already defined in {sources[found.name]}.")
            else:
                folder.blueprints[found.name], sources[found.name] = found, place
    for fault in folder.faults:
        logger.warning("Skipped %s", fault)
    return folder


@lru_cache(maxsize=2048)
def _read_file(path: str, *_stamp: int) -> list[tuple[str, Blueprint | str]]:
    """For each phenotype, its place, and its blueprint or what is wrong with it."""
    try:
        with open(path, "rb") as file:
            documents = read_documents(file.read(limits.BYTES + 1))
    except OSError as error:
        return [(path, f"It cannot be read: {error.strerror}.")]
    except Invalid as error:
        return [(path, " ".join(error.fields["yaml"]))]
    found: list[tuple[str, Blueprint | str]] = []
    for number, data in enumerate(documents, 1):
        place = f"{path}, phenotype {number}" if len(documents) > 1 else path
        try:
            found.append((place, parse_blueprint(data)))
        except Invalid as error:
            found.append((place, error.detail))
    return found
