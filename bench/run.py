"""Times markovia beside its peers, writes the figures into docs/performance.md, and fails if one misses its target."""

import argparse
import logging
import sys
import tempfile
import warnings
from pathlib import Path

import families
import grid
import labelling
import report
import scenarios
import streams
import systems
from measure import ROOT, Figure, describe_run, use_cores
from peers import PEERS, pomegranate
from tables import figure_table, fill_in, table
from threadpoolctl import threadpool_limits
from workloads import LEFT_TO_RIGHT, STANDARD, draw, odd_shapes


def scenario_figures(folder: Path, seed: int) -> list[Figure]:
    figures = scenarios.share_of_peak(seed) + scenarios.two_threads(seed) + scenarios.small_calls(seed)
    figures += scenarios.decode_command(folder, seed)
    if not scenarios.SERIES.is_dir():
        print("The fits of real series are skipped: MARKOVIA_DATA names no folder with series/ in it.")
        return figures
    return figures + scenarios.whole_fit(folder) + scenarios.time_to_optima()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draws the odd shapes, the models and the data")
    parser.add_argument("--pomegranate", action="store_true", help="time it too, if you have installed it")
    options = parser.parse_args()
    extra = {"pomegranate": pomegranate} if options.pomegranate else {}
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", RuntimeWarning)  # of the peers that underflow
    warnings.filterwarnings("ignore", "the fit stopped at the limit")
    use_cores(1)

    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        figures = scenario_figures(Path(folder), options.seed)
        family_costs, chain_costs = families.time_families(options.seed)
        figures += families.dearest_family(family_costs) + families.switching_regressions()
        general, left_to_right = (
            [
                cell
                for shape in shapes
                for cell in grid.time_cells(draw(shape, options.seed), PEERS | extra, Path(folder))
            ]
            for shapes in (STANDARD + odd_shapes(options.seed), LEFT_TO_RIGHT)
        )
        kalman_cells, kalman = systems.single_series(Path(folder), options.seed)
        kalman += systems.many_series(options.seed) + systems.volatility(options.seed) + systems.fits(options.seed)
        tagging, accuracies = labelling.taggers(Path(folder))
        folding = labelling.structures(Path(folder))
        # Last, since gigabytes of arrays change what later allocations cost.
        large = streams.stream_steps(Path(folder), options.seed) + streams.pipes(Path(folder), options.seed)
        large += streams.long_sequences(options.seed)
        on_dask = streams.dask_table(options.seed)
    figures = grid.general_figures(general) + grid.left_to_right_figures(left_to_right) + figures
    parts = {
        "run": describe_run(
            ["hmmlearn", "dynamax", "jax", "statsmodels", "simdkalman", "particles", "python-crfsuite", *extra],
            f" with seed {options.seed}",
        ),
        "figures": figure_table(figures),
        "streams": figure_table(large),
        "systems": figure_table(kalman),
        "kalman": table(["one sequence", *systems.VERBS], "|---|--:|--:|--:|", kalman_cells),
        "tagging": figure_table(tagging),
        "accuracy": table(["text", "markovia", "CRFsuite"], "|---|--:|--:|", accuracies),
        "structure": table(["structure", "figure"], "|---|--:|", folding),
        "dask": table(["partitions x rows", "on 2 workers", "in one thread"], "|---|--:|--:|", on_dask),
        "cells": report.cell_table(general + left_to_right),
        "families": report.cost_table(family_costs + chain_costs),
    }
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "performance.md", parts)
    report.draw_chart(general, ROOT / "docs" / "performance.png")
    return not all(figure.holds for figure in figures + kalman + tagging + large)


if __name__ == "__main__":
    sys.exit(main())
