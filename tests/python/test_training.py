"""The options of a fit, against closed forms, a general optimiser and statsmodels."""

import itertools
from pathlib import Path

import markovia
import numpy as np
import pandas as pd
import pytest
from markovia import HMM, ModelError, hmm
from scipy import optimize, special, stats
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

GDP = pd.read_csv(Path(__file__).parents[2] / "examples" / "us_gdp.csv")
GROWTH = pd.DataFrame({"growth": 100 * np.log(GDP["real_gdp"]).diff(), "jobless": GDP["unemployment"].diff()}).dropna()


def levels(**options):
    emission = {"family": "gaussian", "means": [[0], [2.5], [6]], "variances": [[1], [1], [2]]}
    chain = {"start": [0.5, 0.3, 0.2], "transitions": [[0.9, 0.06, 0.04], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]]}
    return HMM(emissions=[emission], **chain | options)


X, STATES = levels().sample(900, 0)


def assert_at_a_maximum(model, *data, **about):
    for each in model.parameters(*data, **about).values():
        assert each.standing != "unidentified", each
        assert not abs(each.gradient * each.standard_error) > 0.01, each


def test_known_states_give_the_closed_form_and_name_the_states():
    names = np.array(["walk", "rest", "run"])[[int(state[1]) - 1 for state in STATES]]
    model = HMM().fit(pd.DataFrame({"x": X[:, 0], "doing": names}), labels="doing")
    assert model.states_ == ["rest", "run", "walk"]
    np.testing.assert_allclose(model.transitions_, pd.crosstab(names[:-1], names[1:], normalize="index"), atol=1e-14)
    groups = pd.Series(X[:, 0]).groupby(names)
    np.testing.assert_allclose(model.emissions_[0]["means"].ravel(), groups.mean())
    np.testing.assert_allclose(model.emissions_[0]["covariances"].ravel(), groups.var(ddof=0))
    errors = model.parameters(pd.DataFrame({"x": X[:, 0]}), labels=names)
    assert errors["means[run][x]"].standard_error == pytest.approx(groups.sem(ddof=0)["run"], rel=1e-6)
    staying = errors["transitions[run][run]"]
    visits = np.sum(names[:-1] == "run")
    assert staying.standard_error == pytest.approx(np.sqrt(staying.value * (1 - staying.value) / visits), rel=1e-6)
    assert errors["start[walk]"].standing == "boundary"


def test_a_few_labels_name_the_states_that_the_rest_of_the_data_finds():
    labels = np.full(len(X), None)
    for state, name in (("s1", "z"), ("s3", "a")):
        labels[np.flatnonzero(state == STATES)[:2]] = name
    model = HMM(3).fit(X, labels=labels)
    assert model.states_ == ["a", "z", "unlabelled1"]
    np.testing.assert_allclose(model.emissions_[0]["means"].ravel(), [6, 0, 2.5], atol=0.3)
    indexes = [{None: -1, "z": 2, "a": 0}[label] for label in labels]
    np.testing.assert_allclose(hmm.GaussianHMM(3).fit(X, labels=indexes).means_.ravel(), [6, 2.5, 0], atol=0.3)


def test_a_missing_label_is_not_a_state_that_is_spelt_like_it():
    values = [0.0, 1, 9, 8, 2, 7]
    model = HMM().fit(values, labels=["None", "None", "nan", "nan", "None", "nan"])
    assert model.score(values, labels=[None, np.nan] * 3) == pytest.approx(model.score(values))
    staged = HMM(transitions="left-to-right").fit(values, labels=[None, "mild", "mild", "None", "None", "None"])
    assert staged.states_ == ["mild", "None"]


def test_labels_alone_give_a_markov_chain():
    chain = HMM(pseudocount=1).fit(labels=list("aabab"))
    np.testing.assert_allclose(chain.transitions_, [[2 / 5, 3 / 5], [2 / 3, 1 / 3]])
    assert chain.score(list("ba")) == pytest.approx(np.log(1 / 3 * 2 / 3))
    assert chain.report_.n_parameters == 3
    np.testing.assert_allclose(
        HMM(stickiness=4).fit(labels=list("aabab")).transitions_, [[5 / 7, 2 / 7], [1 / 5, 4 / 5]]
    )


def test_a_weight_counts_as_repeats():
    parts = np.split(X, [200, 500])
    weighted = levels().fit(parts, weights=[2, 0, 3])
    repeated = levels().fit([parts[0]] * 2 + [parts[2]] * 3)
    np.testing.assert_allclose(weighted.transitions_, repeated.transitions_, atol=1e-5)
    assert weighted.report_.bic == pytest.approx(repeated.report_.bic)
    tiny = levels().fit(parts, weights=[2e-9, 0, 3e-9])
    np.testing.assert_allclose(tiny.transitions_, repeated.transitions_, atol=1e-4)


