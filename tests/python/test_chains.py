"""Every kind of chain, with labels and lags, against the enumeration of its paths."""

import itertools

import numpy as np
import pytest
from markovia import HMM, DataError, ImpossibleError
from scipy import special, stats

KINDS = ["plain", "end", "effects", "effects+end", "columns", "table", "poisson", "negative-binomial"]
LONGEST = 4


class Case:
    """A random model, as a tree, and the plain arithmetic of its paths."""

    def __init__(self, kind, n_states, n_rows, seed, n_lags=0, spread=1):
        rng = self.rng = np.random.default_rng(seed)
        self.n, self.n_lags = n_states, n_lags
        moves = rng.dirichlet(np.ones(n_states), n_states)
        if seed % 2 or kind in KINDS[5:]:
            moves[np.eye(n_states, dtype=bool)] = 0
            moves /= moves.sum(axis=1, keepdims=True)
        self.tree = {"format": "markovia/1", "states": [f"s{k + 1}" for k in range(n_states)]}
        self.tree |= {"start": rng.dirichlet(np.ones(n_states)), "transitions": moves}
        self.x = rng.normal(0, spread, (n_rows, 1))
        self.moves, self.end, self.stays = np.tile(moves, (n_rows, 1, 1)), None, None
        self.add_emission(spread)
        for part in kind.split("+"):
            getattr(self, f"add_{part}", lambda part=part: self.add_durations(part))()
        self.model = HMM.from_dict(self.tree)

    def add_emission(self, spread):
        means, slopes = self.rng.normal(0, spread, self.n), self.rng.normal(0, 0.5, (self.n, self.n_lags))
        emission = {"family": "gaussian", "means": means[:, None]}
        if self.n_lags:
            emission = {"family": "regression", "lags": self.n_lags, "intercepts": means[:, None]}
            emission["coefficients"] = slopes[:, None]
        self.tree["emissions"] = [emission | {"columns": ["x1"], "variances": np.ones((self.n, 1))}]
        self.means = means + sum(np.roll(self.x, 1 + lag) * slopes[:, lag] for lag in range(self.n_lags)) + 0 * self.x

    def add_plain(self):
        pass

    def add_end(self):
        self.end = self.tree["end"] = self.rng.uniform(0.05, 0.6, self.n)

    def add_effects(self):
        z, slopes = self.rng.normal(5, 1, (len(self.x), 2)), self.rng.normal(size=(self.n, self.n, 2))
        self.tree["effects"] = {"covariates": ["x2", "x3"], "centres": [5, 4], "slopes": slopes}
        odds = self.moves * np.exp(np.einsum("ijc,tc->tij", slopes, z - [5, 4]))
        self.moves, self.x = odds / odds.sum(axis=2, keepdims=True), np.column_stack([self.x, z])

    def add_columns(self):
        self.moves = self.rng.dirichlet(np.ones(self.n), (len(self.x), self.n))
        self.x = np.column_stack([self.x, self.moves.reshape(len(self.x), -1)])
        self.tree["transition_columns"] = [f"x{i + 2}" for i in range(self.n**2)]
        del self.tree["transitions"]

    def add_durations(self, family):
        means, sizes, counts = (
            self.rng.uniform(0.5, 2, (self.n, 1)),
            self.rng.uniform(0.5, 4, (self.n, 1)),
            range(LONGEST),
        )
        if family == "table":
            table = self.rng.dirichlet(np.ones(LONGEST), self.n) * [[1, 0, 1, 1]]
            fields = {"stay_probabilities": table / table.sum(axis=1, keepdims=True)}
        elif family == "poisson":
            table, fields = stats.poisson.pmf(counts, means), {"mean_stays": 1 + means[:, 0]}
        else:
            table = stats.nbinom.pmf(counts, sizes, sizes / (sizes + means))
            fields = {"mean_stays": 1 + means[:, 0], "stay_sizes": sizes[:, 0]}
        self.stays = table / table.sum(axis=1, keepdims=True)
        self.tree["durations"] = {"family": family, "longest": LONGEST, **fields}

    def chances(self, path, is_over):
        yield self.tree["start"][path[0]]
        if self.stays is None:
            for t, (a, b) in enumerate(itertools.pairwise(path), self.n_lags):
                yield self.moves[t, a, b] * (1 if self.end is None else 1 - self.end[a])
            yield self.end[path[-1]] if is_over and self.end is not None else 1
            return
        runs = [(state, len(list(run))) for state, run in itertools.groupby(path)]
        for (a, length), (b, _) in itertools.pairwise(runs):
            yield self.stays[a, length - 1 : length].sum() * self.moves[0, a, b]
        yield self.stays[runs[-1][0], runs[-1][1] - 1 :].sum()

    def enumerate(self, n_steps, n_seen=None, is_over=False, labels=None):
        """All paths, and their log probabilities jointly with the first `n_seen` steps."""
        paths = np.array(list(itertools.product(range(self.n), repeat=n_steps)))
        densities = stats.norm.logpdf(self.x[:, :1], self.means)[self.n_lags :]
        seen = np.arange(n_steps if n_seen is None else n_seen)
        with np.errstate(divide="ignore"):
            logs = np.log([np.prod(list(self.chances(path, is_over))) for path in paths])
        logs += densities[seen, paths[:, seen]].sum(axis=1)
        if labels is not None:
            logs[np.any((paths != labels[self.n_lags :]) & (labels[self.n_lags :] >= 0), axis=1)] = -np.inf
        return paths, logs

    def marginal(self, paths, logs, step):
        return np.bincount(paths[:, step], special.softmax(logs), self.n)


