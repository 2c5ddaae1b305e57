"""Pipes and large files give what a small file gives. A small --memory makes a file count as large."""

import gzip
import signal
import subprocess
import time

import numpy as np
import pytest

LARGE = ("--memory", "40M")
N_ROWS = 150_000


def table_of(ids, random):
    """Times rise within each sequence. The note needs quotes, and some go over two lines."""
    days = np.datetime64("1700-01-01") + np.arange(len(ids))
    levels = np.exp(np.cumsum(random.normal(0, 0.01, len(ids))) + 3 * (np.arange(len(ids)) // 7 % 2))
    notes = random.choice(["", '"a, b"', '"two\nlines"', "=1+1"], len(ids), p=[0.97, 0.01, 0.01, 0.01])
    rows = zip(ids, days, levels, notes, strict=True)
    return "id,date,x,w,note\n" + "".join(f"s{i},{day},{x:.6g},{1 + i % 3},{note}\n" for i, day, x, note in rows)


SHAPES = {
    "one": lambda random: np.zeros(N_ROWS, int),
    "in turn": lambda random: np.arange(N_ROWS) // 53,
    "interleaved": lambda random: random.integers(0, 9, N_ROWS),
}


@pytest.fixture(params=SHAPES)
def table(request):
    random = np.random.default_rng(1)
    return table_of(SHAPES[request.param](random), random)


@pytest.fixture
def lagged(levels):
    emission = {"family": "regression", "columns": ["x"], "lags": 1, "variances": [[0.1], [4]]}
    numbers = {"intercepts": [[0], [0.1]], "coefficients": [[[0.1]], [[-0.2]]]}
    return levels | {"transform": "log-return", "emissions": [emission | numbers]}


def split(text, n_numbers):
    """The text of the rows, and their last numbers."""
    rows = [line.rsplit(",", n_numbers) for line in text.replace("two\n", "").splitlines()[1:]]
    return [row[0] for row in rows], np.array([[cell or "nan" for cell in row[1:]] for row in rows], float)


def test_pipes_and_large_files_give_the_answers_of_a_whole_file(command, write, table, lagged):
    model, data, by_id = write("model.json", lagged), write("data.csv", table), ("--sequence", "id")

    def three_ways(verb, *more):
        yield command(verb, model, data, *by_id, *more)
        yield command(verb, model, data, *by_id, *more, *LARGE)
        yield command(verb, model, "-", *by_id, *more, stdin=table.encode())

    whole, large, piped = three_ways("decode")
    assert whole.out == large.out
    assert sorted(piped.out.splitlines()) == sorted(whole.out.splitlines())
    assert piped.out == whole.out or "may change places" in piped.err
    whole, *others = (split(each.out, 2) for each in three_ways("filter"))
    for rows, numbers in others:
        assert rows == whole[0]
        np.testing.assert_allclose(numbers, whole[1], rtol=1e-8)
    whole, *others = (each.json() for each in three_ways("score", "--json", "--weights", "w"))
    for other in others:
        assert other["log_likelihood"] == pytest.approx(whole["log_likelihood"], rel=1e-12)
        for found, expected in zip(other["sequences"], whole["sequences"], strict=True):
            assert found == expected | {"log_likelihood": pytest.approx(expected["log_likelihood"], rel=1e-11)}


def test_a_large_file_fits_as_it_would_in_memory(command, write, table, folder):
    arguments = ("fit", write("data.csv.gz", gzip.compress(table.encode(), 1)), "--sequence", "id", "--weights", "w")
    arguments += ("--max-iterations", 3)
    command(*arguments, "-c", "x", "-c", "note", "--transform", "log-return", "--starts", 1, "-o", "start.json", *LARGE)
    arguments += ("--init", "start.json")
    command(*arguments, "-o", "whole.json")
    command(*arguments, "-o", "large.json", *LARGE)
    assert (folder / "large.json").read_text() == (folder / "whole.json").read_text()


def test_symbols_and_labels_that_come_late_in_a_large_file_count(command, write):
    data = write("data.csv", "x,known\n" + "a,p\nb,\n" * N_ROWS + "c,q\n" * 9)
    whole, large = (command("fit", data, "--labels", "known", "--starts", 1, "-o", "-", *more) for more in ((), LARGE))
    assert large.json() == whole.json()
    assert large.json()["emissions"][0]["symbols"] == ["a", "b", "c"]


@pytest.mark.parametrize("cell", ["n/d", "-1"])
@pytest.mark.parametrize("verb", ["score model.json", "decode model.json", "fit -c x:gamma", "fit --transform log"])
def test_a_fault_far_into_a_large_file_has_its_line(command, write, lagged, verb, cell):
    write("model.json", lagged)
    data = write("data.csv", "x\n" + "1.5\n2.5\n" * (2 * N_ROWS) + f"{cell}\n1\n")
    assert f"data.csv:{4 * N_ROWS + 2}: " in command(*verb.split(), data, *LARGE, status=1).err


def test_a_large_file_is_sorted_though_only_its_end_is_out_of_order(command, write, levels):
    rows = [f"{1e9 + t:.0f},{t % 5}\n" for t in range(N_ROWS)]
    model, data = write("model.json", levels), write("data.csv", "time,x\n" + "".join([*rows[1:], rows[0]]))
    large = command("filter", model, data, *LARGE)
    assert "taken in time order" in large.err
    assert large.out == command("filter", model, data).out


def test_a_shuffled_count_is_sorted_in_a_large_file_though_another_sequence_has_ties(command, write, levels):
    shuffled = "".join(f"a,{t},{t}\n" for t in (2, 0, 3, 1, 4))
    text = "id,step,x\n" + shuffled + "".join(f"b,{t // 2},{t % 5}\n" for t in range(N_ROWS))
    arguments = "score", write("model.json", levels), write("data.csv", text), "--sequence", "id"
    large = command(*arguments, *LARGE)
    assert "taken in time order" in large.err
    assert large.out == command(*arguments).out


def test_a_large_file_is_read_in_the_style_that_its_first_megabytes_show(command, write, levels):
    model, text = write("model.json", levels), "a;x\n" + "a;1.234\n" * 20_000 + "a;0,5\n" * 2 * N_ROWS
    whole, large = (command("score", model, write("data.csv", text), "--json", *more).json() for more in ((), LARGE))
    assert large["log_likelihood"] == pytest.approx(whole["log_likelihood"], rel=1e-12)


def test_the_end_of_a_large_export_is_left_out(command, write, levels):
    text = "site,x\n" + "a,1\n" * (2 * N_ROWS) + ",\nTotal,9\n,\nSource: the weather office\n"
    score = command("score", write("model.json", levels), write("data.csv", text), "--json", *LARGE)
    assert score.json()["sequences"][0]["steps"] == 2 * N_ROWS
    assert score.err.count("is a total") == score.err.count("footer") == 1


def test_an_impossible_sequence_in_a_pipe_leaves_the_others(command, write, umbrella):
    umbrella["emissions"][0] |= {"symbols": ["U", "N", "X"], "probabilities": [[0.1, 0.9, 0], [0.8, 0.2, 0]]}
    model, text = write("model.json", umbrella), b"id,umbrella\na,U\nb,U\na,X\nb,N\na,U\n"
    scores = command("score", model, "-", "--sequence", "id", "--json", stdin=text).json()
    assert scores["log_likelihood"] is None
    assert [each["log_likelihood"] for each in scores["sequences"]] == [None, pytest.approx(np.log(0.195))]
    refusal = command("filter", model, "-", "--sequence", "id", stdin=text, status=1)
    assert "standard input:4: the sequence is impossible" in refusal.err


@pytest.mark.parametrize("verb", ["score", "filter", "decode"])
@pytest.mark.parametrize(
    ("times", "line"),
    [
        ("date 2024-01-01 2024-01-03 2024-01-02", 4),
        ("date 13/01/2024 12/01/2024 11/01/2024", 3),
        ("time 5 6 6 2", 5),
        ("t 3 2 1", 3),
    ],
)
def test_time_running_backwards_in_a_pipe_is_an_error(command, write, levels, verb, times, line):
    name, *cells = times.split()
    text = f"{name},x\n" + "".join(f"{cell},1\n" for cell in cells)
    refusal = command(verb, write("model.json", levels), "-", stdin=text.encode(), status=1)
    assert f"standard input:{line}: " in refusal.err and "goes back in time" in refusal.err
    assert refusal.out == ""
    command(verb, "model.json", "-", "--time", "none", stdin=text.encode())


@pytest.mark.parametrize("times", ["date 01/31/2024 02/01/2024", "date 31/01/2024 01/02/2024", "hour 22 23 0 1 22"])
def test_times_that_only_seem_to_go_back_pass(command, write, levels, times):
    name, *cells = times.split()
    text = f"{name},x\n" + "".join(f"{cell},1\n" for cell in cells)
    assert len(command("filter", write("model.json", levels), "-", stdin=text.encode()).rows()) == len(cells)


def test_a_file_on_standard_input_is_sorted(program, write, levels):
    with open(write("data.csv", "date,x\n2024-01-02,0\n2024-01-01,5\n")) as file:
        done = subprocess.run([program, "filter", write("model.json", levels), "-"], stdin=file, capture_output=True)
    assert done.returncode == 0 and b"newest first" in done.stderr


@pytest.mark.parametrize(("header", "ending"), [("x\n", "\n"), ("", "\n"), ("x\r\n", "\r\n"), ("Log 7\nx\n", "\n")])
def test_a_live_pipe_gets_each_belief_at_once(live, command, write, levels, header, ending):
    expected = command("filter", write("model.json", levels), "--observations", "0.5 4 NA 1").out.splitlines()
    pipe = live("filter", "model.json", "-")
    assert pipe.exchange(f"{header}0.5{ending}", 2) == expected[:2]
    assert pipe.exchange(f"4{ending}N", 1) == expected[2:3]
    assert pipe.exchange(f"A{ending}1{ending}", 2) == expected[3:]
    assert pipe.end() == [] and pipe.process.returncode == 0


def test_a_live_pipe_of_symbols_needs_no_header(live, folder):
    pipe = live("filter", "examples/umbrella.json", "-")
    assert pipe.exchange("U\n", 2)[1].startswith("U,Rainy,0.15789")
    assert pipe.exchange("N\n", 1)[0].startswith("N,Sunny")
    assert pipe.end() == []


@pytest.mark.parametrize(
    "log",
    [
        "time,x 10,1 11,1 9,1",
        "timestamp,x ,1 11,1 9,1",
        "created,seen,x 2020-01-01,2024-01-05,1 2020-01-01,2024-01-04,1",
        "when,x 1700000003,1 1700000002,1 1700000001,1",
    ],
)
def test_a_live_pipe_stops_when_time_goes_back(live, write, levels, log):
    header, first, *others, last = log.split()
    pipe = live("filter", write("model.json", levels), "-")
    pipe.exchange(f"{header}\n{first}\n", 2)
    for row in others:
        pipe.exchange(f"{row}\n", 1)
    pipe.process.stdin.write(f"{last}\n".encode())
    assert pipe.process.wait(30) == 1 and b"goes back in time" in pipe.process.stderr.read()


def test_sequences_whose_paths_never_agree_take_turns(command, write, levels):
    model = write("model.json", levels | {"transitions": [[1, 0], [0, 1]]})
    text = "id,x\n" + "a,0\nb,3\nc,0\n" * 30_000 + "d,3\n"
    piped = command("decode", model, "-", "--sequence", "id", stdin=text.encode())
    assert sorted(piped.out.splitlines()) == sorted(
        command("decode", model, write("data.csv", text), "--sequence", "id").out.splitlines()
    )


def test_a_live_pipe_gets_each_state_once_it_is_certain_even_if_another_sequence_is_silent(live, write, levels):
    pipe = live("decode", write("model.json", levels), "-", "--sequence", "id")
    assert pipe.exchange("id,x\na,1.4\nb,9\n", 1) == ["id,x,state"]
    assert pipe.exchange("b,-4\n", 1) == ["b,9,high"]
    assert pipe.exchange("a,9\na,0\n", 2) == ["a,1.4,high", "a,9,high"]
    assert sorted(pipe.end()) == ["a,0,low", "b,-4,low"]


def test_a_bound_on_delay_is_kept_in_pipes_and_files(live, command, write, levels):
    model = write("model.json", levels | {"transitions": [[1, 0], [0, 1]]})
    pipe = live("decode", model, "-", "--max-delay", 1)
    assert pipe.exchange("x\n0\n0\n", 2) == ["x,state", "0,low"]
    assert pipe.exchange("9\n", 1) == ["0,high"]
    assert pipe.end() == ["9,high"]
    assert command("decode", model, "--observations", "0 0 9", "--max-delay", 1).column("state") == [
        "low",
        *["high"] * 2,
    ]


@pytest.mark.parametrize("lag", [1, 3, 9])
def test_smoothing_with_a_lag_is_smoothing_the_rows_so_far(command, write, lagged, lag):
    model, values = write("model.json", lagged), ["1", "2", "2.1", "9", "9.5", "9.4", "1"]
    rows = command("smooth", model, "-", "--lag", lag, stdin="\n".join(["x", *values]).encode()).column("p_low")
    assert rows[:2] == ["", ""] and len(rows) == len(values)
    for t in range(2, len(values)):
        known = command("smooth", model, "--observations", " ".join(values[: t + lag + 1])).column("p_low")
        assert float(rows[t]) == pytest.approx(float(known[t]), rel=1e-8)


def test_a_pipe_and_a_file_far_larger_than_memory_pass_through(program, write, levels, folder):
    write("model.json", levels)
    rows = "yes '0.5\n3.5\n-0.5' | head -n 6000000"
    for line in [f"{rows} | X score model.json -", f"{rows} > data; X fit data --init model.json --max-iterations 1"]:
        done = subprocess.run(
            f"{line} --memory 30M --threads 1".replace("X", str(program)), shell=True, capture_output=True
        )
        assert done.returncode == 0 and b"6000000" in done.stdout, done.stderr


@pytest.mark.parametrize("joint", ["", " ", ",", ", "])
def test_one_long_line_of_symbols_is_streamed(command, write, joint):
    symbols, model = "UUNUN" * 200_000, "examples/umbrella.json"
    expected = command("score", model, write("table.csv", "\n".join(["umbrella", *symbols]))).out
    assert command("score", model, "-", *LARGE, stdin=joint.join(symbols).encode()).out == expected


def test_a_killed_fit_goes_on_to_the_same_model(program, command, write, levels, folder):
    command("sample", write("truth.json", levels), "-n", 60_000, "-o", "data.csv")
    arguments = ["fit", "data.csv", "-c", "x", "-k", "12", "--starts", "1", "--threads", "1", "-o", "model.json"]
    fit, journal = subprocess.Popen([program, *arguments, "--tolerance", "1e-12"]), folder / "model.journal"
    while not (journal.exists() and journal.stat().st_size > 20_000):
        assert fit.poll() is None
        time.sleep(0.01)
    fit.send_signal(signal.SIGKILL)
    fit.wait()
    journal.write_bytes(journal.read_bytes()[:-5])
    assert "going on from" in command(*arguments, "--max-iterations", 400).err
    resumed = (folder / "model.json").read_text()
    assert "going on from" not in command(*arguments, "--max-iterations", 400).err
    assert (folder / "model.json").read_text() == resumed and not journal.exists()


def test_a_file_that_is_no_journal_is_left_alone(command, write, folder):
    write("model.journal", "Dear diary")
    assert "not a journal" in command("fit", "examples/nile.csv", "-o", "model.json").err
    assert (folder / "model.journal").read_text() == "Dear diary"