def test_single_entries_stay_as_given_while_the_rest_reach_their_best():
    model = levels(freeze=["transitions[s1][s3]", "means[s2]", "variances[s3][x1]", "start"]).fit(X)
    found = model.emissions_[0]
    assert (model.transitions_[0, 2], found["means"][1, 0], found["variances"][2, 0]) == (0.04, 2.5, 2)
    assert model.report_.n_parameters == 5 + 4
    estimates = model.parameters(X)
    assert estimates["means[s2][x1]"].standing == "frozen"
    assert estimates["transitions[s1][s1]"].gradient == pytest.approx(
        estimates["transitions[s1][s2]"].gradient, abs=0.05
    )
    assert abs(estimates["variances[s2][x1]"].gradient) < 0.01
    with pytest.raises(ValueError, match=r'no "means\[s9\]" to freeze'):
        levels(freeze="means[s9]").fit(X)


def test_a_frozen_mean_draws_a_correlated_one_with_it():
    x = np.random.default_rng(0).multivariate_normal([1, 1], [[1, 0.8], [0.8, 1]], 200)
    emission = {"family": "gaussian", "means": [[0, 0]], "covariances": [np.eye(2)]}
    model = HMM(1, [emission], freeze="means[s1][x1]").fit(x)
    assert model.emissions_[0]["means"][0, 1] == pytest.approx(np.polyfit(*x.T, 1)[1], abs=1e-3)


@pytest.mark.parametrize("durations", [None, "poisson"])
def test_left_to_right_finds_phases_whatever_their_order_of_size(durations):
    rng = np.random.default_rng(0)
    sequences = [rng.normal(np.repeat([3, 0, 6, 3], rng.integers(8, 25, 4))) for _ in range(12)]
    model = HMM(4, transitions="left-to-right", end=not durations, durations=durations).fit(sequences)
    np.testing.assert_allclose(model.emissions_[0]["means"].ravel(), [3, 0, 6, 3], atol=0.3)
    assert np.all(np.triu(np.tril(model.transitions_, 1)) == model.transitions_)
    if not durations:
        np.testing.assert_allclose(model.mean_stays(), 16, atol=4)
        np.testing.assert_allclose(model.end_[:3], 0, atol=1e-6)


def test_a_stationary_start_is_a_true_maximum_on_many_short_sequences():
    sequences = [levels().sample(1 + seed % 4, seed).observations for seed in range(300)]
    model = levels(start="stationary", freeze="emissions").fit(sequences)
    np.testing.assert_allclose(model.start_, model.start_ @ model.transitions_, atol=1e-14)

    def loss(logits):
        return -levels(start="stationary", transitions=special.softmax(logits.reshape(3, 3), axis=1)).score(sequences)

    best = optimize.minimize(loss, np.log(model.transitions_ + 1e-9).ravel(), options={"maxiter": 5})
    assert model.report_.log_likelihood > -best.fun - 1e-4
    assert HMM.from_dict(model.to_dict()).to_dict() == model.to_dict()


def test_viterbi_training_ends_at_the_closed_form_of_its_own_path():
    model = HMM(3, viterbi=True).fit(X)
    from_path = HMM().fit(X, labels=model.predict(X))
    np.testing.assert_allclose(model.transitions_, from_path.transitions_, atol=1e-12)
    np.testing.assert_allclose(model.emissions_[0]["means"], from_path.emissions_[0]["means"])
    assert model.report_.log_likelihood == pytest.approx(model.score(X))


def test_the_bic_chooses_the_count_of_states():
    model = HMM(range(1, 5), starts=12).fit(X)
    assert len(model.states_) == 3 == min(model.candidates_, key=lambda count: model.candidates_[count].bic)
    assert model.report_.bic == pytest.approx(model.bic(X))


@pytest.mark.parametrize(("family", "means"), [("negative-binomial", [150, 12]), ("poisson", [5, 20])])
def test_durations_are_recovered_and_get_as_much_room_as_they_need(family, means):
    durations = {"family": family, "longest": 400, "mean_stays": means} | (
        {"stay_sizes": [30, 3]} if means[0] > 64 else {}
    )
    emissions = [{"family": "gaussian", "means": [[0], [1.5]], "variances": [[1], [1]]}]
    x = HMM(emissions=emissions, start=[1, 0], transitions=[[0, 1], [1, 0]], durations=durations).sample(4000, 1)[0]
    model = HMM(2, durations=family, starts=4).fit(x)
    np.testing.assert_allclose(model.mean_stays(), means, rtol=0.25)
    assert model.report_.bic < HMM(2).fit(x).report_.bic
    assert_at_a_maximum(model, x)
    with pytest.warns(markovia.FitWarning, match="press against the limit of 9"):
        HMM(2, durations={"family": family, "longest": 9}, starts=1).fit(x[:500])


