"""Draws docs/speed.svg from the first table of docs/performance.md."""

import math
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
# These are in pixels: the height of a row, where 1x stands, and how much a bar grows as its ratio doubles.
ROW = 18
LEVEL = 200
PER_DOUBLING = 110


def main() -> None:
    table = (DOCS / "performance.md").read_text().split("\n\n|")[1].split("\n\n")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:-1]]
    bars = [(row[column], row[column + 1]) for column in range(0, len(rows[0]), 2) for row in rows if row[column]]
    height = ROW * (len(bars) + 2)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for ratio in (1, 2, 4, 8):
        x = LEVEL + PER_DOUBLING * math.log2(ratio)
        parts.append(f'<path d="M{x} {ROW}V{height}" stroke="#ccc"/><text x="{x - 6}" y="13">{ratio}x</text>')
    for row, (name, text) in enumerate(bars, 1):
        length = round(PER_DOUBLING * math.log2(float(text)))
        y = ROW * row + 14
        parts.append(f'<path d="M{LEVEL} {y}h{length}" stroke="#367" stroke-width="12"/>')
        parts.append(f'<text x="8" y="{y + 4}">{name}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="620" height="{height}" style="font: 12px sans-serif">'
    (DOCS / "speed.svg").write_text("\n".join([head, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