def cases(n_steps):
    return pytest.mark.parametrize(
        "case",
        [
            pytest.param((kind, 2 + seed % 2, n_steps + lags, seed, lags, spread), id=f"{kind}-{seed}")
            for kind in KINDS
            for seed, lags, spread in ((0, 0, 1), (1, 2, 1), (3, 0, 40))
        ],
        indirect=True,
    )


@pytest.fixture
def case(request):
    return Case(*request.param)


@cases(6)
def test_likelihood_posteriors_and_moves(case):
    model, x, head = case.model, case.x, case.n_lags
    paths, logs = case.enumerate(6, is_over=True)
    assert model.score(x) == pytest.approx(special.logsumexp(logs), rel=1e-12)
    assert np.isnan(model.smooth(x)[:head]).all()
    np.testing.assert_allclose(model.smooth(x)[head:], [case.marginal(paths, logs, t) for t in range(6)], atol=1e-11)
    moves = np.zeros((case.n, case.n))
    np.add.at(moves, (paths[:, :-1], paths[:, 1:]), special.softmax(logs)[:, None])
    moves *= 1 if case.stays is None else 1 - np.eye(case.n)
    np.testing.assert_allclose(model.expected_moves(x), moves, atol=1e-11)
    # Nine copies fill the lanes of a batch, and leave one to run alone.
    many = model.smooth([x] * 9)
    np.testing.assert_allclose(many[0], many[8], atol=1e-13)
    np.testing.assert_allclose(model.expected_moves([x] * 9, weights=np.arange(9)), 36 * moves, atol=1e-9)


@cases(5)
def test_filtering_and_one_step_predictions(case):
    model, x, head = case.model, case.x, case.n_lags
    filtered, predicted, scores, residuals = (
        call(x)[head:] for call in (model.filter, model.anticipate, model.log_scores, model.residuals)
    )
    for t in range(5):
        np.testing.assert_allclose(filtered[t], case.marginal(*case.enumerate(t + 1), t), atol=1e-11)
        ahead = case.marginal(*case.enumerate(t + 1, t), t)
        np.testing.assert_allclose(predicted[t], ahead, atol=1e-11)
        assert scores[: t + 1].sum() == pytest.approx(special.logsumexp(case.enumerate(t + 1, is_over=t == 4)[1]))
        below = ahead @ stats.norm.cdf(x[head + t, 0], case.means[head + t])
        assert stats.norm.cdf(residuals[t, 0]) == pytest.approx(below, abs=1e-11)


@cases(6)
def test_the_best_paths(case):
    paths, logs = case.enumerate(6, is_over=True)
    order = np.argsort(-logs)[:40]
    found = case.model.best_paths(case.x, count=40)
    np.testing.assert_allclose(found.log_probability, logs[order], rtol=1e-11)
    names = np.array(case.model.states_)
    for states, rank in zip(found.states, order, strict=True):
        expected = list(names[paths[rank]]) if logs[rank] > -np.inf else [None] * 6
        assert list(states) == [None] * case.n_lags + expected
    best = case.model.decode(case.x)
    assert (best.log_probability, list(best.states)) == (pytest.approx(found.log_probability[0]), list(found.states[0]))


@cases(4)
def test_drawn_paths_follow_the_posterior(case):
    paths, logs = case.enumerate(4, is_over=True)
    drawn = case.model.draw_paths(case.x, count=20_000, seed=1)[:, case.n_lags :]
    counts = np.bincount(np.ravel_multi_index(drawn.T, (case.n,) * 4), minlength=len(paths))
    assert np.all(stats.binom.pmf(counts, 20_000, special.softmax(logs)) > 1e-8)