def matching_statsmodels(model, n_inputs, moves):
    """Its order is the moves into its first state, each coefficient by state, then the variances."""
    own = model.emissions_[0]
    terms = ["[growth lag 1]"] * (n_inputs > 1) + ["[jobless]"] * (n_inputs > 0)
    fields = [("intercepts" if terms else "means", ""), *(("coefficients", term) for term in terms)]
    names = [f"{field}[{state}][growth]{term}" for field, term in fields for state in model.states_]
    assert "covariances" in own
    return moves + names + [f"covariances[{state}][growth][growth]" for state in model.states_]


@pytest.mark.parametrize("lags", [0, 1])
def test_switching_regressions_and_their_errors_match_statsmodels(lags):
    model = HMM(2, covariates="jobless", lags=lags, start="stationary", tolerance=1e-10).fit(GROWTH)
    inputs = np.column_stack([GROWTH["growth"].shift(1)] * lags + [GROWTH["jobless"]])[lags:]
    peer = MarkovRegression(GROWTH["growth"].to_numpy()[lags:], 2, exog=inputs, switching_variance=True)
    estimates = model.parameters(GROWTH)
    ours = [
        estimates[name]
        for name in matching_statsmodels(model, 1 + lags, ["transitions[s1][s1]", "transitions[s2][s1]"])
    ]
    theirs = peer.fit([each.value for each in ours], em_iter=0)
    assert model.report_.log_likelihood == pytest.approx(theirs.llf, abs=1e-7)
    assert model.report_.log_likelihood > peer.fit().llf - 1e-6
    assert model.report_.bic == pytest.approx(theirs.bic)
    np.testing.assert_allclose([each.value for each in ours], theirs.params, atol=1e-4)
    np.testing.assert_allclose([each.standard_error for each in ours], theirs.bse, rtol=1e-3)


def test_covariates_of_the_moves_are_a_logistic_regression_once_the_states_are_known():
    from statsmodels.api import Logit

    rng = np.random.default_rng(0)
    time = 1.7e9 + 3e4 * rng.normal(size=3000)
    effects = {"covariates": ["x2"], "centres": [1.7e9], "slopes": [[[0], [4e-5]], [[-3e-5], [0]]]}
    emissions = [{"family": "gaussian", "means": [[0], [2]], "variances": [[1], [1]]}]
    truth = HMM(emissions=emissions, start=[1, 0], transitions=[[0.9, 0.1], [0.2, 0.8]], transition_covariates=effects)
    x, states = truth.sample(seed=1, covariates=time)
    labelled = HMM(transition_covariates="x2").fit(x, labels=states)
    in_first = states[:-1] == "s1"
    peer = Logit(states[1:][in_first] == "s2", np.column_stack([1 + 0 * time, time - 1.7e9])[:-1][in_first]).fit(disp=0)
    slope = labelled.parameters(x, labels=states)["slopes[s1][s2][x2]"]
    assert (slope.value, slope.standard_error) == pytest.approx((peer.params[1], peer.bse[1]), rel=1e-4)
    hidden = HMM(2, transition_covariates="x2", start="stationary", starts=8).fit(x)
    assert hidden.report_.iterations < 100
    np.testing.assert_allclose(hidden.effects_["slopes"], effects["slopes"], atol=1e-5)
    assert_at_a_maximum(hidden, x)


def test_a_vector_autoregression_with_gaps_reaches_its_maximum():
    rng = np.random.default_rng(0)
    emission = {"family": "regression", "columns": ["x1", "x2"], "lags": 2, "intercepts": [[0, 0], [2, -1]]}
    emission |= {"coefficients": rng.normal(0, 0.3, (2, 2, 4)), "covariances": [[[1, 0.6], [0.6, 1]], np.eye(2)]}
    truth = HMM(emissions=[emission], start=[0.5, 0.5], transitions=[[0.95, 0.05], [0.1, 0.9]])
    x = truth.sample(1500, 0).observations + 1e4
    x[rng.random(x.shape) < 0.03] = np.nan
    model = HMM(2, lags=2, starts=8).fit(x)
    order = np.argsort(model.emissions_[0]["covariances"][:, 0, 1])[::-1]
    np.testing.assert_allclose(model.emissions_[0]["coefficients"][order], emission["coefficients"], atol=0.12)
    assert_at_a_maximum(HMM(2, lags=2, starts=8).fit(x - 1e4), x - 1e4)


