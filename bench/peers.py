"""The peers, set up to do the same work as markovia."""

import time
from collections.abc import Callable
from typing import Any

from hmmlearn import hmm
from workloads import N_SYMBOLS, Workload

EM_STEPS = 5


def best_seconds(call: Callable[[], object], budget: float = 0.3, fewest_runs: int = 2) -> float:
    """The quickest of several runs."""
    times: list[float] = []
    while len(times) < fewest_runs or sum(times) < budget:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def estimator(module: Any, work: Workload, **options: Any) -> Any:
    """The workload's model as an estimator of `module`, which has hmmlearn's classes."""
    options |= {"init_params": "", "n_iter": EM_STEPS, "tol": float("-inf")}
    if work.shape.family == "categorical":
        model = module.CategoricalHMM(work.shape.n_states, n_features=N_SYMBOLS, **options)
        model.emissionprob_ = work.fields["probabilities"]
    else:
        model = module.GaussianHMM(work.shape.n_states, work.shape.family, covars_prior=0, **options)
        model.means_ = work.fields["means"]
        model.covars_ = work.fields["variances" if work.shape.family == "diag" else "covariances"]
    model.startprob_, model.transmat_ = work.start, work.transitions
    return model


def time_estimator(module: Any, work: Workload, **options: Any) -> dict[str, float]:
    """Nanoseconds per step of each call."""
    model, data = estimator(module, work, **options), (work.values, work.lengths)
    seconds = {
        "likelihood": best_seconds(lambda: model.score(*data)),
        "viterbi": best_seconds(lambda: model.decode(*data)),
        "posteriors": best_seconds(lambda: model.predict_proba(*data)),
        "em": best_seconds(lambda: estimator(module, work, **options).fit(*data), fewest_runs=1) / EM_STEPS,
    }
    return {call: 1e9 * value / len(work.values) for call, value in seconds.items()}


def time_hmmlearn(work: Workload) -> dict[str, float]:
    return time_estimator(hmm, work, implementation="scaling")


def hmmlearn_score(work: Workload) -> float:
    return float(estimator(hmm, work, implementation="scaling").score(work.values, work.lengths))
