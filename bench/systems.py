"""Kalman and particle filters, beside statsmodels, simdkalman and particles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import particles
import simdkalman
import statsmodels.api as sm
from markovia import Belief, StateSpace
from measure import BUILD, Figure, Timed, duration, json_of, output_of, speedup, timed_in_turn
from particles import state_space_models
from statsmodels.tsa.statespace import kalman_filter, kalman_smoother

Numbers = dict[str, np.ndarray]

VERBS = {"likelihood": "score", "filter": "filter", "smoother": "smooth"}


def random_numbers(rng: np.random.Generator, n: int, m: int) -> Numbers:
    def spread(size: int) -> np.ndarray:
        root = rng.normal(size=(size, 2 * size))
        return np.asarray(root @ root.T / size)

    move = rng.normal(size=(n, n))
    return {
        "start_mean": np.zeros(n),
        "start_covariance": spread(n),
        "transition_matrix": 0.95 * move / abs(np.linalg.eigvals(move)).max(),
        "transition_covariance": spread(n),
        "observation_matrix": rng.normal(size=(m, n)),
        "observation_covariance": spread(m),
    }


def statsmodels_calls(numbers: Numbers, values: np.ndarray) -> list[Callable[[], Any]]:
    """On its lowest layer, bound beforehand, and asked for no more than we give."""
    n = len(numbers["start_mean"])
    peer = kalman_smoother.KalmanSmoother(values.shape[1], n)
    peer.bind(values)
    peer["selection"] = np.eye(n)
    for theirs, ours in [
        ("transition", "transition_matrix"),
        ("state_cov", "transition_covariance"),
        ("design", "observation_matrix"),
        ("obs_cov", "observation_covariance"),
    ]:
        peer[theirs] = np.moveaxis(numbers[ours], 0, -1).copy() if numbers[ours].ndim == 3 else numbers[ours]
    peer.initialize_known(numbers["start_mean"], numbers["start_covariance"])
    lean = (
        kalman_filter.MEMORY_NO_FORECAST
        | kalman_filter.MEMORY_NO_GAIN
        | kalman_filter.MEMORY_NO_SMOOTHING
        | kalman_filter.MEMORY_NO_STD_FORECAST
    )
    wanted = kalman_smoother.SMOOTHER_STATE | kalman_smoother.SMOOTHER_STATE_COV
    return [
        peer.loglike,
        lambda: peer.filter(conserve_memory=lean).filtered_state.T,
        lambda: peer.smooth(smoother_output=wanted).smoothed_state.T,
    ]


def agreeing(ours: Callable[[], Any], theirs: Callable[[], Any]) -> list[Timed]:
    own, other = timed_in_turn([ours, theirs], rounds=3, budget=0.1)
    found = own.answer.mean if isinstance(own.answer, Belief) else own.answer
    np.testing.assert_allclose(found, other.answer, rtol=1e-6, atol=1e-6)
    return [own, other]


class Series:
    """One sequence, which may have gaps in its values or in its times."""

    def __init__(self, seed: int, n: int, m: int, length: int, missing: float = 0, is_uneven: bool = False) -> None:
        rng = np.random.default_rng(seed)
        self.name = (
            f"{n} states, {m} columns, {length:,} steps"
            + f", {missing:.0%} missing" * (missing > 0)
            + ", uneven times" * is_uneven
        )
        self.numbers = own = random_numbers(rng, n, m)
        times = None
        if is_uneven:
            gaps = rng.uniform(0.5, 2, (length, 1, 1))
            times, drift, driven = (
                np.concatenate([[0], np.cumsum(gaps[:-1])]),
                np.eye(n, k=m),
                np.diag(np.arange(n) >= m) * 1.0,
            )
            self.numbers = own | {
                "observation_matrix": np.eye(m, n),
                "transition_matrix": np.eye(n) + gaps * drift,
                "transition_covariance": gaps * driven
                + gaps**2 / 2 * (drift + drift.T)
                + gaps**3 / 3 * drift @ drift.T,
            }
            own = {key: value for key, value in self.numbers.items() if not key.startswith("transition")}
            own |= {"drift_matrix": drift, "diffusion_covariance": driven}
        arguments: dict[str, Any] = {**own, "time": "t" if is_uneven else None}
        self.model = StateSpace(**arguments, n_jobs=1)
        self.values = self.model.sample(None if is_uneven else length, seed, times=times).observations.copy()
        self.values[rng.random(self.values.shape) < missing] = np.nan
        self.rows = self.values if times is None else np.column_stack([self.values, times])

    def write(self, folder: Path) -> tuple[Path, Path]:
        self.model.save(folder / "system.json")
        np.savetxt(folder / "system.csv", self.rows, "%.17g", ",", header=",".join(self.model.columns_), comments="")
        return folder / "system.json", folder / "system.csv"

    def time(self, folder: Path) -> tuple[list[str], list[Figure]]:
        """Nanoseconds per step from C, from Python and from the command, and the figure against statsmodels."""
        files, length = self.write(folder), len(self.rows)
        in_c, cells, figures = json_of(BUILD / "bench" / "time_calls", *files, 1), [self.name], []
        for (job, verb), theirs in zip(VERBS.items(), statsmodels_calls(self.numbers, self.values), strict=True):
            own, other = agreeing(partial(getattr(self.model, verb), self.rows), theirs)
            [command] = timed_in_turn([partial(output_of, BUILD / "markovia", verb, *files, "-o", "/dev/null")], 1)
            steps = " / ".join(
                f"{each:,.0f}" for each in (in_c[verb], own.seconds / length * 1e9, command.seconds / length * 1e9)
            )
            cells.append(f"{steps}, **{other.seconds / own.seconds:.1f}x**")
            figures.append(
                speedup(
                    f"Kalman {job} at {self.name}, against statsmodels",
                    own.seconds / length,
                    other.seconds / length,
                    10,
                )
            )
        return cells, figures


def single_series(folder: Path, seed: int) -> tuple[list[list[str]], list[Figure]]:
    shapes = [
        Series(seed, 4, 2, 100_000),
        Series(seed, 4, 2, 1_000_000),
        Series(seed, 4, 2, 200),
        Series(seed, 4, 2, 100_000, missing=0.1),
        Series(seed, 4, 2, 100_000, is_uneven=True),
        Series(seed, 1, 1, 100_000),
        Series(seed, 7, 3, 20_000, missing=0.02),
        Series(seed, 30, 5, 5_000),
        Series(seed, 30, 5, 5_000, missing=0.1),
    ]
    timings = [shape.time(folder) for shape in shapes]
    return [cells for cells, _ in timings], timings[0][1]


def many_series(seed: int) -> list[Figure]:
    rng, figures = np.random.default_rng(seed), []
    numbers = random_numbers(rng, 4, 2)
    arguments: dict[str, Any] = numbers
    model = StateSpace(**arguments, n_jobs=1)
    peer = simdkalman.KalmanFilter(
        *(
            numbers[key]
            for key in ("transition_matrix", "transition_covariance", "observation_matrix", "observation_covariance")
        )
    )
    for missing in (0, 0.1):
        values = rng.normal(size=(2000, 50, 2))
        values[rng.random(values.shape[:2]) < missing] = np.nan
        compute = partial(
            peer.compute, values, 0, numbers["start_mean"], numbers["start_covariance"], observations=False
        )
        calls = {
            "filter": (model.filter, lambda run=compute: run(filtered=True, smoothed=False).filtered.states.mean),
            "smoother": (model.smooth, lambda run=compute: run().smoothed.states.mean),
        }
        for job, (ours, theirs) in calls.items():
            own, other = agreeing(partial(ours, values), theirs)
            name = f"Kalman {job} of 2,000 series of 50 steps{', 10% missing' * (missing > 0)}, against simdkalman"
            figures.append(speedup(name, own.seconds / 100_000, other.seconds / 100_000, 10))
    return figures


def by_particles(returns: np.ndarray, count: int) -> float:
    model = state_space_models.StochVol(mu=-1, rho=0.97, sigma=0.18)
    run = particles.SMC(fk=state_space_models.Bootstrap(ssm=model, data=returns), N=count, collect="off")
    run.run()
    return float(run.logLt)


def volatility(seed: int) -> list[Figure]:
    numbers: dict[str, Any] = {"transition_matrix": 0.97, "transition_offset": -0.03, "transition_covariance": 0.18**2}
    numbers |= {"start_covariance": "stationary", "observation_matrix": 1, "observation_covariance": 1}
    figures = []
    for count, length in ((1000, 1000), (100_000, 100)):
        model = StateSpace("stochastic-volatility", **numbers, particles=count, n_jobs=1)
        returns = model.sample(length, seed).observations[:, 0]
        own, other = timed_in_turn([partial(model.score, returns), partial(by_particles, returns, count)], rounds=3)
        np.testing.assert_allclose(own.answer, other.answer, atol=3 * np.sqrt(length / count))
        each = f"{duration(own.seconds / count / length)} against {duration(other.seconds / count / length)} a particle"
        figures.append(
            Figure(
                f"Stochastic volatility with {count:,} particles, against `particles`",
                each,
                other.seconds / own.seconds,
                5,
            )
        )
    return figures


def fits(seed: int) -> list[Figure]:
    figures = []
    for length in (200, 20_000):
        noise = np.random.default_rng(seed).normal(size=(3, length)) * [[1], [0.3], [0.02]]
        values = noise[0] + np.cumsum(noise[1] + np.cumsum(noise[2]))
        peer = sm.tsa.UnobservedComponents(values, "lltrend", use_exact_diffuse=True)
        own, other = timed_in_turn(
            [
                partial(StateSpace("local-trend", n_jobs=1).fit, values),
                partial(peer.fit, disp=False, cov_type="none", return_params=True),
            ],
            rounds=2,
        )
        assert own.answer.report_.log_likelihood > peer.loglike(other.answer) - 1e-5
        figures.append(
            speedup(f"Fitting a local trend to {length:,} steps, against statsmodels", own.seconds, other.seconds, 10)
        )
    return figures
