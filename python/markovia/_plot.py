"""Pictures, through matplotlib."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine import Floats
from .results import Belief

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#777777"]
MOST_BANDS = 2000


def _plain(text: str) -> str:
    """Keeps matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")


def _pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plot needs matplotlib: pip install "markovia[plot]"') from error

    return pyplot


def plot_states(
    times: NDArray[Any],
    values: Floats,
    label: str,
    symbols: Sequence[str],
    path: NDArray[Any],
    posterior: Floats,
    states: Sequence[str],
) -> Any:
    pyplot = _pyplot()
    colours = [COLOURS[k % len(COLOURS)] for k in range(len(states))]
    figure, (series, bands) = pyplot.subplots(
        2, sharex=True, figsize=(10, 5), height_ratios=(3, 1), layout="constrained"
    )
    is_crowded = len(values) > MOST_BANDS
    if not is_crowded:
        series.plot(times, values, color="0.75", linewidth=0.6)
    marks = [
        series.plot(
            times[path == k],
            values[path == k],
            "o",
            color=colour,
            markersize=1 if is_crowded else 4,
            rasterized=is_crowded,
        )[0]
        for k, colour in enumerate(colours)
    ]
    series.set_ylabel(_plain(label))
    if symbols:
        series.set_yticks(range(len(symbols)), list(map(_plain, symbols)))
    figure.legend(
        marks, list(map(_plain, states)), loc="outside right upper", markerscale=6 if is_crowded else 1.5, frameon=False
    )

    # A long series is averaged in blocks, so that the picture stays small.
    firsts = np.arange(0, len(values), -(-len(values) // MOST_BANDS))
    sums = np.add.reduceat(np.nan_to_num(posterior), firsts)
    shares = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-9)
    bands.stackplot(times[firsts], shares.T, colors=colours, step="mid", linewidth=0)
    bands.set(ylabel="probability", ylim=(0, 1))
    return figure


def plot_beliefs(
    times: NDArray[Any], belief: Belief, states: Sequence[str], readings: Mapping[int, tuple[str, Floats]], level: float
) -> Any:
    figure, panels = _pyplot().subplots(
        len(states), sharex=True, figsize=(10, 1 + 2 * len(states)), layout="constrained", squeeze=False
    )
    reach, is_crowded = NormalDist().inv_cdf((1 + level) / 2) * belief.sd, len(times) > MOST_BANDS
    for k, (panel, mean, margin) in enumerate(zip(panels[:, 0], belief.mean.T, reach.T, strict=True)):
        if k in readings:
            panel.plot(
                times, readings[k][1], ".", color="0.6", markersize=1 if is_crowded else 4, rasterized=is_crowded
            )
        panel.fill_between(
            times, mean - margin, mean + margin, color=COLOURS[0], alpha=0.25, linewidth=0, rasterized=is_crowded
        )
        panel.plot(times, mean, color=COLOURS[0])
        panel.set(ylabel=_plain(states[k]), title=f"with {_plain(readings[k][0])}" if k in readings else None)
    return figure
