"""hmmlearn's estimators as views of the library's own families.

Each class says how its attributes map to fields, and the library does the rest. A subclass that overrides one of
hmmlearn's hooks gets BaseHMM's loop instead, in which the hooks that it leaves alone still call the library.
"""

import copy
from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _gaussian
from ._engine import (
    FitOptions,
    Floats,
    Indexes,
    ProgressBar,
    RandomSource,
    Request,
    Tree,
    compile_tree,
    floats,
    lengths_of,
    observed,
    search,
    seed_from,
    threads_for,
)
from ._labels import encode_labels, one_for_each_row
from .base import BaseHMM, _as_rows
from .errors import DataError, not_fitted
from .general import HMM
from .utils import fill_covars

_DENSITY_HOOKS = ("_compute_log_likelihood", "_compute_likelihood")
_FITTING_HOOKS = (
    *_DENSITY_HOOKS,
    "_initialize_sufficient_statistics",
    "_accumulate_sufficient_statistics",
    "_do_estep",
    "_do_mstep",
)


class BuiltInHMM(BaseHMM):
    # Arguments that shape the model, besides n_components.
    _SHAPING: ClassVar[tuple[str, ...]] = ()
    _DTYPE: ClassVar[type] = np.float64

    def _width_of_parameters(self) -> int:
        """`n_features`, as the parameters have it."""
        raise NotImplementedError

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        """The emissions, with the numbers of the attributes that `letters` names."""
        raise NotImplementedError

    def _take_emissions(self, model: _core.Model) -> None:
        raise NotImplementedError

    def _settle_width(self, values: Floats, given: Collection[str]) -> None:
        """Sets `n_features` for a fit."""
        self.n_features = values.shape[1]

    def _whole_tree(self) -> Tree:
        if absent := [name for name in self._ATTRIBUTES.values() if not hasattr(self, name)]:
            raise not_fitted(f"this {type(self).__name__} has no {absent[0].lstrip('_')} yet (call fit, or set it)")
        self.n_features = self._width_of_parameters()
        return self._tree(self._emissions(self._ATTRIBUTES))

    def _fingerprint(self) -> list[object]:
        """Changes whenever the model does, even by an edit within an array."""
        arrays = [np.asarray(getattr(self, name, ())) for name in self._ATTRIBUTES.values()]
        shaping = [repr(getattr(self, name)) for name in self._SHAPING]
        return [self.n_components, shaping, [(each.shape, each.dtype, each.tobytes()) for each in arrays]]

    def _compiled(self) -> _core.Model:
        cache: tuple[list[object], _core.Model] | None = vars(self).get("_cache")
        if cache is None or cache[0] != self._fingerprint():
            model = compile_tree(self._whole_tree())
            cache = self._cache = self._fingerprint(), model
        return cache[1]

    def _request(self, X: ArrayLike, lengths: ArrayLike | None, labels: ArrayLike | None = None) -> Request:
        request = Request(observed(_as_rows(X)), lengths_of(lengths), threads_for(self.n_jobs))
        if labels is None:
            return request
        states = [str(k) for k in range(self.n_components)]
        return request._replace(labels=encode_labels(one_for_each_row(labels, len(request.values)), states))

    def _prepare(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[_core.Model, Request]:
        if self._overrides("_check", *_DENSITY_HOOKS):
            self._check()
            if self._overrides(*_DENSITY_HOOKS):
                return super()._prepare(X, lengths)
        return self._compiled(), self._request(X, lengths)

    def _n_parameters(self) -> int:
        if self._overrides("_get_n_fit_scalars_per_param"):
            return super()._n_parameters()
        return self._compiled().n_parameters(True)

    def to_hmm(self) -> HMM:
        """The same model as a `markovia.HMM`, whose states are named 0, 1, ... and whose columns x1, x2, ..."""
        return super().to_hmm() if self._overrides(*_DENSITY_HOOKS) else HMM.from_dict(self._compiled().tree())

    def _draw(self, n_samples: int, source: RandomSource, state: int | None) -> tuple[NDArray[Any], NDArray[np.intp]]:
        if n_samples < 0:
            raise ValueError("n_samples cannot be negative")
        model = self._compiled() if state is None else self._starting_in(state, self._whole_tree())
        values = np.full((n_samples, len(model.outline()[1])), np.nan)
        path = model.sample(values, seed_from(source))
        return values.astype(self._DTYPE, copy=False), path

    def sample(
        self, n_samples: int = 1, random_state: RandomSource = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """Draws observations and their states, beginning in `currstate` if that is given."""
        if self._overrides("_generate_sample_from_state"):
            return super().sample(n_samples, random_state, currstate)
        return self._draw(n_samples, self.random_state if random_state is None else random_state, currstate)

    def _take(self, model: _core.Model) -> None:
        self.startprob_, self.transmat_ = model.start(), model.transitions()
        self._take_emissions(model)
        self._cache, self._has_been_fitted = (self._fingerprint(), model), True

    def _given_letters(self) -> set[str]:
        return {letter for letter, name in self._ATTRIBUTES.items() if not self._needs_init(letter, name.lstrip("_"))}

    def _options(self) -> FitOptions:
        return FitOptions(
            max_iterations=self.monitor_.n_iter,
            tolerance=self.monitor_.tol,
            rules=(*self._chain_rules(), *self._emission_rules()),
        )

    def _sketch(self, given: Collection[str]) -> _core.Model:
        return compile_tree(self._tree(self._emissions(given), given), is_sketch=True)

    def _climb(self, request: Request, given: Collection[str], options: FitOptions) -> _core.Model:
        """Plain steps if there is a start and a number of them, or else the library's search."""
        if len(given) == len(self._ATTRIBUTES) and self.n_iter is not None:
            with ProgressBar(False if self.verbose else None) as bar:
                return _core.take_steps(
                    self._compiled(),
                    request._replace(progress=bar.callback),
                    options._replace(watch=self._goes_on_after),
                )
        options = options._replace(
            seed=seed_from(self.random_state),
            accelerate=self.n_iter is None or self.init_params != "",
            watch=self.monitor_.report,
        )
        model, (report,) = search(self._sketch(given), request, options, None)
        self.monitor_.iter, self.monitor_._verdict = report.iterations, report.converged
        return model

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None, *, labels: ArrayLike | None = None) -> Self:
        """Learns the parameters from `X`, whose rows `lengths` cuts into sequences. NaN is a missing value.

        `labels` has the known state of each row, and -1, None or NaN where it is unknown.
        """
        if self._overrides(*_FITTING_HOOKS):
            if labels is not None:
                raise ValueError("labels do not go with overridden fitting hooks")
            return super().fit(X, lengths)
        # A fit that fails or is interrupted leaves the estimator as it was.
        before, monitored = dict(vars(self)), {name: copy.copy(value) for name, value in vars(self.monitor_).items()}
        try:
            self._fit(X, lengths, labels)
        except BaseException:
            self.__dict__ = before
            vars(self.monitor_).update(monitored)
            raise
        return self

    def _fit(self, X: ArrayLike, lengths: ArrayLike | None, labels: ArrayLike | None) -> None:
        request = self._request(X, lengths, labels)
        self._begin_monitoring()
        if self._overrides("_init"):
            self._init(_as_rows(X), np.array([len(request.values)]) if request.lengths is None else request.lengths)
        given = set(self._ATTRIBUTES) if self._overrides("_init") else self._given_letters()
        self._settle_width(request.values, given)
        self._take(self._climb(request, given, self._options()))
        if self._overrides("_check"):
            self._check()

    def _init(self, X: NDArray[Any], lengths: Indexes | None = None) -> None:
        request, given = self._request(X, lengths), self._given_letters()
        self._settle_width(request.values, given)
        if len(given) < len(self._ATTRIBUTES):
            options = FitOptions(seed_from(self.random_state), max_iterations=0)
            self._take(search(self._sketch(given), request, options, None)[0])

    def _check(self) -> None:
        self._compiled()

    def _compute_log_likelihood(self, X: NDArray[Any]) -> Floats:
        if self._overrides("_compute_likelihood") and not self._overrides("_compute_log_likelihood"):
            return super()._compute_log_likelihood(X)
        return self._compiled().log_densities(self._request(X, None))

    def _compute_likelihood(self, X: NDArray[Any]) -> Floats:
        return np.exp(self._compiled().log_densities(self._request(X, None)))

    def _generate_sample_from_state(self, state: int, random_state: Any) -> Any:
        return self._draw(1, random_state, state)[0][0]

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return super()._initialize_sufficient_statistics() | {"rows": [], "posteriors": []}

    def _accumulate_sufficient_statistics(
        self,
        stats: dict[str, Any],
        X: NDArray[Any],
        lattice: Floats,
        posteriors: Floats,
        fwdlattice: Any,
        bwdlattice: Any,
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, fwdlattice, bwdlattice)
        stats["rows"].append(X)
        stats["posteriors"].append(posteriors)

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        counts = floats(np.concatenate(stats["posteriors"])), floats(stats["start"]), floats(stats["trans"])
        self._take(
            _core.maximise(
                self._compiled(), self._request(np.concatenate(stats["rows"]), None), self._options(), *counts
            )
        )


class CategoricalEmissions(BuiltInHMM):
    _ATTRIBUTES: ClassVar[dict[str, str]] = BaseHMM._ATTRIBUTES | {"e": "emissionprob_"}
    _SHAPING = ("n_features",)
    _DTYPE = np.int64

    MOST_SYMBOLS = 10_000_000
    emissionprob_: Any

    def _width_of_parameters(self) -> int:
        return int(self.n_features or np.shape(self.emissionprob_)[-1])

    def _settle_width(self, values: Floats, given: Collection[str]) -> None:
        if self.n_features is None and "e" not in given:
            largest = np.fmax.reduce(values, axis=None, initial=0)
            if largest >= self.MOST_SYMBOLS:
                raise DataError(
                    f"symbols count from 0, and {largest:g} is too large (encode them, or use markovia.HMM)"
                )
            self.n_features = int(largest) + 1
        self.n_features = self._width_of_parameters() if self.n_features is None else self.n_features

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        emission: Tree = {"family": "categorical", "columns": ["x1"], "symbols": list(map(str, range(self.n_features)))}
        if "e" in letters:
            emission["probabilities"] = self._exactly("emissionprob_", (self.n_components, self.n_features))
        return [emission]

    def _take_emissions(self, model: _core.Model) -> None:
        self.emissionprob_ = model.field(0, "probabilities").reshape(self.n_components, -1)


class GaussianEmissions(BuiltInHMM):
    _ATTRIBUTES: ClassVar[dict[str, str]] = BaseHMM._ATTRIBUTES | {"m": "means_", "c": "_covars_"}
    _SHAPING: ClassVar[tuple[str, ...]] = ("covariance_type",)

    covariance_type: str
    means_: Any

    @property
    def covars_(self) -> Any:
        """A full matrix for each state. It can be set from those, or from the compact form of the covariance type."""
        width = np.shape(self.means_)[-1] if hasattr(self, "means_") else getattr(self, "n_features", 1)
        return fill_covars(self._covars_, self.covariance_type, self.n_components, width)

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        self._covars_ = _gaussian.from_any_form(covars, self.covariance_type)

    @property
    def _outer(self) -> tuple[int, ...]:
        return (self.n_components,)

    def _width_of_parameters(self) -> int:
        return int(np.shape(self.means_)[-1]) if np.ndim(self.means_) > len(self._outer) else 1

    def _settle_width(self, values: Floats, given: Collection[str]) -> None:
        self.n_features = self._width_of_parameters() if "m" in given else values.shape[1]

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        kind, width = self.covariance_type, self.n_features
        emission = _gaussian.emission("gaussian", kind, width)
        if "m" in letters:
            emission["means"] = self._exactly("means_", (*self._outer, width))
        if "c" in letters:
            emission[_gaussian.spread_field(kind)] = _gaussian.expand(
                self._covars_, kind, self._outer, width, "covars_"
            )
        return [emission]

    def _take_emissions(self, model: _core.Model) -> None:
        kind, width = self.covariance_type, self.n_features
        self.means_ = model.field(0, "means").reshape(*self._outer, width)
        self._covars_ = _gaussian.compact(model.field(0, _gaussian.spread_field(kind)), kind, self._outer, width)
