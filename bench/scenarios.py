"""Figures that are not cells of the grid: whole fits, the command, small calls, threads and FLOP/s."""

import time
from functools import partial
from pathlib import Path

import hmmlearn.hmm
import markovia
import numpy as np
import pandas as pd
from measure import BUILD, CORES, DATA, Figure, json_of, output_of, speedup, timed, timed_in_turn, use_cores
from peers import JOBS, estimator, ours
from workloads import Shape, draw

SERIES = DATA / "series"

# The best known log-likelihood for each number of states.
OPTIMA = {
    ("earthquakes.csv", "count"): {2: -341.8787, 3: -328.5275, 4: -326.2850},
    ("geyser.csv", "waiting"): {2: -1092.3995, 3: -1050.3262, 4: -1037.7630},
    ("nile.csv", "volume"): {2: -629.8045},
    ("hamilton_gnp.csv", "gnp_growth"): {2: -190.3116},
    ("sp500_yahoo.csv", "Adj Close"): {2: -8601.9056, 3: -8322.2007},
}


def percent_returns(prices: "pd.Series[float]") -> np.ndarray:
    """In percent, because hmmlearn's default prior swamps variances of 1e-4."""
    return np.array(100 * np.diff(np.log(prices.to_numpy()))[:, None])


def seconds_to_reach(best: float, kind: type, values: np.ndarray, **options: object) -> float:
    """Fits from one seed after another. A fit far above the optimum has collapsed a state, so it misses too."""
    began = time.perf_counter()
    for seed in range(1000):
        if best - 0.02 <= kind(random_state=seed, **options).fit(values).score(values) <= best + 1:
            return time.perf_counter() - began
    raise SystemExit(f"{kind.__module__} never reaches {best}")


def time_to_optima() -> list[Figure]:
    own = theirs = 0.0
    for (file, column), optima in OPTIMA.items():
        table = pd.read_csv(SERIES / file)
        values = percent_returns(table[column][table["Date"] >= "2000"]) if "Date" in table else table[[column]].values
        kind = "PoissonHMM" if column == "count" else "GaussianHMM"
        for n_states, best in optima.items():
            reach = partial(seconds_to_reach, best, values=values, n_components=n_states)
            own += reach(getattr(markovia.hmm, kind), n_jobs=1)
            theirs += reach(getattr(hmmlearn.hmm, kind), n_iter=10_000, tol=1e-4, implementation="scaling")
    return [speedup("Reaching 11 best known optima, against hmmlearn's restarts", own, theirs, 10)]


def whole_fit(folder: Path) -> list[Figure]:
    prices = SERIES / "sp500_yahoo.csv"
    command = [BUILD / "markovia", "fit", prices, "--column", "Adj Close", "--transform", "log-return", "--states", 3]
    own = timed(lambda: output_of(*command, "--threads", 1, "-o", folder / "fit.json"))
    returns = percent_returns(pd.read_csv(prices)["Adj Close"])
    fits = [partial(hmmlearn.hmm.GaussianHMM(3, n_iter=10_000, random_state=seed).fit, returns) for seed in range(3)]
    theirs = min(timed(fit).seconds for fit in fits)
    return [speedup("The `fit` command on S&P 500 returns, against one run of hmmlearn", own.seconds, theirs, 1)]


def decode_command(folder: Path, seed: int) -> list[Figure]:
    work = draw(Shape("diag", 3, 1, 1, 1_000_000), seed)
    model, data = work.write(folder, digits=6)
    peer, names = estimator(hmmlearn.hmm, work), np.array(work.model().states_)

    def script() -> None:
        table = pd.read_csv(data)
        table["state"] = names[peer.predict(table[["x1"]].to_numpy())]
        table.to_csv(folder / "theirs.csv", index=False)

    own = timed(lambda: output_of(BUILD / "markovia", "decode", model, data, "--threads", 1, "-o", folder / "ours.csv"))
    theirs = timed(script)
    if not pd.read_csv(folder / "ours.csv").equals(pd.read_csv(folder / "theirs.csv")):
        raise SystemExit("the decoded tables differ")
    return [speedup("The `decode` command on a million rows, against pandas and hmmlearn", own[0], theirs[0], 4)]


def small_calls(seed: int) -> list[Figure]:
    work = draw(Shape("diag", 3, 1, 1, 100), seed)
    peers = [estimator(hmmlearn.hmm, work, implementation=mode) for mode in ("log", "scaling")]
    theirs = min(timed(partial(peer.score, work.values)).seconds for peer in peers)
    models = {"hmm.GaussianHMM": estimator(markovia.hmm, work), "HMM": work.model()}
    return [
        speedup(
            f"`{name}.score` on 100 steps, against hmmlearn", timed(partial(model.score, work.values))[0], theirs, 10
        )
        for name, model in models.items()
    ]


def two_threads(seed: int) -> list[Figure]:
    if len(CORES) < 2:
        return []
    use_cores(2)
    figures = []
    for name, n_sequences in (("one long sequence", 1), ("many sequences", 10_000)):
        work = draw(Shape("diag", 8, 2, n_sequences, 2_000_000 // n_sequences), seed)
        ratios = {}
        for job in JOBS:
            one, two = timed_in_turn([ours(work, threads)[job] for threads in (1, 2)])
            if not np.array_equal(*(getattr(run.answer, "means_", run.answer) for run in (one, two))):
                raise SystemExit(f"two threads change the bits of {job}")
            ratios[job] = one.seconds / two.seconds
        job = min(ratios, key=ratios.__getitem__)
        figures.append(Figure(f"Two threads against one, {name}", f"worst job: {job}", ratios[job], 1.7))
    use_cores(1)
    return figures


def share_of_peak(seed: int) -> list[Figure]:
    """Counts only the 2 K^2 operations of each step's product."""
    peak, figures = json_of(BUILD / "bench" / "peak"), []
    for n_states in (64, 128, 256, 512):
        work = draw(Shape("categorical", n_states, 1, 32, 500), seed)
        flops = 2 * n_states**2 * len(work.values) / timed(ours(work)["likelihood"]).seconds
        detail = f"{flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s"
        figures.append(Figure(f"Share of the core's peak, likelihood at {n_states} states", detail, flops / peak, 0.5))
    return figures
