"""What DOCX and XLSX share: a ZIP archive of XML parts that name each other."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from lxml import etree
from lxml.etree import Element

from organisms.documents.readers.capped import Progress
from organisms.documents.readers.faults import Unreadable
from organisms.uploads import MEGABYTE

MAX_UNPACKED = 1024 * MEGABYTE


def name_of(element: Element) -> str:
    """Without its namespace, which differs between the strict and the usual kind of file."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str:
    found = () if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), "")


def value_at(element: Element | None, path: str) -> str:
    return "" if element is None else attribute(element.find("{*}" + path.replace("/", "/{*}")), "val")


class Package:
    def __init__(self, data: bytes, progress: Progress) -> None:
        try:
            self.archive = ZipFile(BytesIO(data))
        except BadZipFile:
            raise Unreadable("It is damaged, perhaps by a download that stopped early.") from None
        self.parts = {part.filename.replace("\\", "/").lower(): part for part in self.archive.infolist()}
        self.size = sum(part.file_size for name, part in self.parts.items() if name.endswith((".xml", ".rels")))
        if self.size > MAX_UNPACKED:
            raise Unreadable(f"It unpacks to more than {MAX_UNPACKED // MEGABYTE:,} MB. Split it.", code="too_large")
        self.progress, self.done = progress, 0
        self.main = next(iter(self.related("", "officeDocument").values()), "")

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` names, by their ids."""
        folder, name = posixpath.split(part)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in self.parts:
            return {}
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/").lower()
            for link in self.tree(listing)
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def trees(self, kind: str) -> list[Element]:
        return [self.tree(part) for part in self.related(self.main, kind).values() if part in self.parts]

    def tree(self, part: str) -> Element:
        return etree.fromstring(self.archive.read(self.parts[part]), etree.XMLParser(resolve_entities=False))

    def stream(self, part: str, *names: str, within: str = "") -> Iterator[Element]:
        """The elements of these names, each forgotten once it is read. With `within`, only that one's children."""
        tags = [f"{{*}}{name}" for name in names]
        with self.archive.open(self.parts[part]) as source:
            for count, (_, element) in enumerate(etree.iterparse(source, tag=tags, resolve_entities=False)):
                parent = element.getparent()
                if within and name_of(parent) != within:
                    continue
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]
                if not count % 500:
                    self.progress((self.done + source.tell()) / self.size)
        self.done += self.parts[part].file_size
