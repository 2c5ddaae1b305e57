"""Model files, as people write them and as they get them wrong."""

from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[1] / "cases" / "models"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "markovia/9"}, 'format "markovia/9" is unknown'),
        ({"transition": []}, 'unknown key "transition"'),
        ({"start": [1]}, '"start" must be a list with an entry for each of the 2 states'),
        ({"states": ["a", 2]}, "must be a name in quotes"),
        ({"transitions": [[1, 0], [1]]}, '"transitions" of state "high" must be a list of 2 numbers'),
        ({"transitions": {"low": {"mid": 1}}}, '"mid" is not one of the states'),
        ({"transitions": {"low": {"low": 1}}}, 'state "high": the probabilities sum to 0'),
        ({"emissions": []}, "at least one emission"),
        ({"emissions": [{"family": "poisson", "columns": ["x"], "rate": [1, 2]}]}, 'emission 1: unknown key "rate"'),
        ({"emissions": [{"family": "poisson", "columns": ["x"]}]}, 'emission 1: "rates" is missing'),
        ({"emissions": [{"family": "poisson", "columns": ["x"], "rates": [1, None]}]}, 'state "high" must be a number'),
    ],
)
def test_a_bad_model_is_refused_with_its_place(command, write, levels, change, words):
    error = command("show", write("model.json", levels | change), status=1).err
    assert error.startswith("markovia: model.json: ")
    assert words in error


def test_broken_json_is_refused_with_its_line(command, write):
    assert "model.json:2:" in command("show", write("model.json", '{"format":\n markovia}'), status=1).err
    assert "cannot open" in command("show", "absent.json", status=1).err


def test_sparse_transitions_mean_the_same_as_a_matrix(command, write, levels):
    matrix = write("matrix.json", levels | {"transitions": [[0.9, 0.1], [0, 1]]})
    sparse = write("sparse.json", levels | {"transitions": {"high": {"high": 1}, "low": {"high": 0.1, "low": 0.9}}})
    assert command("show", sparse, "--json").out == command("show", matrix, "--json").out


def test_a_kept_model_of_each_format_gives_its_old_answers(command, write):
    """These files are never replaced. The tagger's and the recogniser's are tested with their commands."""
    assert command("score", CASES / "discrete-1.json", "examples/nile.csv", "--json").json()[
        "log_likelihood"
    ] == pytest.approx(-629.8045)
    assert command("score", CASES / "continuous-1.json", "examples/nile.csv", "--json").json()[
        "log_likelihood"
    ] == pytest.approx(-633.4646)
    genes = command("genes", "examples/lac.fna", "--model", CASES / "genes-1.model.gz").out
    assert [line.split()[3] for line in genes.splitlines() if "CDS" in line] == ["3", "249", "926", "2231"]
    rich = write("rich.fna", ">rich\n" + "GCGGCCGATA" * 1000)
    assert "the model's genome had 52%" in command("genes", rich, "--model", CASES / "genes-1.model.gz").err
    structure = command(
        "structure", "predict", "examples/ubiquitin.fasta", "--model", CASES / "structure-1.model.gz"
    ).out
    assert (
        "".join(structure.splitlines()[1:])
        == "CEEEEEECCCCEEEEEECCCCCHHHHHHHHHHHCCCCCCCCEEEEEEEECCCCCEEEEEECCCCCEEEEEEEEECC"
    )
