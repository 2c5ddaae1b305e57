"""`BaseHMM` and `ConvergenceMonitor`, as in hmmlearn. Subclass the first for emissions of your own."""

import logging
import os
import string
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._engine import (
    FORMAT,
    FitOptions,
    Floats,
    Indexes,
    RandomSource,
    Request,
    Rule,
    Tree,
    compile_tree,
    filled,
    floats,
    generator_of,
    lengths_of,
    seed_from,
    threads_for,
)
from ._estimator import Estimator
from ._lattice import lattices
from ._monitor import ConvergenceMonitor
from ._shape import supplied
from ._stream import Settings, Stream
from .errors import DataError, ModelError, not_fitted
from .general import HMM
from .results import Forecast

__all__ = ["DECODER_ALGORITHMS", "BaseHMM", "ConvergenceMonitor"]

DECODER_ALGORITHMS = frozenset(("viterbi", "map"))

_log = logging.getLogger("markovia")


def _as_rows(X: ArrayLike) -> NDArray[Any]:
    rows = floats(X) if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if rows.ndim not in (1, 2):
        raise DataError(f"X needs a row for each step, but has {rows.ndim} dimensions")
    return rows if rows.ndim == 2 else rows[:, None]


def _spans(n_rows: int, lengths: Indexes | None) -> Iterator[slice]:
    """The rows of each sequence that has any."""
    ends = np.cumsum([0, n_rows] if lengths is None else np.concatenate([[0], lengths]))
    if ends[-1] != n_rows or np.any(np.diff(ends) < 0):
        raise DataError(f"the lengths of the sequences do not sum to the {n_rows} rows of the data")
    return (slice(begin, end) for begin, end in pairwise(ends) if end > begin)


