"""Word works out numbers such as 4.2 as it draws, and people refer to clauses by them."""

import re
from dataclasses import dataclass

from organisms.documents.readers.office import Element, attribute, value_at

ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


@dataclass(slots=True)
class NumberedList:
    """All three by depth."""

    levels: dict[int, Element]
    numbers: dict[int, int]
    """The latest numbers. Lists of one abstract definition share them, and so go on from each other."""
    restarts: dict[int, int]
    """The number that is set for the first item."""

    def label(self, depth: int) -> str:
        if (level := self.levels.get(depth)) is None:
            return ""
        if value_at(level, "numFmt") == "bullet":
            return "  " * depth + "- "
        following = self.numbers[depth] + 1 if depth in self.numbers else self._start(depth)
        self.numbers[depth] = self.restarts.pop(depth, following)
        for deeper in range(depth + 1, 9):
            if depth < int(value_at(self.levels.get(deeper), "lvlRestart") or deeper):
                self.numbers.pop(deeper, None)
        legal = level.find("{*}isLgl") is not None and value_at(level, "isLgl") not in ("0", "false")

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            shape = value_at(self.levels.get(at), "numFmt")
            in_digits = legal and not shape.startswith("decimal")
            return numeral(self.numbers.get(at, self._start(at)), "" if in_digits else shape)

        return (re.sub(r"%([1-9])", number, value_at(level, "lvlText")) + " ").lstrip()

    def _start(self, depth: int) -> int:
        return int(value_at(self.levels.get(depth), "start") or 1)


def lists_in(part: Element) -> dict[str, NumberedList]:
    shapes = {attribute(shape, "abstractNumId"): shape for shape in part.iterfind("{*}abstractNum")}
    of_style = {style: id for id, shape in shapes.items() if (style := value_at(shape, "styleLink"))}
    numbers: dict[str, dict[int, int]] = {}
    lists = {}
    for each in part.iterfind("{*}num"):
        id = value_at(each, "abstractNumId")
        id = of_style.get(value_at(shapes.get(id), "numStyleLink"), id)
        levels = [*shapes.get(id, each).iterfind("{*}lvl"), *each.iterfind("{*}lvlOverride/{*}lvl")]
        starts = {_depth(own): value_at(own, "startOverride") for own in each.iterfind("{*}lvlOverride")}
        lists[attribute(each, "numId")] = NumberedList(
            {_depth(level): level for level in levels},
            numbers.setdefault(id, {}),
            {depth: int(start) for depth, start in starts.items() if start},
        )
    return lists


def _depth(element: Element) -> int:
    return int(attribute(element, "ilvl") or 0)


def numeral(number: int, shape: str) -> str:
    text = f"{number:02}" if shape == "decimalZero" else str(number)
    if shape.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif shape.endswith("Roman"):
        text = ""
        for worth, letters in ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if shape.startswith("upper") else text
