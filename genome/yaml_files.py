"""Phenotypes to and from YAML."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from accounts.errors import Invalid
from genome import limits
from genome.faults import quoted
from genome.schema import Blueprint

TAG = "tag:yaml.org,2002:"
# As in YAML 1.2: `no`, `on`, `12:30`, `007` and dates stay the text that was typed.
PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,99})",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?",
    "merge": r"<<",
}


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers = {None: [(TAG + tag, re.compile(rf"(?:{form})\Z")) for tag, form in PLAIN_VALUES.items()]}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        lines: dict[str, int] = {}
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in lines:
                    fault = f"{quoted(key.value)} was already given on line {lines[key.value]}. Keep one of them"
                    raise _error(fault, key.start_mark)
                lines[key.value] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


def _error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_yaml(source: bytes | str) -> list[Any]:
    """Each document of a file or, of one that is a list, each item."""
    if len(source) > limits.BYTES:
        raise Invalid.field("yaml", f"Must be at most {limits.BYTES:,} bytes.")
    try:
        _check_size(source)
        documents = [document for document in yaml.load_all(source, Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        raise Invalid.field("yaml", _explain(error, source)) from None
    except yaml.YAMLError, UnicodeError:
        raise Invalid.field("yaml", "Must be plain text without control characters. Save it as UTF-8.") from None
    return [item for document in documents for item in (document if isinstance(document, list) else [document])]


def read_documents(source: bytes | str) -> list[Any]:
    """Each phenotype's data in a file: one, a list of them, or several documents."""
    if not (found := read_yaml(source)):
        raise Invalid.field("yaml", "It is empty. A phenotype has at least a name and a description.")
    if len(found) > limits.IN_A_FILE:
        raise Invalid.field("yaml", f"Must hold at most {limits.IN_A_FILE} phenotypes.")
    return found


def read_document(source: bytes | str) -> Any:
    first, *others = read_documents(source)
    if others:
        raise Invalid.field("yaml", f"Must hold one phenotype, not {len(others) + 1}. The library page imports many.")
    return first


def _check_size(source: bytes | str) -> None:
    """Measures before anything is built: deep nesting would overflow the parser's stack, and aliases multiply."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(source, Loader):
        if getattr(event, "tag", None) not in (None, "!", TAG + "str"):
            raise _error("tags are not allowed. Put text that begins with ! in quotes", event.start_mark)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = limits.VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > limits.DEPTH:
            raise _error(f"it must be nested at most {limits.DEPTH} deep", event.start_mark)
        if count > limits.VALUES:
            raise _error(f"it must hold at most {limits.VALUES:,} values with aliases written out", event.start_mark)


def _explain(error: yaml.MarkedYAMLError, source: bytes | str) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    lines = (source.decode(errors="replace") if isinstance(source, bytes) else source).split("\n")
    problem = error.problem or "this is not YAML"
    line = "".join(lines[number : number + 1]).lstrip(" \0")
    if line.startswith(("\t", "\xa0")):
        problem = "it is indented with a tab or a non-breaking space. YAML allows only plain spaces there"
    elif line.startswith("```"):
        problem = "a Markdown code fence is not YAML. Remove the lines with ```"
    elif spaced := [at for at, text in enumerate(lines[: number + 2]) if re.match(r" *\w+:\xa0", text)]:
        number, problem = spaced[0], "a non-breaking space follows the colon. Type a plain space there"
    elif problem.startswith("mapping values are not allowed"):
        problem = "a colon is out of place. Check the indentation, and put text that holds “: ” in quotes"
    elif error.context and error.context_mark:
        problem += f" {error.context} from line {error.context_mark.line + 1}"
    return f"Line {number + 1}: {problem}."


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        if re.search("[\x85\u2028\u2029]", data) or re.fullmatch(PLAIN_VALUES["float"], data):
            return self.represent_scalar(TAG + "str", data, style='"')
        return self.represent_scalar(TAG + "str", data, style="|" if "\n" in data else None)

    def represent_float(self, data: float) -> yaml.ScalarNode:
        whole = data.is_integer() and abs(data) < 1e15
        return self.represent_int(int(data)) if whole else super().represent_float(data)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        short = all(not isinstance(item, dict | list) and len(str(item)) < 60 for item in data)
        return self.represent_sequence(TAG + "seq", data, flow_style=short)


Dumper.add_representer(str, Dumper.represent_str)
Dumper.add_representer(float, Dumper.represent_float)
Dumper.add_representer(list, Dumper.represent_list)


def write_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=limits.BYTES)


def export(blueprints: Iterable[Blueprint]) -> str:
    """A file that names its format's version, with one document for each phenotype."""
    return "---\n".join(write_yaml({"schema_version": limits.SCHEMA_VERSION} | each.dump()) for each in blueprints)
