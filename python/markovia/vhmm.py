"""hmmlearn's variational estimators: `from markovia import vhmm` stands in for `from hmmlearn import vhmm`.

A fit finds a posterior over the parameters, and prunes states that the data does not need. Inference then uses the
posterior's means. `monitor_.history` holds the lower bound on the evidence.
"""

from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _gaussian
from ._builtin import _FITTING_HOOKS, BuiltInHMM, CategoricalEmissions, GaussianEmissions
from ._engine import FitOptions, Floats, RandomSource, Rule, filled
from .errors import ModelError

__all__ = ["VariationalCategoricalHMM", "VariationalGaussianHMM"]


class _Variational(BuiltInHMM):
    """The library holds a posterior as its means, which are the usual attributes, and their strengths."""

    # For each letter, the stems of its attributes STEM_prior_ and STEM_posterior_.
    _STEMS: ClassVar[dict[str, tuple[str, ...]]] = {"s": ("startprob",), "t": ("transmat",)}

    def _prior(self, letter: str, stem: str, shape: tuple[int, ...], default: ArrayLike) -> Floats:
        if letter in self.init_params or not hasattr(self, f"{stem}_prior_"):
            argument = getattr(self, f"{stem}_prior")
            setattr(
                self, f"{stem}_prior_", filled(default if argument is None else argument, shape, f"{stem}_prior")[()]
            )
        return self._exactly(f"{stem}_prior_", shape)

    def _positive_posterior(self, stem: str, shape: tuple[int, ...]) -> Floats:
        if not np.all((values := self._exactly(f"{stem}_posterior_", shape)) > 0):
            raise ModelError(f"{stem}_posterior_ must be above zero")
        return values

    def _dirichlet(self, field: str, letter: str, shape: tuple[int, ...], given: Collection[str]) -> Rule:
        (stem,), strength = self._STEMS[letter], np.zeros(shape)
        prior = self._prior(letter, stem, shape, 1 / shape[-1])
        if letter in given:
            posterior = self._positive_posterior(stem, shape)
            strength += posterior.sum(axis=-1, keepdims=True)
            setattr(self, f"{stem}_", posterior / strength)
        return Rule(0, field, letter not in self.params, prior, None, strength)

    def _begin_emissions(self, values: Floats, given: Collection[str]) -> dict[str, Rule]:
        """The rule for each letter. Sets the means of the posteriors that are given."""
        raise NotImplementedError

    def _take_posterior(self, letter: str, strength: Floats) -> None:
        (stem,) = self._STEMS[letter]
        setattr(self, f"{stem}_posterior_", getattr(self, f"{stem}_") * strength)

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None, *, labels: ArrayLike | None = None) -> Self:
        """Learns the posterior from `X`, whose rows `lengths` cuts into sequences. NaN is a missing value."""
        if self._overrides("_init", *_FITTING_HOOKS):
            raise NotImplementedError("a variational fit calls no hooks")
        return super().fit(X, lengths, labels=labels)

    def _fit(self, X: ArrayLike, lengths: ArrayLike | None, labels: ArrayLike | None) -> None:
        request, n = self._request(X, lengths, labels), self.n_components
        self._begin_monitoring()
        given = {
            letter
            for letter, stems in self._STEMS.items()
            if not any(self._needs_init(letter, f"{stem}_posterior_") for stem in stems)
        }
        self._settle_width(request.values, ())
        rules = {
            "s": self._dirichlet("start", "s", (n,), given),
            "t": self._dirichlet("transitions", "t", (n, n), given),
            **self._begin_emissions(request.values, given),
        }
        options = FitOptions(
            max_iterations=self.monitor_.n_iter,
            tolerance=self.monitor_.tol,
            variational=True,
            rules=tuple(rules.values()),
        )
        self._take(self._climb(request, given, options))
        for letter, rule in rules.items():
            self._take_posterior(letter, np.asarray(rule.strength))


class VariationalCategoricalHMM(_Variational, CategoricalEmissions):
    """Symbols numbered from 0, with a Dirichlet posterior on every row of probabilities.

    Parameters
    ----------
    startprob_prior, transmat_prior, emissionprob_prior : Concentrations. By default each row's sum to 1.
    n_features : The number of symbols. By default the data tells.

    Attributes
    ----------
    startprob_prior_, transmat_prior_, emissionprob_prior_ : The priors' concentrations.
    startprob_posterior_, transmat_posterior_, emissionprob_posterior_ : The posteriors'.
    startprob_, transmat_, emissionprob_ : Their means.
    """

    _STEMS: ClassVar[dict[str, tuple[str, ...]]] = _Variational._STEMS | {"e": ("emissionprob",)}

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike | None = None,
        transmat_prior: ArrayLike | None = None,
        emissionprob_prior: ArrayLike | None = None,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def _begin_emissions(self, values: Floats, given: Collection[str]) -> dict[str, Rule]:
        return {"e": self._dirichlet("probabilities", "e", (self.n_components, self.n_features), given)}


