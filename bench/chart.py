"""Draws how many times Fusecast's time each peer takes."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

_MARKS = {
    "NumPy": ("o", "#0072b2"),
    "numexpr": ("s", "#e69f00"),
    "Numba": ("^", "#009e73"),
    "JAX": ("D", "#cc79a7"),
    "Julia": ("v", "#555555"),
}


def draw(times: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.2 + 0.17 * len(times)), layout="constrained")
    axes = figure.subplots()
    for peer, (marker, colour) in _MARKS.items():
        names = [name for name, row in times.items() if peer in row]
        ratios = [times[name][peer] / times[name]["Fusecast"] for name in names]
        if names:
            axes.scatter(ratios, names, marker=marker, color=colour, label=peer, s=28, zorder=3)
    axes.axvline(1, color="#d55e00", label="Fusecast")
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_xlabel("Time per call, as a multiple of Fusecast's (right of the line is slower)")
    axes.set_ylim(len(times), -1)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fusecast"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
