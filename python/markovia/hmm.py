"""hmmlearn's estimators: `from markovia import hmm` stands in for `from hmmlearn import hmm`.

The arguments that all of them share are described in `markovia.base.BaseHMM`.
"""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _gaussian
from ._builtin import BuiltInHMM, CategoricalEmissions, GaussianEmissions
from ._engine import Floats, RandomSource, Rule, Tree, filled, numbered
from ._gaussian import COVARIANCE_TYPES
from .base import BaseHMM
from .errors import DataError

__all__ = ["COVARIANCE_TYPES", "GMMHMM", "BaseHMM", "CategoricalHMM", "GaussianHMM", "MultinomialHMM", "PoissonHMM"]


class CategoricalHMM(CategoricalEmissions):
    """Each step shows one of `n_features` symbols, numbered from 0.

    Parameters
    ----------
    emissionprob_prior : Dirichlet concentrations; 1 is no prior.
    n_features : The number of symbols. By default the parameters or the data tell.

    Attributes
    ----------
    emissionprob_ : (n_components, n_features)
    """

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def _emission_rules(self) -> tuple[Rule, ...]:
        return (self._dirichlet_rule("probabilities", "e", "emissionprob_prior", (self.n_components, self.n_features)),)


class _GaussianWithPriors(GaussianEmissions):
    means_prior: Any
    means_weight: Any
    covars_prior: Any
    covars_weight: Any

    def _means_rule(self) -> Rule:
        shape = (*self._outer, self.n_features)
        if not np.any(self.means_weight):
            return Rule(0, "means", "m" not in self.params)
        by_gaussian = np.reshape(self.means_weight, (*np.shape(self.means_weight)[: len(self._outer)], 1))
        weights = filled(by_gaussian, shape, "means_weight")
        return Rule(
            0, "means", "m" not in self.params, weights * filled(self.means_prior, shape, "means_prior"), weights
        )

    def _spread_prior(self) -> tuple[Any, Any]:
        """The made-up scatter and its weight, both fit to be broadcast to the library's field."""
        raise NotImplementedError

    def _emission_rules(self) -> tuple[Rule, ...]:
        kind = self.covariance_type
        rule = Rule(0, _gaussian.spread_field(kind), "c" not in self.params)
        if self.covars_prior is None and self.covars_weight is None:
            return self._means_rule(), rule
        shape, sharing = (
            _gaussian.expanded_shape(kind, self._outer, self.n_features),
            self._outer[-1] if kind == "tied" else 1,
        )
        scatter, weight = (
            filled(each, shape, "covars_prior or covars_weight") / sharing for each in self._spread_prior()
        )
        return self._means_rule(), rule._replace(prior_sum=scatter, prior_weight=weight)


class GaussianHMM(_GaussianWithPriors):
    """Each step shows a vector of real numbers, normally distributed.

    Parameters
    ----------
    covariance_type : "diag", "full", "spherical" or "tied".
    min_covar : Not used. Floors come from the data's own resolution.
    means_prior, means_weight : The centre of a normal prior on the means, and how many steps it is worth.
    covars_prior, covars_weight : The scale and the weight of a prior on the covariances. By default there is none.

    Attributes
    ----------
    means_ : (n_components, n_features)
    covars_ : (n_components, n_features, n_features)
    """

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike | None = None,
        covars_weight: float | None = None,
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

    def _spread_prior(self) -> tuple[Any, Any]:
        has_matrix = self.covariance_type in ("full", "tied")
        scatter = np.asarray(0 if self.covars_prior is None else self.covars_prior)
        if self.covariance_type == "spherical" and scatter.shape == (self.n_components,):
            scatter = scatter[:, None]
        return scatter, max((self.covars_weight or 0) - (self.n_features if has_matrix else 1), 0)


class GMMHMM(_GaussianWithPriors):
    """Each state shows a mixture of `n_mix` Gaussians.

    Parameters
    ----------
    covariance_type : "diag", "full", "spherical", or "tied" for one matrix in each state.
    min_covar : Not used. Floors come from the data's own resolution.
    weights_prior : Dirichlet concentrations; 1 is no prior.
    means_prior, means_weight : The centre of a normal prior on the means, and how many steps it is worth.
    covars_prior, covars_weight : The scale and degrees of freedom of an inverse Wishart prior (full, tied), or the
        shape and scale of an inverse gamma (diag, spherical). By default there is none.

    Attributes
    ----------
    weights_ : (n_components, n_mix)
    means_ : (n_components, n_mix, n_features)
    covars_ : (n_components, n_mix), then (n_features,) if diag or (n_features, n_features) if full; if tied,
        (n_components, n_features, n_features)
    """

    _ATTRIBUTES: ClassVar[dict[str, str]] = GaussianEmissions._ATTRIBUTES | {"w": "weights_"}
    _SHAPING = ("covariance_type", "n_mix")

    n_mix: int
    weights_: Any

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        weights_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0.0,
        means_weight: ArrayLike = 0.0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str = "stmcw",
        implementation: str = "log",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    @property
    def covars_(self) -> Any:
        """In the compact form of the covariance type."""
        return self._covars_

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        self._covars_ = np.asarray(covars, dtype=np.float64)

    @property
    def _outer(self) -> tuple[int, ...]:
        return self.n_components, self.n_mix

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        emission = super()._emissions(letters)[0] | {"family": "gaussian-mixture", "components": self.n_mix}
        return [emission | {"weights": self._exactly("weights_", self._outer)} if "w" in letters else emission]

    def _take_emissions(self, model: _core.Model) -> None:
        super()._take_emissions(model)
        self.weights_ = model.field(0, "weights").reshape(self._outer)

    def _spread_prior(self) -> tuple[Any, Any]:
        kind, width = self.covariance_type, self.n_features

        def given(name: str, shape: tuple[int, ...], convert: Any) -> Any:
            return np.zeros(shape) if getattr(self, name) is None else convert(filled(getattr(self, name), shape, name))

        compact = _gaussian.compact_shape(kind, self._outer, width)
        if kind in ("full", "tied"):
            # The prior of each mean adds one to the degrees of freedom.
            extra = width + 1 + (self.n_mix if kind == "tied" else 1)
            scatter = given("covars_prior", compact, lambda scale: scale)
            weight = given("covars_weight", compact[:-2], lambda freedom: freedom + extra)[..., None, None]
            return (scatter[:, None], weight[:, None]) if kind == "tied" else (scatter, weight)
        sharing = width if kind == "spherical" else 1
        scatter = given("covars_weight", compact, lambda scale: 2 * scale / sharing)
        weight = given("covars_prior", compact, lambda shape: 1 + 2 * (shape + 1) / sharing)
        return (scatter[..., None], weight[..., None]) if kind == "spherical" else (scatter, weight)

    def _emission_rules(self) -> tuple[Rule, ...]:
        return *super()._emission_rules(), self._dirichlet_rule("weights", "w", "weights_prior", self._outer)


