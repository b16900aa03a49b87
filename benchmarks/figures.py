import sys


class Figures:
    """Prints each figure beside its target, as rows of a Markdown table."""

    def __init__(self) -> None:
        self.missed = False
        print("| Figure | Measured | Target | From |\n|---|---|---|---|", flush=True)

    def at_least(self, name: str, value: float, target: float, unit: str = "x", detail: str = "") -> None:
        self._row(name, value, f"at least {target:g}{unit}", value >= target, unit, detail)

    def at_most(self, name: str, value: float, target: float, unit: str = "x", detail: str = "") -> None:
        self._row(name, value, f"at most {target:g}{unit}", value <= target, unit, detail)

    def note(self, name: str, value: float, unit: str, detail: str = "") -> None:
        self._row(name, value, "", True, unit, detail)

    def _row(self, name: str, value: float, target: str, met: bool, unit: str, detail: str) -> None:
        self.missed |= not met
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        print(f"| {name} | {shown}{unit}{'' if met else ' MISSED'} | {target} | {detail} |", flush=True)

    def exit(self) -> None:
        sys.exit(int(self.missed))
