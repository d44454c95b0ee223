"""A suite's findings, and how they become the tables and the chart in docs/."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from html import escape
from pathlib import Path


@dataclass
class Table:
    name: str
    title: str
    setting: str  # The hardware, and the peers' versions.
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    ratios: dict[str, float] = field(default_factory=dict)  # The rows that go in the chart.

    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.columns) - 1)]
        lines = ["| " + " | ".join(row) + " |" for row in [self.columns, rule, *self.rows]]
        return "\n".join([*lines, "", self.setting])

    def shaped_like(self, earlier: str) -> "Table":
        """Only the rows and columns that an earlier table in Markdown has, if this has them all."""
        lines = [line[2:-2].split(" | ") for line in earlier.splitlines() if line.startswith("| ")]
        if not lines:
            return self
        columns, labels = lines[0], {row[0] for row in lines[2:]}
        if not (set(columns) <= set(self.columns) and labels <= {row[0] for row in self.rows}):
            return self
        kept = [index for index, name in enumerate(self.columns) if name in columns]
        rows = [[row[index] for index in kept] for row in self.rows if row[0] in labels]
        return replace(self, columns=[self.columns[index] for index in kept], rows=rows)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.name}.json").write_text(json.dumps(asdict(self), indent=1))


def load_tables(folder: Path) -> list[Table]:
    """In reverse order of name, which puts throughput first."""
    files = sorted(folder.glob("*.json"), reverse=True)
    return [Table(**json.loads(file.read_text())) for file in files]


def fill_page(page: Path, tables: list[Table]) -> None:
    """Renews the figures between <!-- bench NAME --> and <!-- end -->. To show a whole table, empty
    that place."""
    text = page.read_text()
    for table in tables:
        match = re.search(rf"(?s)<!-- bench {table.name} -->\n(.*?)<!-- end -->", text)
        if match:
            renewed = table.shaped_like(match[1]).markdown()
            text = text[: match.start(1)] + renewed + "\n" + text[match.end(1) :]
    page.write_text(text)


def chart(tables: list[Table]) -> str:
    """A bar for each ratio, with a scale for each table and a line where blurd would only tie."""
    width, left, longest, step = 760, 330, 360, 22
    parts, y = [], 6
    for table in tables:
        if not table.ratios:
            continue
        y += step + 6
        parts.append(f'<text x="16" y="{y}" font-weight="600">{escape(table.title)}</text>')
        scale, top = longest / max(1, *table.ratios.values()), y + 8
        for label, ratio in table.ratios.items():
            y += step
            length = ratio * scale
            parts += [
                f'<text x="{left - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{left}" y="{y - 12}" width="{length:.1f}" height="15" fill="#3b6fd4"/>',
                f'<text x="{left + length + 6:.1f}" y="{y}">{ratio:.1f}x</text>',
            ]
        tie = f"M{left + scale:.1f} {top}V{y + 5}"
        parts.append(f'<path d="{tie}" stroke="#e08a1e" stroke-width="1.5"/>')
        y += 8
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y + 8}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#1c2230">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *parts,
        "</svg>\n",
    ])  # fmt: skip
