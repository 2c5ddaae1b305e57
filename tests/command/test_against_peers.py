"""The last rung of the ladder: hmmlearn and SciPy."""

import json

import numpy as np
import pytest
from hmmlearn import hmm
from scipy import stats

LENGTHS = [3000, 40, 1, 200]


def peer_and_emission(kind, rng):
    options = {"n_components": 3, "init_params": "", "n_iter": 1}
    if kind == "categorical":
        peer = hmm.CategoricalHMM(n_features=4, **options)
        peer.emissionprob_ = rng.dirichlet(np.ones(4), 3)
        return peer, {
            "family": kind,
            "columns": ["a"],
            "symbols": list("0123"),
            "probabilities": peer.emissionprob_.tolist(),
        }
    if kind == "poisson":
        peer = hmm.PoissonHMM(**options)
        peer.lambdas_ = rng.uniform(1, 30, (3, 1))
        return peer, {"family": kind, "columns": ["a"], "rates": peer.lambdas_[:, 0].tolist()}
    peer = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, **options)
    peer.n_features, peer.means_ = 2, rng.normal(0, 2, (3, 2))
    matrices = stats.wishart(5, np.eye(2) / 5).rvs(3, random_state=rng)
    peer.covars_ = {"full": matrices, "tied": matrices[0], "diag": rng.uniform(0.5, 2, (3, 2))}[kind]
    emission = {"family": "gaussian", "columns": ["a", "b"], "covariance": kind, "means": peer.means_.tolist()}
    if kind == "diag":
        return peer, emission | {"variances": np.diagonal(peer.covars_, axis1=1, axis2=2).tolist()}
    return peer, emission | {"covariances": peer.covars_.tolist()}


@pytest.mark.parametrize("kind", ["categorical", "poisson", "full", "diag", "tied"])
def test_inference_and_an_em_step_agree_with_hmmlearn(command, write, folder, kind):
    rng = np.random.default_rng(1)
    peer, emission = peer_and_emission(kind, rng)
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3)
    chain = {"states": list("012"), "start": peer.startprob_.tolist(), "transitions": peer.transmat_.tolist()}
    model = write("model.json", {"format": "markovia/1", **chain, "emissions": [emission]})
    values, _ = peer.sample(sum(LENGTHS), random_state=1)
    rows = np.column_stack([np.repeat(range(len(LENGTHS)), LENGTHS), values])
    np.savetxt("data.csv", rows, "%.17g", ",", header=",".join(["id", *emission["columns"]]), comments="")
    data = ("data.csv", "--sequence", "id")

    assert command("score", model, *data, "--json").json()["log_likelihood"] == pytest.approx(
        peer.score(values, LENGTHS), rel=1e-12
    )
    # Repeated symbols make different paths tie exactly, so a path is judged by its probability.
    path = np.array(command("decode", model, *data).column("state"), dtype=int)
    firsts = np.isin(np.arange(len(path)), np.cumsum([0, *LENGTHS]))
    moves = np.where(firsts, peer.startprob_[path], peer.transmat_[np.roll(path, 1), path])
    emitted = peer._compute_log_likelihood(values)[np.arange(len(path)), path]
    assert np.log(moves).sum() + emitted.sum() == pytest.approx(peer.decode(values, LENGTHS)[0], rel=1e-13)
    smoothed = np.array(command("smooth", model, *data).column("p_1"), dtype=float)
    np.testing.assert_allclose(smoothed, peer.predict_proba(values, LENGTHS)[:, 1], atol=1e-9)

    command("fit", *data, "--init", model, "--max-iterations", 1, "-o", "stepped.json")
    stepped = json.loads((folder / "stepped.json").read_text())
    peer.fit(values, LENGTHS)
    np.testing.assert_allclose(stepped["transitions"], peer.transmat_, atol=1e-9)
    for field, attribute in {
        "probabilities": "emissionprob_",
        "rates": "lambdas_",
        "means": "means_",
        "covariances": "covars_",
    }.items():
        if field in emission:
            np.testing.assert_allclose(
                np.ravel(stepped["emissions"][0][field]), getattr(peer, attribute).ravel(), atol=1e-8
            )


@pytest.mark.parametrize("rates", [(0.2, 3), (40, 900), (9e5, 9.01e5), (2e6, 2.001e6), (1e10, 1.00001e10)])
def test_count_intervals_agree_with_scipy(command, write, levels, rates):
    model = write("model.json", levels | {"emissions": [{"family": "poisson", "columns": ["n"], "rates": rates}]})
    row = command("forecast", model, "--observations", "NA", "--level", 0.9).rows()[0]
    weights = np.array([0.55, 0.45])
    assert float(row["mean_n"]) == pytest.approx(weights @ rates, rel=1e-12)
    for bound, share in (("lower_n", 0.05), ("upper_n", 0.95)):
        below, at = (weights @ stats.poisson.cdf(int(row[bound]) - back, rates) for back in (1, 0))
        assert below < share <= at
