"""DOCX: headings, paragraphs, lists and tables, then notes, comments and margins. Changes count as accepted."""

import re
from collections.abc import Iterable, Iterator

from organisms.documents.readers.faults import Unreadable, check_length
from organisms.documents.readers.numbering import lists_in
from organisms.documents.readers.office import Element, Package, attribute, name_of, value_at
from organisms.documents.readers.tables import Row, table

HEADING_STYLE = re.compile(r"heading ([1-6])|title", re.IGNORECASE)
SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
SKIPPED = {"del", "moveFrom", "pPr", "rPr", "Fallback", "rt"}
REMOVED = ("{*}pPr/{*}rPr/{*}del", "{*}pPr/{*}rPr/{*}moveFrom")
NOTES = {"footnote": "^", "endnote": "^end", "comment": "^comment"}


def read_docx(package: Package) -> str:
    document = Document(package)
    blocks, length = [], 0
    for block in document.blocks(package.stream(package.main, "p", "tbl", "sdt", "customXml", within="body")):
        blocks.append(block)
        check_length(length := length + len(block))
    if not blocks and any(name.startswith("word/media/") for name in package.parts):
        raise Unreadable("It holds only pictures, as in a scan. Run text recognition (OCR) on it.", code="scanned")
    for kind, mark in NOTES.items():
        for note in (note for part in package.trees(f"{kind}s") for note in part):
            if text := " ".join(document.blocks(note)).strip():
                blocks.append(f"[{mark}{attribute(note, 'id')}]: {text}")
    margins = (
        block for kind in ("header", "footer") for part in package.trees(kind) for block in document.blocks(part)
    )
    return "\n\n".join([*blocks, *dict.fromkeys(margins)])


class Document:
    def __init__(self, package: Package) -> None:
        self.styles = {attribute(style, "styleId"): style for part in package.trees("styles") for style in part}
        self.lists = {id: each for part in package.trees("numbering") for id, each in lists_in(part).items()}

    def blocks(self, elements: Iterable[Element]) -> Iterator[str]:
        for element in elements:
            match name_of(element):
                case "p":
                    text = self.text(element).strip()
                    # An empty paragraph takes a number too, unless it was deleted.
                    if text or not any(element.find(mark) is not None for mark in REMOVED):
                        prefix = self.prefix(element.find("{*}pPr"))
                        if text:
                            yield prefix + text
                case "tbl":
                    if text := table(self.rows(element)):
                        yield text
                case "sdt" | "sdtContent" | "customXml":
                    yield from self.blocks(element)

    def text(self, element: Element) -> str:
        parts = []
        for child in element:
            name = name_of(child)
            if name == "t":
                parts.append(child.text or "")
            elif name in SIGNS:
                parts.append(SIGNS[name])
            elif name.endswith("Reference") and (mark := NOTES.get(name.removesuffix("Reference"))):
                parts.append(f"[{mark}{attribute(child, 'id')}]")
            elif name == "txbxContent":
                parts.append("\n" + "\n".join(self.blocks(child)) + "\n")
            elif name == "rPr" and value_at(child, "vertAlign") == "superscript" and element.findtext("{*}t"):
                parts.append("^" if element.findtext("{*}t")[0].isdigit() else "")
            elif name not in SKIPPED:
                parts.append(self.text(child))
        return "".join(parts)

    def prefix(self, properties: Element | None) -> str:
        if properties is None:
            return ""
        style = self.styles.get(value_at(properties, "pStyle"))
        heading = HEADING_STYLE.fullmatch(value_at(style, "name"))
        listed, depth = (
            value_at(properties, f"numPr/{name}") or value_at(style, f"pPr/numPr/{name}") for name in ("numId", "ilvl")
        )
        label = self.lists[listed].label(int(depth or 0)) if listed in self.lists else ""
        return ("#" * int(heading[1] or 1) + " " if heading else "") + label

    def rows(self, element: Element) -> Iterator[Row]:
        above: list[str] = []
        for row in _children(element, "tr"):
            cells = [""] * int(value_at(row, "trPr/gridBefore") or 0)
            for cell in _children(row, "tc"):
                merge = cell.find("{*}tcPr/{*}vMerge")
                continues = merge is not None and attribute(merge, "val") != "restart" and len(cells) < len(above)
                cells.append(above[len(cells)] if continues else " ".join(self.blocks(cell)))
                cells += [""] * (int(value_at(cell, "tcPr/gridSpan") or 1) - 1)
            yield (above := cells)


def _children(element: Element, name: str) -> Iterator[Element]:
    """Also those inside content controls."""
    for child in element:
        if name_of(child) == name:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _children(child, name)
