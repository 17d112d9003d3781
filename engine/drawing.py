"""A position as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from kosumi.data.coordinates import COLUMNS, star_points

WOOD = "#e3bd76"
INK = "#3b2f1c"
STONE_COLOURS = {1: "#1c1c1e", -1: "#fafaf7"}


def as_text(stones: NDArray[np.int8], last: int | None = None) -> str:
    """X is Black and O is White; the last move stands in parentheses. No line is empty."""
    size = len(stones)
    stars = star_points(size)
    lines = [letters := "   " + " ".join(COLUMNS[:size])]
    for row in range(size):
        cells = [" "] * (2 * size + 1)
        for column in range(size):
            empty = "+" if row * size + column in stars else "."
            cells[2 * column + 1] = (empty, "X", "O")[stones[row, column]]
            if row * size + column == last:
                cells[2 * column], cells[2 * column + 2] = "(", ")"
        lines.append(f"{size - row:2}{''.join(cells)}{size - row}")
    return "\n".join([*lines, letters])


def as_svg(stones: NDArray[np.int8], last: int | None = None) -> str:
    size = len(stones)
    end, side = size - 1, size + 1.4

    def circle(move: int, radius: float, style: str) -> str:
        return f'<circle cx="{move % size}" cy="{move // size}" r="{radius}" {style}/>'

    grid = "".join(f"M0 {line}H{end}M{line} 0V{end}" for line in range(size))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1.5 -.9 {side} {side}" '
        f'width="{min(440, 40 * side):.0f}" font-family="sans-serif" font-size=".45" '
        f'text-anchor="middle" fill="{INK}">',
        f'<rect x="-1.5" y="-.9" width="{side}" height="{side}" rx=".3" fill="{WOOD}"/>',
        f'<path d="{grid}" stroke="{INK}" stroke-width=".04" stroke-linecap="square"/>',
        *(circle(star, 0.11, "") for star in star_points(size)),
    ]
    for line in range(size):
        parts.append(f'<text x="{line}" y="{end + 1.1}">{COLUMNS[line]}</text>')
        parts.append(f'<text x="-.95" y="{line + 0.16}">{size - line}</text>')
    for move in np.flatnonzero(stones).tolist():
        fill = STONE_COLOURS[int(stones.flat[move])]
        parts.append(circle(move, 0.47, f'fill="{fill}" stroke="#222" stroke-width=".03"'))
        if move == last:
            ring = STONE_COLOURS[-int(stones.flat[move])]
            parts.append(circle(move, 0.24, f'fill="none" stroke="{ring}" stroke-width=".07"'))
    return "".join(parts) + "</svg>"
