"""What each emission family and kind of chain costs, and switching regressions beside statsmodels."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markovia import HMM
from measure import ROOT, Figure, speedup, timed, timed_in_turn
from peers import Calls
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

Tree = dict[str, Any]

N_STATES, LENGTHS = 4, [1000] * 200
LEVELS = np.arange(1.0, N_STATES + 1)
STICKY: Tree = {"start": np.full(N_STATES, 1 / N_STATES), "transitions": 0.9 * np.eye(N_STATES) + 0.1 / N_STATES}

GAUSSIAN = {"means": 2 * LEVELS[:, None], "variances": LEVELS[:, None]}
FIELDS: dict[str, Tree] = {
    "gaussian": GAUSSIAN,
    "student-t": {"locations": 2 * LEVELS, "scales": LEVELS, "degrees": 2 + LEVELS},
    "gamma": {"means": LEVELS**2, "shapes": 1 + LEVELS},
    "log-normal": {"log_means": LEVELS, "log_sds": LEVELS / 4},
    "exponential": {"rates": LEVELS**2},
    "beta": {"alphas": 2 * LEVELS, "betas": 2 * LEVELS[::-1]},
    "von-mises": {"means": LEVELS - 2, "concentrations": 2 * LEVELS},
    "poisson": {"rates": 3 * LEVELS**2},
    "bernoulli": {"probabilities": LEVELS / 5},
    "binomial": {"probabilities": LEVELS / 5, "trials": 40},
    "negative-binomial": {"means": 3 * LEVELS**2, "sizes": 2 * LEVELS},
    "regression": {
        "intercepts": LEVELS[:, None],
        "coefficients": LEVELS[:, None, None] * [0.1, 0.05],
        "variances": LEVELS[:, None],
        "lags": 2,
    },
}
INFLATED = ("beta", "binomial", "exponential", "gamma", "log-normal", "negative-binomial", "poisson")
FIELDS |= {f"zero-inflated-{name}": FIELDS[name] | {"zeros": LEVELS / 10} for name in INFLATED}


GAUSSIANS = [{"family": "gaussian", **GAUSSIAN}]
LEAVING = {"transitions": (1 - np.eye(N_STATES)) / (N_STATES - 1)}
CHAINS: dict[str, Tree] = {
    "gaussian, with ends": {"end": LEVELS / 1e9},
    "gaussian, moves driven by a covariate": {
        "transition_covariates": {"covariates": ["x2"], "centres": [0], "slopes": 1 - np.eye(N_STATES)[..., None]}
    },
    "gaussian, stays of up to 64 steps": {
        **LEAVING,
        "durations": {"family": "poisson", "longest": 64, "mean_stays": 5 * LEVELS},
    },
}


class Cost(NamedTuple):
    """By job, the nanoseconds per step and how many times the plain Gaussian model's that is."""

    name: str
    by_job: dict[str, tuple[float, float]]


def calls_on(emissions: list[Tree], seed: int, **chain: Any) -> Calls:
    model, n_steps = HMM(emissions=emissions, n_jobs=1, **STICKY | chain), sum(LENGTHS)
    covariates = np.random.default_rng(seed).normal(size=n_steps)
    drawn = model.sample(seed=seed, covariates=covariates) if model.effects_ else model.sample(n_steps, seed)
    values = drawn.observations[:n_steps]
    jobs: Tree = {"likelihood": model.score, "Viterbi": model.decode, "gradient": model.gradient}
    return {job: partial(call, values, LENGTHS) for job, call in jobs.items()}


def time_beside(name: str, calls: Calls, plain: Calls) -> Cost:
    pairs = {job: timed_in_turn([call, plain[job]], rounds=3, budget=0.02) for job, call in calls.items()}
    return Cost(name, {job: (1e9 * own[0] / sum(LENGTHS), own[0] / base[0]) for job, (own, base) in pairs.items()})


def time_families(seed: int) -> tuple[list[Cost], list[Cost]]:
    plain = calls_on(GAUSSIANS, seed)
    return (
        [time_beside(name, calls_on([{"family": name, **own}], seed), plain) for name, own in FIELDS.items()],
        [time_beside(name, calls_on(GAUSSIANS, seed, **own), plain) for name, own in CHAINS.items()],
    )


def dearest_family(costs: list[Cost]) -> list[Figure]:
    ratio, name = max((each.by_job["likelihood"][1], each.name) for each in costs)
    return [Figure("The dearest family's likelihood, against the Gaussian's", name, 1 / ratio, 1 / 5)]


def switching_regressions() -> list[Figure]:
    """Both fit with their defaults and give standard errors. Ours searches from many starts, and theirs from one."""
    table = pd.read_csv(ROOT / "examples" / "us_gdp.csv")
    growth = 100 * np.diff(np.log(table["real_gdp"].to_numpy()))
    figures = []
    for lags in (0, 1, 4):
        inputs = np.column_stack([growth[lags - lag : -lag] for lag in range(1, lags + 1)]) if lags else None

        def ours(lags: int = lags) -> float:
            model = HMM(2, lags=lags, start="stationary", n_jobs=1).fit(growth)
            model.parameters(growth)
            return model.report_.log_likelihood

        peer = MarkovRegression(growth[lags:], 2, exog=inputs, switching_variance=True)
        own, theirs = timed(ours), timed(peer.fit)
        if own.answer < theirs.answer.llf - 1e-3:
            raise SystemExit(f"statsmodels fits {lags} lags better")
        name = f"Switching regression of GDP growth, order {lags}, against statsmodels"
        figures.append(speedup(name, own.seconds, theirs.seconds, 10))
    return figures
