"""The command's options for labels, covariates, durations and diagnostics, against counts and closed forms."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

UMBRELLA = "examples/umbrella.json"


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


def fitted(command, *arguments):
    command("fit", *arguments, "-o", "fitted.json")
    return json.loads(Path("fitted.json").read_text())


def test_labels_alone_give_a_markov_chain_and_weights_count_sequences_again(command, write):
    write("days.csv", table(who="aaaabbb", sky="ssrrsrs", times="1111333"))
    model = fitted(command, "days.csv", "--labels", "sky", "--sequence", "who", "--weights", "times")
    moves = dict(zip(model["states"], model["transitions"], strict=True))
    assert dict(zip(model["states"], moves["s"], strict=True)) == pytest.approx({"s": 1 / 5, "r": 4 / 5})
    assert dict(zip(model["states"], moves["r"], strict=True)) == pytest.approx({"s": 3 / 4, "r": 1 / 4})


def test_one_state_with_a_covariate_and_a_lag_is_least_squares(command, write):
    y, z = np.random.default_rng(0).normal(size=(2, 60))
    write("data.csv", table(y=y, z=z))
    model = fitted(command, "data.csv", "-c", "y", "--covariate", "z", "--lags", 1, "--states", 1)
    inputs = np.column_stack([np.ones(59), y[:-1], z[1:]])
    expected, (scatter,), *_ = np.linalg.lstsq(inputs, y[1:])
    rows = command("parameters", "fitted.json", "data.csv").rows()
    found = [row for row in rows if row["name"].startswith(("intercepts", "coefficients"))]
    assert [float(row["value"]) for row in found] == pytest.approx(expected)
    errors = np.sqrt(scatter / 59 * np.diag(np.linalg.inv(inputs.T @ inputs)))
    assert [float(row["standard_error"]) for row in found] == pytest.approx(errors, rel=1e-4)

    assert 'future of "z"' in command("forecast", "fitted.json", "data.csv", status=1).err
    ahead = command("forecast", "fitted.json", "data.csv", "--future", write("future.csv", "z\n2\n")).rows()
    assert float(ahead[0]["mean_y"]) == pytest.approx(expected @ [1, y[-1], 2])
    drawn = command("sample", "fitted.json", "--covariates", "data.csv")
    assert [float(each) for each in drawn.column("z")] == pytest.approx(z)
    assert model["emissions"][0]["lags"] == 1


def test_each_sequence_finds_its_own_future_in_any_order(command, write):
    y, z = np.random.default_rng(0).normal(size=(2, 60))
    write("data.csv", table(id=np.repeat([3, 1, 2], 20), y=y, z=z))
    fitted(command, "data.csv", "-c", "y", "--covariate", "z", "--sequence", "id", "--states", 1)
    future = write("future.csv", "id,z\n2,20\n9,90\n3,30\n1,10\n")
    ahead = command("forecast", "fitted.json", "data.csv", "--sequence", "id", "--future", future)
    assert ahead.column("id") == ["3", "1", "2"]
    expected = np.polyval(np.polyfit(z, y, 1), [30, 10, 20])
    assert [float(mean) for mean in ahead.column("mean_y")] == pytest.approx(expected)


def test_the_best_paths_are_those_of_an_enumeration(command, umbrella):
    chances = umbrella["emissions"][0]["probabilities"]
    seen = [umbrella["emissions"][0]["symbols"].index(each) for each in "UUN"]

    def chance(path):
        moves = math.prod(umbrella["transitions"][a][b] for a, b in itertools.pairwise(path))
        return umbrella["start"][path[0]] * moves * math.prod(chances[k][x] for k, x in zip(path, seen, strict=True))

    paths = sorted(itertools.product(range(2), repeat=3), key=chance, reverse=True)
    found = command("paths", UMBRELLA, "--observations", "U U N", "--best", 3)
    for rank, path in enumerate(paths[:3], 1):
        assert found.column(f"path_{rank}") == [umbrella["states"][k] for k in path]


def test_residuals_of_a_plain_normal_are_its_standard_scores(command, write, levels):
    levels["emissions"][0] |= {"means": [[3], [3]], "variances": [[4], [4]]}
    found = command("residuals", write("model.json", levels), "--observations", "3 5 -1")
    assert [float(each) for each in found.column("residual_x")] == pytest.approx([0, 1, -2], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ("--start stationary", "start_is"),
        ("--end", "end"),
        ("--durations poisson --longest-stay 30", "durations"),
        ("--transition-covariate z", "effects"),
        ("--topology left-to-right --viterbi", "transitions"),
        ("--sticky 5 --pseudocount 1", "transitions"),
    ],
)
def test_each_kind_of_chain_is_fitted_saved_and_used(command, write, options, key):
    random = np.random.default_rng(1)
    truth = np.repeat([0, 1], 25) if "left" in options else np.repeat([0, 1] * 6, random.integers(4, 9, 12))
    write("data.csv", table(x=10 * truth + random.normal(size=len(truth)), z=random.normal(size=len(truth))))
    assert key in fitted(command, "data.csv", "-c", "x", "--starts", 3, "--errors", *options.split())
    assert command("decode", "fitted.json", "data.csv").column("state") == [f"s{k + 1}" for k in truth]
    for name in ("moves", "residuals", "smooth"):
        assert "nan" not in command(name, "fitted.json", "data.csv").out.lower()
    assert "s2" in command("show", "fitted.json").out


def test_stays_have_room_for_the_longest_labelled_run(command, write):
    states = np.repeat([0, 1, 0, 1], [150, 20, 170, 25])
    write("data.csv", table(x=states + np.random.default_rng(2).normal(size=len(states)), kind=states))
    model = fitted(command, "data.csv", "-c", "x", "--labels", "kind", "--durations", "poisson")
    assert model["durations"]["mean_stays"][0] == pytest.approx(160, rel=1e-3)


def test_labels_run_from_left_to_right_as_they_appear(command, write):
    phases = ["start", "middle", "end"]
    write("data.csv", table(x=np.random.default_rng(0).normal(size=30), phase=np.repeat(phases, 10)))
    options = ["data.csv", "-c", "x", "--labels", "phase", "--topology", "left-to-right"]
    assert fitted(command, *options)["states"] == phases
    assert "no known place" in command("fit", *options, "--states", 4, status=2).err


def test_labels_that_differ_only_in_case_need_a_sketch(command, write):
    write("data.csv", table(x=[1, 2, 8, 9, 3, 7], kind="hhHHhH"))
    assert "only in case" in command("fit", "data.csv", "-c", "x", "--labels", "kind", status=1).err
    sketch = {"format": "markovia/1", "states": ["h", "H"], "emissions": [{"family": "gaussian", "columns": ["x"]}]}
    model = fitted(command, "data.csv", "--init", write("sketch.json", sketch), "--labels", "kind")
    np.testing.assert_allclose(model["emissions"][0]["means"], [[2], [8]])


def test_a_range_of_states_keeps_the_lowest_bic(command):
    found = command("fit", "examples/nile.csv", "-c", "volume", "--states", "1..3", "--starts", 8, "--json").json()
    assert [each["states"] for each in found["candidates"]] == [1, 2, 3]
    assert found["bic"] == min(each["bic"] for each in found["candidates"])
    assert found["log_likelihood"] == pytest.approx(-629.8045, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--states 3..2", 2, "a range"),
        ("--labels nowhere", 1, "nowhere"),
        ("--weights x", 1, "data.csv:3"),
        ("--durations weekly", 2, "weekly"),
        ("--durations poisson --end", 1, "durations"),
        ("--freeze means", 2, "--init"),
    ],
)
def test_options_that_cannot_work_are_refused(command, write, options, status, words):
    write("data.csv", table(x=[1, 2, 3, 4, 9, 8]))
    assert words in command("fit", "data.csv", "-c", "x", *options.split(), status=status).err