class BaseHMM(Estimator):
    """A hidden Markov model whose emissions a subclass supplies, through hmmlearn's hooks.

    Inference needs `_compute_log_likelihood` or `_compute_likelihood`, and sampling `_generate_sample_from_state`.
    Fitting calls `_init`, `_check`, `_initialize_sufficient_statistics`, `_accumulate_sufficient_statistics` and
    `_do_mstep`; an override of those calls its parent's too.

    Parameters
    ----------
    n_components : The number of states.
    startprob_prior, transmat_prior : Dirichlet concentrations; 1 is no prior.
    algorithm : The decoder, "viterbi" or "map".
    random_state : A seed or a NumPy generator. None follows NumPy's global seed.
    n_iter : The most iterations. None fits to convergence.
    tol : The gain in log-likelihood below which a fit has converged. None is 1e-6.
    verbose : Whether to print each iteration.
    params, init_params : A letter for each parameter that a fit updates, and that it initialises.
    implementation : "log" or "scaling". Results are the same; it only sets the form of the lattices that hooks get.
    n_jobs : Threads; all cores by default.

    Attributes
    ----------
    startprob_, transmat_ : The start and the transitions.
    monitor_ : The `ConvergenceMonitor`.
    """

    # The attribute for each letter of `params`.
    _ATTRIBUTES: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}

    n_components: int
    startprob_prior: Any
    transmat_prior: Any
    algorithm: str
    random_state: RandomSource
    n_iter: int | None
    tol: float | None
    verbose: bool
    params: str
    init_params: str
    implementation: str
    n_jobs: int | None
    n_features: Any
    startprob_: Any
    transmat_: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = string.ascii_letters,
        init_params: str = string.ascii_letters,
        implementation: str = "log",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        super()._keep_arguments(arguments)
        self._monitored = self._limits()
        self.monitor_ = ConvergenceMonitor(*self._monitored)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._ATTRIBUTES.values())

    # The model, as the library has it.

    def _overrides(self, *hooks: str) -> bool:
        return any(getattr(getattr(self, hook), "__globals__", {}).get("__package__") != __package__ for hook in hooks)

    def _tree(self, emissions: list[Tree], letters: Collection[str] = "st") -> Tree:
        tree: Tree = {"format": FORMAT, "states": [str(k) for k in range(self.n_components)], "emissions": emissions}
        for letter, key, shape in (
            ("s", "start", (self.n_components,)),
            ("t", "transitions", (self.n_components,) * 2),
        ):
            if letter in letters:
                tree[key] = self._exactly(BaseHMM._ATTRIBUTES[letter], shape)
        return tree

    def _exactly(self, attribute: str, shape: tuple[int, ...]) -> Floats:
        if not hasattr(self, attribute):
            raise not_fitted(f"this {type(self).__name__} has no {attribute} yet (call fit, or set it)")
        if (values := floats(getattr(self, attribute))).shape != shape:
            raise ModelError(f"{attribute} must have shape {shape}, not {values.shape}")
        return values

    def _chain(self) -> _core.Model:
        """The start and transitions, over log-likelihoods that the hooks supply."""
        return compile_tree(self._tree(supplied(self.n_components)))

    def _log_frames(self, rows: NDArray[Any], lengths: Indexes | None) -> Floats:
        parts = [floats(self._compute_log_likelihood(rows[span])) for span in _spans(len(rows), lengths)]
        frames = parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, self.n_components)), *parts])
        if frames.shape != (len(rows), self.n_components):
            raise ModelError(
                f"the log-likelihoods must have shape {(len(rows), self.n_components)}, not {frames.shape}"
            )
        if np.any(faulty := np.isnan(frames).any(axis=1)):
            raise DataError(
                f"row {faulty.argmax()} (counting from 0): a log-likelihood is NaN (return 0 for a missing value)"
            )
        return frames

    def _prepare(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[_core.Model, Request]:
        self._check()
        sizes = lengths_of(lengths)
        return self._chain(), Request(self._log_frames(_as_rows(X), sizes), sizes, threads_for(self.n_jobs))

    # Inference.

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of `X`, whose rows `lengths` cuts into sequences."""
        model, request = self._prepare(X, lengths)
        return model.score(request)[0]

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Floats]:
        """The log-likelihood, and each state's probability at each row given its whole sequence."""
        model, request = self._prepare(X, lengths)
        return model.expect_counts(request, False)[:2]

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Each state's probability at each row, given its whole sequence."""
        return self.score_samples(X, lengths)[1]

    def filter(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Each state's probability at each row, given its sequence so far."""
        model, request = self._prepare(X, lengths)
        return model.filter(request)

    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, algorithm: str | None = None
    ) -> tuple[float, NDArray[np.intp]]:
        """A score and a path.

        "viterbi" gives the most likely path and its log probability. "map" gives each row's most likely state, and the
        sum of their probabilities.
        """
        algorithm = algorithm or self.algorithm
        if algorithm not in DECODER_ALGORITHMS:
            raise ValueError(f"algorithm must be viterbi or map, not {algorithm!r}")
        if algorithm == "map":
            posterior = self.predict_proba(X, lengths)
            return float(posterior.max(axis=1).sum()), posterior.argmax(axis=1)
        model, request = self._prepare(X, lengths)
        each, path = model.decode(request)
        return float(each.sum()), path

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> NDArray[np.intp]:
        """The decoded path."""
        return self.decode(X, lengths)[1]

    def _starting_in(self, state: int | None, tree: Tree) -> _core.Model:
        if state is not None and not 0 <= state < self.n_components:
            raise ValueError(f"{state} is not one of the {self.n_components} states")
        return compile_tree(tree if state is None else tree | {"start": np.eye(1, self.n_components, state)[0]})

    def sample(
        self, n_samples: int = 1, random_state: RandomSource = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """Draws observations and their states, beginning in `currstate` if that is given."""
        self._check()
        generator = generator_of(self.random_state if random_state is None else random_state)
        chain = self._starting_in(currstate, self._tree(supplied(self.n_components)))
        path = chain.sample(np.full((n_samples, self.n_components), np.nan), seed_from(generator))
        rows = [self._generate_sample_from_state(state, random_state=generator) for state in path]
        return np.atleast_2d(rows), path

    def get_stationary_distribution(self) -> Floats:
        """The long-run share of time in each state."""
        start = getattr(self, "startprob_", np.full(self.n_components, 1 / self.n_components))
        return compile_tree(self._tree(supplied(self.n_components), "t") | {"start": start}).stationary()

    def _n_parameters(self) -> int:
        return sum(self._get_n_fit_scalars_per_param().values())

    def aic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return _core.criteria(self.score(X, lengths), self._n_parameters(), len(_as_rows(X)))[0]

    def bic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return _core.criteria(self.score(X, lengths), self._n_parameters(), len(_as_rows(X)))[1]

    # What the general model adds.

    def to_hmm(self) -> HMM:
        """The same model as a `markovia.HMM`."""
        raise ModelError("emissions that hooks supply have no model file (pickle the estimator instead)")

    def _general(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[HMM, Floats]:
        model, (values, *_) = self._prepare(X, lengths)
        return HMM.from_dict(model.tree()).set_params(n_jobs=self.n_jobs), values

    def forecast(
        self, X: ArrayLike, lengths: ArrayLike | None = None, *, steps: int = 1, level: float = 0.95
    ) -> Forecast:
        """What follows each sequence. The columns are named x1, x2, and so on."""
        general, values = self._general(X, lengths)
        return general.forecast(values, lengths, steps=steps, level=level)

    def plot(self, X: ArrayLike, lengths: ArrayLike | None = None, *, column: int = 0) -> Any:
        """A matplotlib figure of one column, coloured by state."""
        general, values = self._general(X, lengths)
        return general.plot(values, lengths, column=f"x{column + 1}")

    def stream(
        self,
        *,
        lag: int = 0,
        decode: bool = False,
        max_delay: int | None = None,
        learn: bool = False,
        memory: float | None = None,
    ) -> Stream:
        """As `markovia.HMM.stream`, with states as indexes. It learns what `params` names, with no priors."""
        settings = Settings(lag, decode, max_delay, learn, memory, is_numbered=True)
        model = self.to_hmm()._compiled().model
        rules = (*self._chain_rules(), *self._emission_rules()) if learn or memory else ()
        return Stream(model, settings, FitOptions(rules=tuple(Rule(*rule[:3]) for rule in rules)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, for `markovia.load` and the markovia command."""
        self.to_hmm().save(path)

    # Fitting.

    def _limits(self) -> tuple[float, int, bool]:
        return (
            _core.TOLERANCE if self.tol is None else self.tol,
            _core.MAX_ITERATIONS if self.n_iter is None else self.n_iter,
            self.verbose,
        )

    def _begin_monitoring(self) -> None:
        if self.implementation not in ("log", "scaling"):
            raise ValueError(f"implementation must be log or scaling, not {self.implementation!r}")
        if self._limits() != self._monitored:
            self.monitor_.tol, self.monitor_.n_iter, self.monitor_.verbose = self._monitored = self._limits()
        self.monitor_._reset()

    def _goes_on_after(self, log_likelihood: float) -> bool:
        """A `tol` that the caller gave also stops a fit whose likelihood falls, as it can with priors."""
        monitor = self.monitor_
        monitor.report(log_likelihood)
        has_stalled = self.tol is not None and type(monitor) is ConvergenceMonitor and monitor._gain < monitor.tol
        return not (monitor.converged or has_stalled)

    def _dirichlet_rule(self, field: str, letter: str, argument: str, shape: tuple[int, ...]) -> Rule:
        concentration = getattr(self, argument)
        is_flat = np.all(np.equal(concentration, 1))
        return Rule(
            0, field, letter not in self.params, None if is_flat else filled(concentration, shape, argument) - 1
        )

    def _chain_rules(self) -> tuple[Rule, ...]:
        n = self.n_components
        return self._dirichlet_rule("start", "s", "startprob_prior", (n,)), self._dirichlet_rule(
            "transitions", "t", "transmat_prior", (n, n)
        )

    def _emission_rules(self) -> tuple[Rule, ...]:
        return ()

    def _do_estep(self, rows: NDArray[Any], lengths: Indexes | None) -> tuple[dict[str, Any], float]:
        stats, chain = self._initialize_sufficient_statistics(), self._chain()
        frames, in_logs = self._log_frames(rows, lengths), self.implementation == "log"
        total, posterior, moves = chain.expect_counts(Request(frames, lengths, threads_for(self.n_jobs)), True)
        stats["trans"] += moves

        def log_forward_over(span: slice) -> Callable[[], Floats]:
            return lambda: HMM.from_dict(chain.tree()).trellis(frames[span])["log_forward"]

        for span in _spans(len(rows), lengths):
            forward, backward = lattices(log_forward_over(span), posterior[span], in_logs)
            lattice = frames[span] if in_logs else np.exp(frames[span])
            self._accumulate_sufficient_statistics(stats, rows[span], lattice, posterior[span], forward, backward)
        return stats, total

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Learns the parameters from `X`, whose rows `lengths` cuts into sequences."""
        rows = _as_rows(X)
        sizes = lengths_of([len(rows)] if lengths is None else lengths)
        self._begin_monitoring()
        self._init(rows, sizes)
        self._check()
        for _ in range(self.monitor_.n_iter):
            stats, log_likelihood = self._do_estep(rows, sizes)
            self._do_mstep(stats)
            if not self._goes_on_after(log_likelihood):
                break
        return self

    # The hooks.

    def _needs_init(self, code: str, name: str) -> bool:
        """Whether a fit should initialise the attribute `name`, whose letter is `code`."""
        if code in self.init_params and hasattr(self, name) and not hasattr(self, "_has_been_fitted"):
            _log.warning(
                "%s will be overwritten, because init_params has %r; leave that letter out to keep it", name, code
            )
        return code in self.init_params or not hasattr(self, name)

    def _init(self, X: NDArray[Any], lengths: Indexes | None = None) -> None:
        """Sets the parameters that a fit begins from."""
        n, self.n_features = self.n_components, X.shape[1]
        if self._needs_init("s", "startprob_"):
            self.startprob_ = np.full(n, 1 / n)
        if self._needs_init("t", "transmat_"):
            self.transmat_ = (np.eye(n) + generator_of(self.random_state).dirichlet(np.full(n, 5.0), n)) / 2
        self._has_been_fitted = True

    def _check(self) -> None:
        """Raises ValueError if the parameters are not valid."""
        self._chain()
        self.startprob_, self.transmat_ = np.asarray(self.startprob_), np.asarray(self.transmat_)

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        """The free parameters under each letter, for `aic` and `bic`."""
        raise NotImplementedError("aic and bic need _get_n_fit_scalars_per_param")

    def _compute_log_likelihood(self, X: NDArray[Any]) -> Floats:
        """The log probability of each row of one sequence in each state."""
        if not self._overrides("_compute_likelihood"):
            raise NotImplementedError("a subclass must override _compute_log_likelihood or _compute_likelihood")
        with np.errstate(divide="ignore"):
            return np.log(self._compute_likelihood(X))

    def _compute_likelihood(self, X: NDArray[Any]) -> Floats:
        """The same, out of logs."""
        return np.exp(self._compute_log_likelihood(X))

    def _generate_sample_from_state(self, state: int, random_state: Any) -> Any:
        """One row of observations. Without an override, `sample` draws only states."""
        return ()

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        """Zeroed statistics: "nobs" counts sequences, "start" first states and "trans" moves."""
        return {"nobs": 0, "start": np.zeros(self.n_components), "trans": np.zeros((self.n_components,) * 2)}

    def _accumulate_sufficient_statistics(
        self,
        stats: dict[str, Any],
        X: NDArray[Any],
        lattice: Floats,
        posteriors: Floats,
        fwdlattice: Any,
        bwdlattice: Any,
    ) -> None:
        """Adds one sequence to `stats`. The moves of all sequences are there beforehand."""
        stats["nobs"] += 1
        stats["start"] += posteriors[0]

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        """Updates the parameters in `params` from `stats`."""
        no_data = Request(np.empty((0, self.n_components)))
        updated = _core.maximise(
            self._chain(),
            no_data,
            FitOptions(rules=self._chain_rules()),
            None,
            floats(stats["start"]),
            floats(stats["trans"]),
        )
        self.startprob_, self.transmat_ = updated.start(), updated.transitions()
