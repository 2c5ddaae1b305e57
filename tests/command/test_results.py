"""What the commands write."""

import math
import random
import shlex
import stat

import pytest

UMBRELLA = "examples/umbrella.json"
COMMANDS = ["fit", "score", "decode", "filter", "smooth", "forecast", "sample", "explain", "show"]
COMMANDS += ["paths", "moves", "residuals", "parameters", "report"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_each_help_runs(command, write, umbrella, levels, name):
    write("umbrella.json", umbrella)
    levels["emissions"][0]["columns"] = ["Close"]
    write("model.json", levels)
    write("prices.csv", "Close\n" + "\n".join(str(100 + t * t % 17) for t in range(50)))
    assert name in command("--help").out
    example = shlex.split(command(name, "--help").out.split("Example:")[1])
    assert example[:2] == ["markovia", name]
    command(*example[1:])


def test_interleaved_sequences_keep_their_rows(command, write):
    data = write("data.csv", "who,umbrella\na,U\nb,N\na,U\nb,N\na,N\n")
    score = command("score", UMBRELLA, data, "--sequence", "who", "--json").json()
    assert [(each["id"], each["steps"]) for each in score["sequences"]] == [("a", 3), ("b", 2)]
    assert math.exp(score["sequences"][0]["log_likelihood"]) == pytest.approx(0.09237)
    assert command("decode", UMBRELLA, data, "--sequence", "who").column("state") == [
        "Rainy",
        "Sunny",
        "Rainy",
        "Sunny",
        "Sunny",
    ]
    assert command("forecast", UMBRELLA, data, "--sequence", "who", "--steps", 2).column("who") == list("aabb")


def test_an_impossible_sequence_scores_minus_infinity(command, write, umbrella):
    umbrella["transitions"] = umbrella["emissions"][0]["probabilities"] = [[1, 0], [0, 1]]
    files = write("model.json", umbrella), write("data.csv", "umbrella\nU\nU\nN\nU\n")
    assert command("score", *files, "--json").json()["log_likelihood"] is None
    assert "-inf" in command("score", *files).out
    for verb in ("decode", "filter", "smooth", "forecast", "explain"):
        error = command(verb, *files, status=1).err
        assert "data.csv:4: the sequence is impossible" in error
        assert "step 3" in error


def test_a_transform_leaves_each_first_row_empty(command, write, levels):
    data = write("data.csv", "id,x\na,1\na,1\na,20\nb,5\nb,100\n")
    model = write("model.json", levels | {"transform": "log-return"})
    rows = command("smooth", model, data, "--sequence", "id").rows()
    assert [row["state"] for row in rows] == ["", "low", "high", "", "high"]
    assert rows[0]["p_low"] == ""
    plain = command("smooth", write("plain.json", levels), "--observations", f"0 {math.log(20)}")
    assert [row["p_low"] for row in rows[1:3]] == plain.column("p_low")
    assert "mean_log_return_x" in command("forecast", model, data).out


@pytest.mark.parametrize("transform", ["log", "difference", "log-return"])
def test_a_sample_reads_back_through_its_transform(command, write, levels, transform):
    model, plain = write("model.json", levels | {"transform": transform}), write("plain.json", levels)
    scores = [
        command("score", each, "-", "--json", stdin=command("sample", each).out.encode()).json()
        for each in (model, plain)
    ]
    assert scores[0]["sequences"][0]["steps"] == 100
    assert scores[0]["log_likelihood"] == pytest.approx(scores[1]["log_likelihood"], rel=1e-10)


def test_samples_follow_the_seed(command):
    first, again, other = (command("sample", UMBRELLA, "--length", 4000, "--seed", seed) for seed in (1, 1, 2))
    assert first.out == again.out != other.out
    assert first.column("state").count("Sunny") / 4000 == pytest.approx(4 / 7, abs=0.04)


def test_an_input_column_makes_way_for_a_result(command, write):
    data = write("data.csv", "state,input_state,p_Sunny,umbrella\nOhio,x,y,U\n")
    assert command("filter", UMBRELLA, data).out.startswith(
        "input_input_state,input_state,input_p_Sunny,umbrella,state,p_Sunny,p_Rainy\nOhio,"
    )


def test_a_forecast_gives_symbol_probabilities(command):
    row = command("forecast", UMBRELLA, "--observations", "U U N").rows()[0]
    sunny = (0.07119 * 0.7 + 0.02118 * 0.4) / 0.09237
    assert (row["step"], float(row["p_Sunny"])) == ("1", pytest.approx(sunny))
    assert float(row["p_umbrella_U"]) == pytest.approx(0.1 * sunny + 0.8 * (1 - sunny))


def test_explain_shows_the_arithmetic_and_where_shortcuts_fail(command, write, umbrella):
    text = command("explain", UMBRELLA, "--observations", "U U N").out.replace("\N{MULTIPLICATION SIGN}", "*")
    assert "(0.06 * 0.7 + 0.32 * 0.4) * 0.1" in text
    assert "= 0.055296  ← Rainy" in text
    umbrella["transitions"], umbrella["start"] = [[0.9, 0.1], [0.1, 0.9]], [0.5, 0.5]
    umbrella["emissions"][0]["probabilities"] = [[0.4, 0.6], [0.6, 0.4]]
    assert "is 0.018, against 0.108" in command("explain", write("sticky.json", umbrella), "--observations", "U N").out
    assert "up to 200 steps" in command("explain", UMBRELLA, "--observations", "U " * 201, status=1).err


def test_show_gives_the_long_run_and_mean_stays(command, umbrella):
    assert "Sunny 0.6 0.5714 3.3" in " ".join(command("show", UMBRELLA).out.split())
    assert command("show", UMBRELLA, "--json").json() == umbrella


def test_a_formula_stays_text_and_reads_back(command, write, umbrella):
    umbrella["states"][1], umbrella["emissions"][0]["symbols"] = "=1+1", ['@a,"b"', "'-x"]
    model = write("model.json", umbrella)
    sample = command("sample", model)
    assert set(sample.column("umbrella")) == {'\'@a,"b"', "''-x"}
    decoded = command("decode", model, "-", stdin=sample.out.encode())
    assert decoded.column("umbrella") == sample.column("umbrella")
    assert set(decoded.column("state")) == {"Sunny", "'=1+1"}


def test_output_replaces_a_file_only_when_whole(command, write, folder):
    (folder / "link.csv").symlink_to(write("out.csv", "old"))
    (folder / "out.csv").chmod(0o600)
    command("decode", UMBRELLA, "--observations", "U X", "-o", "link.csv", status=1)
    assert (folder / "out.csv").read_text() == "old"
    command("decode", UMBRELLA, "--observations", "U", "-o", "link.csv")
    assert (folder / "out.csv").read_text() == "umbrella,state\nU,Rainy\n"
    assert stat.S_IMODE((folder / "out.csv").stat().st_mode) == 0o600
    assert "is an input" in command("decode", UMBRELLA, "out.csv", "-o", "link.csv", status=1).err
    assert "No space left" in command("sample", UMBRELLA, "-o", "/dev/full", status=1).err


def test_numbers_are_read_and_probabilities_written_as_the_standard_library_does(command, write, levels):
    """With two states alike but for a supplied log-likelihood, the filter gives back 1 / (1 + exp(-x))."""
    levels["transitions"] = [[0.5, 0.5]] * 2
    levels["emissions"] = [{"family": "log-likelihood", "columns": ["a", "b"]}]
    draw = random.Random(1)
    texts = [f"{draw.choice([-1, 1]) * 10 ** draw.uniform(-4, 2.6):.{draw.randint(1, 17)}g}" for _ in range(3000)]
    texts += [repr(math.log(p / (1 - p))) for k in range(1, 20) for p in (10.0**-k, 0.99999999998 * 10.0**-k)]
    data = write("data.csv", "a,b\n" + "".join(f"{text},0\n" for text in texts))
    for text, written in zip(texts, command("filter", write("m.json", levels), data).column("p_low"), strict=True):
        assert float(written) == pytest.approx(1 / (1 + math.exp(-float(text))), rel=6e-10, abs=0)
        assert written == f"{float(written):.10g}"