def test_what_the_data_cannot_tell_is_said_to_be_unidentified():
    frame = GROWTH.assign(twice=2 * GROWTH["jobless"])
    estimates = HMM(1, covariates=["jobless", "twice"]).fit(frame).parameters(frame)
    assert [each.standing for each in estimates.values()][2:] == ["estimated"] * 2 + ["unidentified"] * 2
    frame = GROWTH.assign(constant=5.0)
    estimates = HMM(1, covariates=["jobless", "constant"]).fit(frame).parameters(frame)
    assert [each.standing for each in estimates.values()][2:] == ["unidentified", *["estimated"] * 2, "unidentified"]
    with pytest.warns(markovia.FitWarning, match="could still rise"):
        levels().parameters(X + 0.3)


@pytest.mark.parametrize("stay", [70, 300])
def test_long_stays_are_not_chopped_to_suit_the_limit(stay):
    x = np.random.default_rng(0).normal(np.repeat([0, 3] * 3, stay))
    np.testing.assert_allclose(HMM(2, durations="poisson").fit(x).mean_stays(), stay, rtol=0.05)


@pytest.mark.parametrize("stay", [70, 150, 300])
def test_poisson_stays_are_found_between_states_that_overlap(stay):
    rng = np.random.default_rng(0)
    states = np.tile([0, 1], 8 if stay < 100 else 3)
    x = rng.normal(np.repeat(1.5 * states, rng.poisson(stay, len(states))))
    np.testing.assert_allclose(HMM(2, durations="poisson").fit(x).mean_stays(), stay, rtol=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_rows_on_a_line_by_chance_do_not_become_a_state(seed):
    x = np.random.default_rng(seed).normal(size=130)
    variances = HMM(2, lags=4).fit(x).emissions_[0]["covariances"]
    assert variances.min() > variances.max() / 100


def test_prices_get_a_warning_and_their_returns_do_not():
    with pytest.warns(markovia.FitWarning, match="wanders"):
        HMM(2).fit(GDP["real_gdp"])
    assert not HMM(2, transform="log-return").fit(GDP["real_gdp"]).report_.warnings


def fitted_about(centre):
    """The same chain, with its odds stated at any centre."""
    emission = {"family": "gaussian", "columns": ["x1"], "means": [[0], [9]], "variances": [[1], [1]]}
    effects = {"covariates": ["x2"], "centres": [centre], "slopes": [[[0], [1]], [[0], [0]]]}
    transitions = [special.expit([-centre, centre]), [0.5, 0.5]]
    model = HMM(emissions=[emission], start=[1, 0], transitions=transitions, transition_covariates=effects)
    x = model.sample(seed=0, covariates=np.random.default_rng(0).normal(size=(400, 1))).observations
    return model.fit(x), x


@pytest.mark.parametrize("centre", [-150, -50, 60])
def test_the_optimum_does_not_depend_on_the_centre_of_a_covariate(centre):
    found, expected = (fitted_about(each)[0].report_.log_likelihood for each in (centre, 0))
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_probability_that_rounds_to_one_has_an_interval():
    model, x = fitted_about(-50)
    staying = model.parameters(x)["transitions[s1][s1]"]
    assert (staying.standing, staying.lower, staying.upper) == ("estimated", 1, 1)


def test_viterbi_training_converges_though_the_last_stay_is_cut_off():
    x = np.random.default_rng(0).normal(np.repeat([0, 3], 30))
    assert HMM(2, durations="poisson", viterbi=True).fit(x).report_.converged


@pytest.mark.parametrize("family", ["zero-inflated-gamma", "zero-inflated-log-normal"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore::markovia.FitWarning")
def test_the_bic_keeps_a_state_of_nothing_but_zeros(family, seed):
    random = np.random.default_rng(seed)
    is_moving = np.cumsum(random.random(400) > 0.92) % 2
    model = HMM(range(1, 3), family).fit(x := is_moving * random.gamma(2, 1, 400))
    assert np.mean(model.predict(x) == is_moving) > 0.98


def test_the_bic_is_not_won_by_a_spike_on_a_few_ties():
    x = np.random.default_rng(0).normal(size=150)
    x[[20, 70, 120]] = 1
    assert HMM(range(1, 4)).fit(x).states_ == ["s1"]


def test_labels_run_from_left_to_right_as_they_appear():
    phases, model = ["start", "middle", "end"], HMM(transitions="left-to-right")
    assert model.fit(X[:90], labels=np.repeat(phases, 30)).states_ == phases
    with pytest.raises(ModelError, match="no known place"):
        HMM(2, transitions="left-to-right").fit(X[:90], labels=[None] * 89 + ["after"])


def test_minus_one_is_an_unknown_label_and_never_silently_half_of_the_classes():
    chain, gapped = HMM().fit(labels=[0, 0, 1, -1, 1, 0, 0, 1]), HMM().fit(labels=[0, 0, 1, None, 1, 0, 0, 1])
    assert chain.to_dict() == gapped.to_dict()
    with pytest.raises(markovia.DataError, match="-1 means unknown"):
        HMM().fit(X[:4], labels=[-1, 1, 1, -1])


def test_rows_with_no_label_have_a_second_state_to_be_in():
    assert HMM().fit(X[:20], labels=["high"] * 5 + [None] * 15).to_dict()["states"] == ["high", "unlabelled1"]
    assert HMM().fit(X[:20], labels=["high"] * 20).to_dict()["states"] == ["high"]


def test_the_error_of_a_coefficient_ignores_the_offset_of_its_input():
    near, far = (HMM(1, lags=1).fit(x).parameters(x)["coefficients[s1][x1][x1 lag 1]"] for x in (X, X + 1e6))
    assert far.standard_error == pytest.approx(near.standard_error, rel=1e-3)


def test_centres_are_weighted_means_and_no_weight_is_no_influence():
    z = (np.arange(20_016) % 24 < 12) + np.repeat([0, 10], 10_008)
    table = pd.DataFrame({"x": np.resize(X, len(z)), "z": z})
    model = HMM(2, transition_covariates="z", starts=1).fit(table, [10_008] * 2, weights=[3, 1])
    assert model.effects_["centres"] == pytest.approx([3])
    alone = HMM(1, covariates="jobless").fit(GROWTH)
    beside = HMM(1, covariates="jobless").fit([GROWTH, GROWTH.assign(jobless=1e7)], weights=[1, 0])
    assert beside.report_.log_likelihood == pytest.approx(alone.report_.log_likelihood)


def test_a_step_that_lacks_an_input_is_no_observation():
    gapped = GROWTH.assign(jobless=GROWTH["jobless"].where(np.arange(len(GROWTH)) < 50))
    whole, part = (HMM(1, covariates="jobless").fit(each).report_ for each in (gapped, GROWTH[:50]))
    assert whole.bic == pytest.approx(part.bic)
    with pytest.raises(markovia.DataError, match="no observations"):
        HMM(1, lags=1).fit([1, np.nan, 2, np.nan, 4])


@pytest.mark.parametrize("family", ["exponential", "gamma", "log-normal", "beta"])
def test_a_constant_column_keeps_its_size(family):
    assert HMM(1, family).fit([0.01] * 20).sample(2000, 0).observations.mean() == pytest.approx(0.01, rel=0.1)


def test_an_exponentials_zero_has_no_residual():
    residuals = HMM(1, "exponential").fit([0, 1, 2]).residuals([0, np.log(2)])
    np.testing.assert_allclose(np.ravel(residuals), [np.nan, 0], atol=1e-9)


def test_combinations_with_no_meaning_are_refused():
    with pytest.raises(ModelError, match="durations cannot be combined"):
        HMM(2, durations="poisson", end=True).fit(X)
    with pytest.raises(ModelError, match="stationary start needs"):
        HMM(2, transitions="left-to-right", start="stationary").fit(X)
    with pytest.raises(ValueError, match="takes no prior"):
        HMM(2, "student-t", priors={"scales": markovia.Prior(1, 1)}).fit(X)


def test_hamiltons_model_through_supplied_likelihoods(series):
    """Its density depends on the last five regimes, so a state is a run of five."""
    growth = pd.read_csv(series / "hamilton_gnp.csv")["gnp_growth"].to_numpy()
    means, moves = np.array([-0.358811, 1.163516]), np.array([[0.754673, 0.245327], [0.095915, 0.904085]])
    weights = np.array([0.212923, 0.246983, 0.057521, -0.013486, 1])
    runs = np.array(list(itertools.product([0, 1], repeat=5)))
    follows = np.all(runs[:, None, 1:] == runs[None, :, :-1], axis=2)
    model = HMM(
        emissions="log-likelihood", start="stationary", transitions=follows * moves[np.ix_(runs[:, 4], runs[:, 4])]
    )
    errors = (np.lib.stride_tricks.sliding_window_view(growth, 5)[:, None] - means[runs]) @ weights
    assert model.score(stats.norm.logpdf(errors, scale=np.sqrt(0.5914))) == pytest.approx(-181.26339, abs=1e-5)
