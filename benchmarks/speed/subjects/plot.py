"""Draws the chart of accuracy against latency."""

import io

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

# Ours share a hue. The colours suit colour-blind readers, and the shapes differ too.
_STYLES = (
    {"color": "#0072b2", "marker": "o"},
    {"color": "#0072b2", "marker": "o", "markerfacecolor": "white"},
    {"color": "#d55e00", "marker": "s"},
    {"color": "#555555", "marker": "^"},
)
_COLUMNS = 3
# With a fixed salt and no date, the same figures give the same file.
_SETTINGS = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "stg"}


class Subject:
    def draw(self, panels: dict[str, dict[str, tuple[float, float | None, float]]]) -> str:
        """Returns an SVG. A panel has each side's p50 and p99 in ms, and its accuracy."""
        with rc_context(_SETTINGS):
            figure = Figure(figsize=(8.5, 5.2), layout="constrained")
            grid = figure.subplots(len(panels) // _COLUMNS, _COLUMNS, sharex=True, sharey=True)
            for axes, (title, sides) in zip(grid.flat, panels.items(), strict=True):
                for style, (name, (p50, p99, found)) in zip(_STYLES, sides.items(), strict=True):
                    axes.plot([p50, p99 or p50], [found] * 2, color=style["color"], linewidth=0.8)
                    axes.plot(p50, found, linestyle="", label=name, zorder=3, **style)
                axes.set(title=title, xscale="log", ylim=(40, 103))
                axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
                axes.xaxis.set_minor_formatter(NullFormatter())
                axes.grid(color="#e8e8e8")
                axes.spines[["top", "right"]].set_visible(False)
            legend = grid.flat[0].get_legend_handles_labels()
            figure.legend(*legend, loc="outside upper center", ncols=len(_STYLES), frameon=False)
            figure.supxlabel("Milliseconds a question: the p50, with a line to the p99", size=10)
            figure.supylabel("Evidence recall, %", size=10)
            svg = io.StringIO()
            figure.savefig(svg, format="svg", metadata={"Date": None})
        return svg.getvalue()
