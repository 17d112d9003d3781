"""Plots of a run's history."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#2a6fb0", "#d9772b", "#3a9458", "#a8478f", "#6b6b6b", "#b89b1f")
_HALF_WIDTH = "_half_width"
_RIVALS = {
    "elo": "over the start",
    "elo_over_shipped": "over the shipped model",
    "elo_over_opponent": "over the outside engine",
}


def plain_axes(axes: Axes, title: str, x_label: str) -> None:
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_xlabel(x_label, fontsize=8)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def rendered(figure: Figure, image_format: str = "png") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=image_format, dpi=110)
    return buffer.getvalue()


def curves_figure(history: Sequence[dict[str, float]]) -> Figure:
    """One panel for each figure that the run logged."""
    names = [
        name
        for name in {key: 0 for row in history for key in row}
        if name not in ("step", "seconds", "core_hours") and not name.endswith(_HALF_WIDTH)
    ]
    rows = max(1, -(-len(names) // 3))
    figure = Figure((10.5, 2.5 * rows))
    # A fitted layout would take longer than the drawing.
    figure.subplots_adjust(0.06, 0.2 / rows, 0.99, 1 - 0.12 / rows, wspace=0.25, hspace=0.5)
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, 3, index + 1)
        steps, values = zip(
            *((row["step"], row[name]) for row in history if name in row), strict=True
        )
        axes.plot(
            steps, values, color=COLOURS[0], marker="o" if len(steps) < 20 else "", markersize=3
        )
        half_widths = [row.get(name + _HALF_WIDTH, 0) for row in history if name in row]
        if any(half_widths):
            axes.errorbar(steps, values, half_widths, fmt="none", color=COLOURS[0], capsize=2)
        plain_axes(axes, name.replace("_", " "), "step")
    return figure


def elo_figure(history: Sequence[dict[str, float]]) -> Figure:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.add_subplot()
    for (name, label), colour in zip(_RIVALS.items(), COLOURS, strict=False):
        if rows := [row for row in history if name in row]:
            # Version 1 logged only the time on the clock.
            hours = [row.get("core_hours", row["seconds"] / 3600) for row in rows]
            elos, half_widths = ([row[key] for row in rows] for key in (name, name + _HALF_WIDTH))
            axes.errorbar(hours, elos, half_widths, fmt="o-", color=colour, ms=3, label=label)
    axes.axhline(0, color="#999999", linewidth=0.8)
    axes.set_xlim(left=0)
    axes.legend(fontsize=8, frameon=False)
    plain_axes(axes, "Elo at best play, with 95% intervals", "core-hours")
    return figure
