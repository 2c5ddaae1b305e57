"""Times markovia beside hmmlearn on one thread, prints the tables of docs/performance.md and checks the targets."""

import csv
import json
import logging
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn import hmm
from peers import best_seconds, hmmlearn_score, time_hmmlearn
from threadpoolctl import threadpool_limits
from workloads import STANDARD, Shape, draw

BUILD = Path(__file__).resolve().parents[1] / "build"
CALLS = ["likelihood", "viterbi", "posteriors", "em"]
MANY_SEQUENCE_TARGET = 5


def run(*command: object) -> Any:
    return json.loads(subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout)


def compare(shape: Shape, seed: int, folder: Path) -> list[str]:
    """Prints a row of the table, and returns the targets that it misses."""
    work = draw(shape, seed)
    model, data = work.write(folder)
    score = run(BUILD / "markovia", "score", model, data, "--sequence", "sequence", "--json")["log_likelihood"]
    np.testing.assert_allclose(score, hmmlearn_score(work), rtol=1e-10)
    ours, theirs = run(BUILD / "bench" / "time_calls", model, data, 1), time_hmmlearn(work)
    ratios = {call: theirs[call] / ours[call] for call in CALLS}
    cells = [f"{ours[call]:,.{1 if ours[call] < 100 else 0}f} ({ratios[call]:.0f}x)" for call in CALLS]
    print("|", " | ".join([shape.name, *cells]), "|", flush=True)
    has_target = shape.n_sequences > 1 and shape.n_states <= 16
    return [f"{shape.name}: {call}" for call in CALLS if has_target and ratios[call] < MANY_SEQUENCE_TARGET]


def compare_whole_fit(folder: Path) -> list[str]:
    """A default fit of daily returns, as a whole command, against one converged run of hmmlearn."""
    prices = Path(os.environ.get("MARKOVIA_DATA", "")) / "series" / "sp500_yahoo.csv"
    if not prices.exists():
        print("The fit of S&P 500 returns is skipped: MARKOVIA_DATA has no series/sp500_yahoo.csv.")
        return []
    command = [BUILD / "markovia", "fit", prices, "--column", "Adj Close", "--transform", "log-return"]
    command += ["--states", 3, "--threads", 1, "-o", folder / "fit.json", "--json"]
    ours = best_seconds(lambda: run(*command), budget=1)
    print(f"markovia, whole command: {ours:.2f} s, log-likelihood {run(*command)['log_likelihood']:.2f}")

    # In percent, because hmmlearn's default prior swamps variances of 1e-4.
    with prices.open() as file:
        returns = 100 * np.diff(np.log([float(row["Adj Close"]) for row in csv.DictReader(file)]))[:, None]
    times = []
    for seed in range(5):
        model = hmm.GaussianHMM(3, n_iter=10_000, random_state=seed)
        times.append(best_seconds(partial(model.fit, returns), budget=0, fewest_runs=1))
        score = model.score(returns) + len(returns) * np.log(100)
        print(f"hmmlearn, seed {seed}: {times[-1]:.2f} s, log-likelihood {score:.2f}")
    return [] if ours < min(times) else ["the default fit of S&P 500 returns"]


def main() -> int:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(subprocess.run([BUILD / "markovia", "--version"], check=True, capture_output=True, text=True).stdout)
    print("| workload (sequences x steps) | likelihood | Viterbi | posteriors | EM step |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        missed = [miss for seed, shape in enumerate(STANDARD) for miss in compare(shape, seed, Path(folder))]
        print()
        missed += compare_whole_fit(Path(folder))
    print("\nMissed: " + "; ".join(missed) if missed else "\nEvery target that was run holds.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