class VariationalGaussianHMM(_Variational, GaussianEmissions):
    """Real vectors, with a normal-Wishart posterior on each state's Gaussian.

    Parameters
    ----------
    covariance_type : "full", "diag", "spherical" or "tied".
    means_prior, beta_prior : The centre of the means, and its worth in steps. By default the data's mean, and 1.
    dof_prior, scale_prior : The Wishart's degrees of freedom and scale. By default the number of columns, and a
        thousandth of each one's variance.

    Attributes
    ----------
    means_posterior_, beta_posterior_, dof_posterior_, scale_posterior_ : The posterior. Each has a `_prior_` too.
    means_, covars_ : The Gaussians at its means.
    """

    _STEMS: ClassVar[dict[str, tuple[str, ...]]] = _Variational._STEMS | {"m": ("means", "beta"), "c": ("dof", "scale")}

    means_posterior_: Any

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "full",
        startprob_prior: ArrayLike | None = None,
        transmat_prior: ArrayLike | None = None,
        means_prior: ArrayLike | None = None,
        beta_prior: ArrayLike | None = None,
        dof_prior: ArrayLike | None = None,
        scale_prior: ArrayLike | None = None,
        algorithm: str = "viterbi",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    @property
    def means_(self) -> Any:
        """The same as `means_posterior_`."""
        return self.means_posterior_

    @means_.setter
    def means_(self, means: ArrayLike) -> None:
        self.means_posterior_ = means

    def _per_gaussian(self, values: Floats, shape: tuple[int, ...]) -> Floats:
        return filled(values.reshape(-1, *[1] * (len(shape) - 1)), shape, "a posterior")

    def _begin_means(self, centre: Floats, given: Collection[str]) -> Rule:
        shape = self.n_components, self.n_features
        beta = self._per_gaussian(self._prior("m", "beta", shape[:1], 1), shape)
        strength = self._positive_posterior("beta", shape[:1]) if "m" in given else np.zeros(1)
        if "m" in given:
            self._exactly("means_posterior_", shape)
        return Rule(
            0,
            "means",
            "m" not in self.params,
            beta * self._prior("m", "means", shape, centre),
            beta,
            self._per_gaussian(strength, shape),
        )

    def _begin_spreads(self, variances: Floats, given: Collection[str]) -> Rule:
        kind, width, outer = self.covariance_type, self.n_features, self._outer
        shape, compact = _gaussian.expanded_shape(kind, outer, width), _gaussian.compact_shape(kind, outer, width)
        each_dof, sharing = ((), self.n_components) if kind == "tied" else (outer, 1)
        usual_scale = {"diag": variances, "spherical": variances.mean()}.get(kind, np.diag(variances)) / 1000
        scale = _gaussian.expand(self._prior("c", "scale", compact, usual_scale), kind, outer, width, "scale_prior_")
        dof = self._per_gaussian(self._prior("c", "dof", each_dof, width), shape)
        strength = self._per_gaussian(self._positive_posterior("dof", each_dof) if "c" in given else np.zeros(1), shape)
        if "c" in given:
            self._covars_ = self._exactly("scale_posterior_", compact) / _gaussian.compact(strength, kind, outer, width)
        return Rule(0, _gaussian.spread_field(kind), "c" not in self.params, scale / sharing, dof / sharing, strength)

    def _begin_emissions(self, values: Floats, given: Collection[str]) -> dict[str, Rule]:
        present = np.ma.masked_invalid(values)
        variances = np.ma.filled(present.var(axis=0), 0)
        return {
            "m": self._begin_means(np.ma.filled(present.mean(axis=0), 0), given),
            "c": self._begin_spreads(np.where(variances > 0, variances, 1), given),
        }

    def _take_posterior(self, letter: str, strength: Floats) -> None:
        by_state = strength.reshape(self.n_components, -1)[:, 0].copy()
        if letter == "m":
            self.beta_posterior_ = by_state
        elif letter == "c":
            self.dof_posterior_ = by_state[0] if self.covariance_type == "tied" else by_state
            self.scale_posterior_ = self._covars_ * _gaussian.compact(
                strength, self.covariance_type, self._outer, self.n_features
            )
        else:
            super()._take_posterior(letter, strength)
