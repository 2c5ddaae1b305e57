"""Worked examples and numerically hard cases, whose answers are known exactly."""

import json
from pathlib import Path

import pytest

CASES = [
    case for file in sorted(Path(__file__).parents[1].glob("cases/*.json")) for case in json.loads(file.read_text())
]


def as_csv(case):
    columns, observations = case["model"]["emissions"][0]["columns"], case["observations"]
    runs = observations["runs"] if isinstance(observations, dict) else [(value, 1) for value in observations]
    text = ",".join(columns) + "\n"
    for value, count in runs:
        cells = value if isinstance(value, list) else [value] * len(columns)
        text += (",".join("NA" if cell is None else str(cell) for cell in cells) + "\n") * count
    return text


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_command_gives_the_exact_answer(command, write, case):
    files, expected = (write("model.json", case["model"]), write("data.csv", as_csv(case))), case["expect"]
    if "refused_naming" in expected:
        assert expected["refused_naming"] in command("decode", *files, status=1).err
        return
    assert command("score", *files, "--json").json()["log_likelihood"] == pytest.approx(
        expected["log_likelihood"], rel=1e-12
    )
    decoded = command("decode", *files, "--json").json()["sequences"][0]
    assert decoded["log_probability"] == pytest.approx(expected["path_log_probability"], rel=1e-12)
    if "path" in expected:
        assert decoded["states"] == expected["path"]
    for verb, key in (("filter", "filtered"), ("smooth", "smoothed")):
        lines = command(verb, *files).out.splitlines() if key in expected else []
        for step, truth in expected.get(key, {}).items():
            found = [float(cell) for cell in lines[1 + int(step)].split(",")[-len(truth) :]]
            assert found == pytest.approx(truth, abs=1e-10)
