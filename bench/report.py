"""The tables and the chart of docs/performance.md."""

from itertools import groupby
from pathlib import Path

import matplotlib.figure
from families import Cost
from grid import Cell
from peers import JOBS
from tables import rounded, table

PEER_MARKS = {"hmmlearn": "L", "hmmlearn, scaling": "S", "dynamax": "D", "pomegranate": "P"}


def cell_table(cells: list[Cell]) -> str:
    def text(cell: Cell) -> str:
        return f"{rounded(cell.c)} / {rounded(cell.python)}, **{rounded(cell.ratio)}x** {PEER_MARKS[cell.fastest_peer]}"

    rows = ([shape.name, *map(text, row)] for shape, row in groupby(cells, lambda cell: cell.shape))
    return table(["workload (sequences x steps)", *JOBS], "|---|--:|--:|--:|--:|", rows)


def cost_table(costs: list[Cost]) -> str:
    rows = ([each.name, *(f"{rounded(own)} ({ratio:.1f}x)" for own, ratio in each.by_job.values())] for each in costs)
    return table(["model", *costs[0].by_job], "|---|--:|--:|--:|", rows)


def draw_chart(cells: list[Cell], path: Path) -> None:
    figure = matplotlib.figure.Figure(figsize=(9, 1.4 + 0.08 * len(cells)), layout="constrained")
    axes = figure.subplots()
    for job, marker in zip(JOBS, "osD^", strict=True):
        own = [cell for cell in cells if cell.job == job]
        axes.plot([cell.ratio for cell in own], [cell.shape.name for cell in own], marker, label=job, alpha=0.8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times as fast as the fastest peer, from Python on one core")
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100, 200) if tick <= 1.5 * max(cell.ratio for cell in cells)]
    axes.set_xticks(ticks, map(str, ticks))
    axes.invert_yaxis()
    axes.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=len(JOBS), frameon=False)
    figure.savefig(path, dpi=100)
