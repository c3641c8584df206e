"""Lays out a table as plain text or as Markdown."""

import math
from dataclasses import dataclass, field


def figure(value: float) -> str:
    """At least three significant digits, and no exponent."""
    if value == 0 or math.isinf(value):
        return f"{value:.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


@dataclass
class Table:
    title: str
    columns: list[str]  # one that starts with ">" is aligned to the right
    rows: list[list[str]] = field(default_factory=list)

    def render(self, markdown: bool) -> str:
        """Leaves out each column that has nothing in it."""
        kept = [i for i in range(len(self.columns)) if any(row[i] for row in self.rows)]
        right = [self.columns[i].startswith(">") for i in kept]
        lines = [[self.columns[i].lstrip(">") for i in kept]]
        lines += [[row[i] for i in kept] for row in self.rows]
        if markdown:
            lines.insert(1, ["--:" if aligned else "---" for aligned in right])
            rows = (" | ".join(cell.replace("|", "\\|") for cell in line) for line in lines)
            heading = f"### {self.title}\n\n" if self.title else ""
            return heading + "".join(f"| {row} |\n" for row in rows)
        widths = [max(map(len, cells)) for cells in zip(*lines)]
        text = self.title + "\n"
        for line in lines:
            cells = (c.rjust(w) if r else c.ljust(w) for c, w, r in zip(line, widths, right))
            text += ("  " + "  ".join(cells)).rstrip() + "\n"
        return text