class MultinomialHMM(BuiltInHMM):
    """Each step shows how many of its trials had each of `n_features` outcomes.

    Parameters
    ----------
    n_trials : The total of each row, which a fit checks and `sample` needs. By default rows may have any total.

    Attributes
    ----------
    emissionprob_ : (n_components, n_features)
    """

    _ATTRIBUTES: ClassVar[dict[str, str]] = BaseHMM._ATTRIBUTES | {"e": "emissionprob_"}
    _SHAPING = ("_trials",)
    _DTYPE = np.int64

    n_trials: Any
    emissionprob_: Any

    def __init__(
        self,
        n_components: int = 1,
        n_trials: ArrayLike | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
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

    @property
    def _trials(self) -> float | None:
        """The one total that all rows have, if there is one."""
        totals = np.unique(getattr(self, "_totals_seen", ()) if self.n_trials is None else self.n_trials)
        return float(totals[0]) if len(totals) == 1 and totals[0] >= 1 else None

    def _width_of_parameters(self) -> int:
        return int(np.shape(self.emissionprob_)[-1])

    def _settle_width(self, values: Floats, given: Collection[str]) -> None:
        if values.shape[1] == 1:
            raise DataError(
                "MultinomialHMM takes a column of counts for each outcome (for symbols, use CategoricalHMM)"
            )
        totals = values.sum(axis=1)
        if self.n_trials is not None and np.any(wrong := (totals != self.n_trials) & ~np.isnan(totals)):
            raise DataError(
                f"row {wrong.argmax()} (counting from 0) sums to {totals[wrong][0]:g}, which is not n_trials"
            )
        self.n_features, self._totals_seen = values.shape[1], np.unique(totals[np.isfinite(totals)] // 1)[:2]

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        emission: Tree = {"family": "multinomial", "columns": numbered("x", self.n_features)}
        if self._trials:
            emission["trials"] = self._trials
        if "e" in letters:
            emission["probabilities"] = self._exactly("emissionprob_", (self.n_components, self.n_features))
        return [emission]

    def _take_emissions(self, model: _core.Model) -> None:
        self.emissionprob_ = model.field(0, "probabilities").reshape(self.n_components, -1)

    def _emission_rules(self) -> tuple[Rule, ...]:
        return (Rule(0, "probabilities", "e" not in self.params),)


class PoissonHMM(BuiltInHMM):
    """Each step shows `n_features` independent counts.

    Parameters
    ----------
    lambdas_prior, lambdas_weight : A gamma prior on each rate: that many events, in that many steps.

    Attributes
    ----------
    lambdas_ : (n_components, n_features)
    """

    _ATTRIBUTES: ClassVar[dict[str, str]] = BaseHMM._ATTRIBUTES | {"l": "lambdas_"}
    _DTYPE = np.int64

    lambdas_prior: Any
    lambdas_weight: Any
    lambdas_: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: RandomSource = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: str = "log",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def _width_of_parameters(self) -> int:
        return int(np.shape(self.lambdas_)[-1]) if np.ndim(self.lambdas_) > 1 else 1

    def _emissions(self, letters: Collection[str]) -> list[Tree]:
        emissions: list[Tree] = [{"family": "poisson", "columns": [name]} for name in numbered("x", self.n_features)]
        if "l" not in letters:
            return emissions
        rates = self._exactly("lambdas_", (self.n_components, self.n_features))
        return [emission | {"rates": column} for emission, column in zip(emissions, rates.T, strict=True)]

    def _take_emissions(self, model: _core.Model) -> None:
        self.lambdas_ = np.column_stack([model.field(i, "rates") for i in range(self.n_features)])

    def _emission_rules(self) -> tuple[Rule, ...]:
        rules = [Rule(i, "rates", "l" not in self.params) for i in range(self.n_features)]
        if not (np.any(self.lambdas_prior) or np.any(self.lambdas_weight)):
            return tuple(rules)
        shape = self.n_components, self.n_features
        events, steps = (
            filled(getattr(self, name), shape, name).T.copy() for name in ("lambdas_prior", "lambdas_weight")
        )
        return tuple(rule._replace(prior_sum=events[i], prior_weight=steps[i]) for i, rule in enumerate(rules))
