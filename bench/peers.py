"""markovia and its peers, each set up to do the same four jobs on a workload."""

from collections.abc import Callable
from typing import Any

import hmmlearn.hmm
import jax
import jax.numpy as jnp
import markovia
import numpy as np
from dynamax.hidden_markov_model import inference
from workloads import N_SYMBOLS, Workload

jax.config.update("jax_enable_x64", True)

JOBS = ["likelihood", "Viterbi", "posteriors", "EM step"]

# The first three jobs give the log-likelihood, the path and the posteriors.
Calls = dict[str, Callable[[], Any]]


def estimator(module: Any, work: Workload, **options: Any) -> Any:
    """The workload's model as an estimator of `module`, which has hmmlearn's classes."""
    options |= {"init_params": "", "n_iter": 1}
    if work.shape.family == "categorical":
        model = module.CategoricalHMM(work.shape.n_states, n_features=N_SYMBOLS, **options)
        model.emissionprob_ = work.fields["probabilities"]
    else:
        model = module.GaussianHMM(work.shape.n_states, work.shape.family, **options)
        model.means_ = work.fields["means"]
        model.covars_ = work.fields["variances" if work.shape.family == "diag" else "covariances"]
    model.startprob_, model.transmat_ = work.start, work.transitions
    return model


def estimator_calls(module: Any, work: Workload, **options: Any) -> Calls:
    model, data = estimator(module, work, **options), (work.values, work.lengths)
    return {
        "likelihood": lambda: model.score(*data),
        "Viterbi": lambda: model.predict(*data),
        "posteriors": lambda: model.predict_proba(*data),
        "EM step": lambda: estimator(module, work, **options).fit(*data),
    }


def ours(work: Workload, threads: int = 1) -> Calls:
    return estimator_calls(markovia.hmm, work, n_jobs=threads)


def _jax_log_densities(work: Workload) -> Callable[[Any], Any]:
    if work.shape.family == "categorical":
        table = jnp.log(jnp.asarray(work.fields["probabilities"].T))
        return lambda values: table[values[:, 0]]
    means, constant = work.fields["means"], work.shape.n_columns * np.log(2 * np.pi)
    if work.shape.family == "diag":
        precisions, constants = 1 / work.fields["variances"], constant + np.log(work.fields["variances"]).sum(axis=1)
        return lambda values: -(constants + ((values[:, None] - means) ** 2 * precisions).sum(axis=2)) / 2
    whiteners = np.linalg.inv(np.linalg.cholesky(work.fields["covariances"]))
    constants = constant + np.linalg.slogdet(work.fields["covariances"])[1]
    return lambda values: (
        -(constants + (jnp.einsum("kij,tkj->tki", whiteners, values[:, None] - means) ** 2).sum(axis=2)) / 2
    )


def dynamax(work: Workload) -> Calls:
    """Compiled and batched, with the data already in place. Its EM step is the E-step alone.

    A batch is a rectangle, so ragged sequences are padded with steps that say nothing.
    """
    is_real = np.arange(work.lengths.max()) < work.lengths[:, None]
    padded = np.zeros((*is_real.shape, work.shape.n_columns), work.values.dtype)
    padded[is_real] = work.values
    log_densities, batch = _jax_log_densities(work), (jnp.asarray(padded), jnp.asarray(is_real))

    def compiled(job: Callable[..., Any]) -> Callable[[], Any]:
        def for_sequence(values: Any, real: Any) -> Any:
            frames = log_densities(values) * real[:, None] if work.shape.is_ragged else log_densities(values)
            return job((jnp.asarray(work.start), jnp.asarray(work.transitions), frames), values)

        function = jax.jit(jax.vmap(for_sequence)).lower(*batch).compile()
        return lambda: jax.block_until_ready(function(*batch))

    def expectations(model: Any, values: Any) -> Any:
        posterior = inference.hmm_two_filter_smoother(*model)
        weights = posterior.smoothed_probs
        if work.shape.family == "categorical":
            return posterior.trans_probs, jax.ops.segment_sum(weights, values[:, 0], N_SYMBOLS)
        second = (
            weights.T @ values**2
            if work.shape.family == "diag"
            else jnp.einsum("tk,ti,tj->kij", weights, values, values)
        )
        return posterior.trans_probs, weights.sum(axis=0), weights.T @ values, second

    return {
        "likelihood": compiled(lambda model, _: inference.hmm_filter(*model).marginal_loglik),
        "Viterbi": compiled(lambda model, _: inference.hmm_posterior_mode(*model)),
        "posteriors": compiled(lambda model, _: inference.hmm_smoother(*model).smoothed_probs),
        "EM step": compiled(expectations),
    }