@cases(6)
def test_labels_rule_paths_out(case):
    labels = case.model.draw_paths(case.x, seed=2)[0]
    labels[::2] = -1
    paths, logs = case.enumerate(6, is_over=True, labels=labels)
    assert case.model.score(case.x, labels=labels) == pytest.approx(special.logsumexp(logs), rel=1e-12)
    assert case.model.decode(case.x, labels=labels).log_probability == pytest.approx(logs.max(), rel=1e-12)
    smoothed = case.model.smooth(case.x, labels=labels)[case.n_lags :]
    np.testing.assert_allclose(smoothed, [case.marginal(paths, logs, t) for t in range(6)], atol=1e-11)


@cases(6)
def test_forecasts(case):
    past, future = case.x[:-3], case.x[-3:, 1:] if case.x.shape[1] > 1 else None
    ahead = case.model.forecast(past, steps=3, future=future)
    for step in range(3):
        np.testing.assert_allclose(
            ahead.states[step], case.marginal(*case.enumerate(4 + step, 3), 3 + step), atol=1e-11
        )
    assert ahead.mean["x1"][0] == pytest.approx(ahead.states[0] @ case.means[-3])
    assert ahead.states[0] @ stats.norm.cdf(ahead.upper["x1"][0], case.means[-3]) == pytest.approx(0.975)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "end" not in kind])
def test_samples_follow_the_model(kind):
    case = Case(kind, 3, 4, 5)
    paths, logs = case.enumerate(4, 0)
    given = {"covariates": case.x[:, 1:]} if case.x.shape[1] > 1 else {"length": 4}
    drawn = [[int(name[1]) - 1 for name in case.model.sample(seed=seed, **given).states] for seed in range(1500)]
    counts = np.bincount(np.ravel_multi_index(np.transpose(drawn), (3,) * 4), minlength=len(paths))
    assert np.all(stats.binom.pmf(counts, 1500, special.softmax(logs)) > 1e-7)


def test_a_sample_stops_at_its_end():
    emission = {"family": "poisson", "rates": [1, 5]}
    model = HMM(emissions=[emission], start=[1, 0], transitions=[[0.5, 0.5], [0, 1]], end=[0, 0.25])
    assert np.mean([len(model.sample(1000, seed).states) for seed in range(2000)]) == pytest.approx(2 + 4, abs=0.3)
    np.testing.assert_allclose(model.mean_stays(), [2, 4])
    with pytest.raises(ImpossibleError, match="no path can end"):
        model.decode([3])


def test_a_later_forecast_of_an_autoregression_is_simulated_closely():
    emission = {"family": "regression", "lags": 1, "intercepts": [[1]], "coefficients": [[[0.8]]], "variances": [[4]]}
    ahead = HMM(emissions=[emission], start=[1], transitions=[[1]]).forecast([0.0, 10.0], steps=6)
    powers = 0.8 ** np.arange(1, 7)
    sd = np.sqrt(4 * (1 - powers**2) / (1 - 0.64))
    np.testing.assert_allclose(ahead.mean["x1"], 5 + 5 * powers, atol=0.1)
    np.testing.assert_allclose(ahead.upper["x1"], 5 + 5 * powers + 1.96 * sd, atol=0.25)


def test_a_covariate_that_is_needed_cannot_be_missing():
    case = Case("effects", 2, 6, 0)
    with pytest.raises(DataError, match='future of "x2" at step 1'):
        case.model.forecast(case.x, steps=2)
    case.x[5, 2] = np.nan
    assert np.isfinite(case.model.score(case.x))
    case.x[3, 2] = np.nan
    with pytest.raises(DataError, match=r'row 3.*"x3" drives the next move'):
        case.model.score(case.x)


def test_geometric_stays_are_a_markov_chain_however_long_and_far_apart():
    """States a billion sds apart would show any posterior that rounding had left behind."""
    emissions = [{"family": "gaussian", "means": [[0], [1], [1e9]], "variances": [[1], [1], [1]]}]
    leaving = (1 - np.eye(3)) / 2
    plain = HMM(emissions=emissions, start=[0.2, 0.3, 0.5], transitions=0.7 * np.eye(3) + 0.3 * leaving)
    durations = {"family": "negative-binomial", "longest": 150, "mean_stays": [1 / 0.3] * 3, "stay_sizes": [1] * 3}
    semi = HMM(emissions=emissions, start=plain.start, transitions=leaving, durations=durations)
    x = plain.sample(20_000, 0).observations
    assert semi.score(x) == pytest.approx(plain.score(x), rel=1e-12)
    np.testing.assert_allclose(semi.smooth(x), plain.smooth(x), atol=1e-11)
    assert np.all(semi.smooth(x)[x[:, 0] < 1e6, 2] == 0)
    np.testing.assert_array_equal(semi.predict(x), plain.predict(x))