def pomegranate(work: Workload) -> Calls:
    """Its batches are rectangles too, so it sits ragged workloads out."""
    import torch
    from pomegranate.distributions import Categorical, Normal
    from pomegranate.hmm import DenseHMM

    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    batch = (
        torch.tensor(work.values.reshape(len(work.lengths), -1, work.shape.n_columns))
        if not work.shape.is_ragged
        else None
    )

    def build() -> Any:
        states = zip(*(torch.tensor(field) for field in work.fields.values()), strict=True)
        if work.shape.family == "categorical":
            emissions = [Categorical(row[None]) for (row,) in states]
        else:
            emissions = [Normal(mean, spread, covariance_type=work.shape.family) for mean, spread in states]
        ends = torch.full((len(emissions),), 1 / len(emissions))
        return DenseHMM(emissions, torch.tensor(work.transitions), torch.tensor(work.start), ends, max_iter=1)

    if batch is None:
        return {}
    model = build()
    return {
        "likelihood": lambda: model.log_probability(batch) + np.log(work.shape.n_states),
        "Viterbi": lambda: model.viterbi(batch),
        "posteriors": lambda: model.predict_proba(batch),
        "EM step": lambda: build().summarize(batch),
    }


PEERS: dict[str, Callable[[Workload], Calls]] = {
    "hmmlearn": lambda work: estimator_calls(hmmlearn.hmm, work, implementation="log"),
    "hmmlearn, scaling": lambda work: estimator_calls(hmmlearn.hmm, work, implementation="scaling"),
    "dynamax": dynamax,
}


def _real_steps(answer: Any, work: Workload) -> np.ndarray:
    """One row for each step, from a batch or from sequences end to end."""
    array = np.asarray(answer)
    if array.shape[:2] != (len(work.lengths), work.lengths.max()):
        return array
    return np.asarray(array[np.arange(work.lengths.max()) < work.lengths[:, None]])


def _path_score(path: np.ndarray, work: Workload) -> float:
    is_first = np.isin(np.arange(len(path)), np.cumsum([0, *work.lengths]))
    moves = np.where(is_first, work.start[path], work.transitions[np.roll(path, 1), path])
    emitted = work.model().log_densities(work.values)[np.arange(len(path)), path]
    return float(np.log(moves).sum() + emitted.sum())


def agrees(job: str, answer: Any, expected: Any, work: Workload) -> bool:
    """Paths are judged by their probability, since they can tie. Padding can bend a path's last steps."""
    if job == "likelihood":
        return bool(np.isclose(np.asarray(answer).sum(), expected, rtol=1e-9))
    if job == "Viterbi":
        tolerance = 1e-2 if work.shape.is_ragged and np.ndim(answer) > 1 else 1e-9
        return bool(
            np.isclose(_path_score(_real_steps(answer, work), work), _path_score(expected, work), rtol=tolerance)
        )
    if job == "posteriors":
        return bool(np.allclose(_real_steps(answer, work), expected, atol=1e-5))
    return not hasattr(answer, "transmat_") or bool(np.allclose(answer.transmat_, expected.transmat_, atol=1e-6))
