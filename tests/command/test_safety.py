"""Limits, and what is left on disk when a run cannot finish."""

import gzip
import itertools
import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from voices import save, say

UMBRELLA = "examples/umbrella.json"
MEGABYTE = 10**6


@pytest.fixture
def capped(program, folder):
    """Runs a shell's line under a limit. A sanitizer needs more address space than any cap allows."""

    def run(line, limit=resource.RLIMIT_AS, amount=200 * MEGABYTE):
        if limit == resource.RLIMIT_AS and b"__asan_init" in program.read_bytes():
            pytest.skip("the command is sanitized")
        done = subprocess.run(
            line.replace("markovia ", f"{program} "),
            shell=True,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(limit, (amount, amount)),
            timeout=60,
        )
        assert done.returncode == 1, done.stderr
        return done.stderr.decode()

    return run


@pytest.mark.parametrize("filler", ["1", "A", ",", '"', " "])
@pytest.mark.parametrize("verb", ["fit", "show"])
def test_a_line_of_a_gigabyte_is_refused_in_little_memory(capped, verb, filler):
    refusal = capped(f"head -c 1000000000 /dev/zero | tr '\\0' '{filler}' | markovia {verb} -")
    assert "standard input:1: the line is longer than the limit of 64 MiB" in refusal


def test_a_quotation_that_never_ends_is_refused_in_little_memory(capped):
    assert "standard input:2: the row is longer" in capped("(printf 'x\\n\"'; yes 1234567) | markovia fit -")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"states": 10**9}, '"states" must be a list of names'),
        ({"emissions": [{"family": "gaussian", "columns": [f"c{i}" for i in range(4000)]}]}, "it has far fewer"),
        (
            {"emissions": [{"family": "gaussian-mixture", "components": 4000, "columns": list("abcdefgh" * 99)}]},
            "limit",
        ),
        ({"emissions": [{"family": "regression", "lags": 10**9, "columns": ["x"]}]}, "256"),
        ({"durations": {"family": "poisson", "longest": 10**9, "mean_stays": [2, 2]}}, "65,536"),
    ],
)
def test_a_model_that_claims_a_vast_size_is_refused_in_little_memory(capped, write, levels, change, words):
    assert words in capped(f"markovia show {write('model.json', levels | change)}")


def test_other_limits_are_named(command, write):
    assert "limited to 1000000" in command("fit", "examples/nile.csv", "--states", 10**9, status=1).err
    assert (
        "100000 columns"
        in command(
            "fit", write("wide.csv", ",".join(f"c{i}" for i in range(100001)) + "\n1" + ",1" * 100000), status=1
        ).err
    )
    assert "depth" in command("show", write("deep.json", "[" * 100000), status=1).err


def test_a_job_that_needs_too_much_memory_says_so(capped, write, levels):
    write("model.json", levels)
    write("bomb.gz", gzip.compress(b"x\n" + b"1\n" * (20 * MEGABYTE), 1))
    assert "limit of 50 MB" in capped("markovia smooth model.json bomb.gz --memory 50M")
    assert "limit of 200 MB" in capped("markovia smooth model.json bomb.gz --memory 1G")
    assert "out of memory" in capped(f"markovia paths {UMBRELLA} --observations U --draws {10**12}")


@pytest.mark.parametrize("verb", ["fit examples/nile.csv", f"sample {UMBRELLA}"])
def test_a_full_disk_leaves_the_old_file(capped, write, folder, verb):
    assert "cannot write" in capped(f"markovia {verb} -o {write('old', 'good')}", resource.RLIMIT_FSIZE, 100)
    assert {path.name for path in folder.iterdir()} == {"examples", "old"}
    assert (folder / "old").read_text() == "good"


@pytest.mark.parametrize("length", [100, 10**6])
def test_a_full_disk_leaves_the_old_gzipped_file(capped, write, folder, length):
    line = f"markovia sample {UMBRELLA} -n {length} -o {write('old.gz', 'good')}"
    assert "cannot write it: File too large" in capped(line, resource.RLIMIT_FSIZE, 30)
    assert {path.name for path in folder.iterdir()} == {"examples", "old.gz"}
    assert (folder / "old.gz").read_text() == "good"


def test_an_output_named_gz_is_gzipped_in_the_format_that_its_name_asks_for(command, folder):
    command("fit", "examples/nile.csv", "-o", "model.json.gz")
    assert json.loads(gzip.decompress((folder / "model.json.gz").read_bytes()))["states"] == ["s1", "s2"]
    for name, options in ("path.csv.gz", []), ("path.json.gz", ["--json"]):
        arguments = "decode", "model.json.gz", "examples/nile.csv"
        command(*arguments, "-o", name)
        assert gzip.decompress((folder / name).read_bytes()).decode() == command(*arguments, *options).out
    assert "cannot write a .xlsx file" in command(*arguments, "-o", "path.xlsx", status=2).err


@pytest.mark.parametrize(("name", "options"), [("path.csv", []), ("path.json", ["--json"])])
def test_a_drawing_never_goes_into_the_output_file(command, folder, name, options):
    arguments = "decode", UMBRELLA, "--observations", "U U N"
    assert command(*arguments, "--plot", "-o", name).out == command(*arguments, "--plot").out
    assert (folder / name).read_text() == command(*arguments, *options).out


def test_only_one_file_comes_from_standard_input(command):
    assert "only one file" in command("score", "-", "-", stdin=Path(UMBRELLA).read_bytes(), status=2).err


def test_a_cut_off_gzip_leaves_the_old_model(command, write, folder):
    data = write("data.gz", gzip.compress(Path("examples/nile.csv").read_bytes())[:-40])
    assert "cut off" in command("fit", data, "-o", write("model.json", "good"), status=1).err
    assert (folder / "model.json").read_text() == "good"


def test_a_closed_pipe_costs_no_model(command, program):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([program, "fit", "examples/nile.csv", "-o", "model.json"], stdout=writing)
    assert done.returncode == -signal.SIGPIPE
    command("show", "model.json")


def test_notes_never_go_into_the_output_of_a_run_with_no_standard_error(program, folder, write, levels):
    data = write("data.csv", "year,x\n2,1\n1,2\n")
    subprocess.run(f"{program} report {write('m.json', levels)} {data} -o out 2>&- <&-", shell=True, check=True)
    assert "markovia: " not in (folder / "out").read_text()


@pytest.mark.parametrize("verb", ["fit", f"decode {UMBRELLA}", f"report {UMBRELLA}"])
def test_the_data_is_never_the_output(command, write, folder, verb):
    os.link(write("data.csv", "umbrella\nU\nN\n"), "twin.csv")
    assert "is an input" in command(*verb.split(), "data.csv", "-o", "twin.csv", status=1).err
    assert (folder / "data.csv").read_text() == "umbrella\nU\nN\n"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def seconds_used(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return int(fields[11]) / os.sysconf("SC_CLK_TCK")


def start(program, *arguments):
    """Signals get their usual meaning, even if the tests run in the background."""
    return subprocess.Popen(
        [program, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize(("number", "states"), [(signal.SIGINT, "40"), (signal.SIGTERM, "2..60")])
def test_an_interrupted_fit_offers_its_best_model_beside_the_old_one(
    command, program, write, folder, levels, number, states
):
    command("sample", write("truth.json", levels), "-n", 3000, "-o", "data.csv")
    fit = start(
        program, "fit", "data.csv", "-c", "x", "-k", states, "--starts", 5000, "-o", write("model.json", "good")
    )
    wait_until(lambda: seconds_used(fit) > 1)
    fit.send_signal(number)
    message = fit.communicate(timeout=60)[1]
    assert fit.returncode == -number
    assert (folder / "model.json").read_text() == "good"
    score = command("score", "model.interrupted.json", "data.csv", "--json").json()["log_likelihood"]
    assert f"log-likelihood of {score:.4f}, is in model.interrupted.json" in message
    assert score > command("score", "truth.json", "data.csv", "--json").json()["log_likelihood"] - 100
    command("fit", "data.csv", "--init", "model.interrupted.json", "--max-iterations", 1)


def test_an_interrupted_result_leaves_no_file(program, write, folder):
    sample = start(program, "sample", UMBRELLA, "-n", 20 * MEGABYTE, "-o", write("old", "good"))
    wait_until(lambda: list(folder.glob("*.tmp")))
    sample.send_signal(signal.SIGINT)
    assert sample.wait() == -signal.SIGINT
    assert {path.name for path in folder.iterdir()} == {"examples", "old"}
    assert (folder / "old").read_text() == "good"


@pytest.mark.parametrize(
    "verb",
    [
        "fit --starts 1 --max-iterations 2 -c SKY -c x data.gz",
        "decode model.json data.gz",
        "decode model.json --max-delay 1 data.gz",
        "tag train words --passes 1",
        "tag apply tagger examples/story.txt --probabilities",
        "structure predict examples/ubiquitin.fasta",
        "genes examples/ecoli-start.fna.gz --threads 1 --circular",
        "profile build examples/fingers.sto",
        "profile search fingers examples/fingers.fasta --threads 1",
        "profile align fingers examples/fingers.fasta",
        "speech train recordings --threads 1 --components 1 --states 1",
        "speech align speech recordings --threads 1",
        "speech recognize speech recordings --threads 1 --lm language",
        "match examples/town.osm examples/drive.gpx --geojson /dev/null",
    ],
)
def test_each_allocation_of_the_command_may_fail(program, command, write, folder, levels, verb):
    """The C library's own may fail harmlessly, and the result is then the usual one."""
    shim = program.parent / "tests" / "libfailing-malloc.so"
    if not shim.exists():
        pytest.skip("this build has no failing allocator")
    write("model.json", levels)
    write("data.gz", gzip.compress("day;x;sky\n03.01.2024;1,5;é\n02.01.2024;0;U\n01.01.2024;4;U\n".encode()))
    command("tag", "train", write("words", "é/X b/Y"), "-o", "tagger")
    command("profile", "build", "examples/fingers.sto", "-o", "fingers")
    write("speech", (Path(__file__).parents[1] / "cases" / "models" / "speech-1.model.gz").read_bytes())
    write("recordings", f"audio,text\n{save('a.wav', say('on yes')[0])},on yes\n")
    write("language", "\\data\\\n\\1-grams:\n-1 on\n-1 <unk>\n\\end\\\n")
    arguments = [program, *verb.split(), "-o", "out"]
    subprocess.run(arguments, check=True, capture_output=True)
    usual = (folder / "out").read_bytes()
    for turn in itertools.count():
        write("out", "old")
        done = subprocess.run(arguments, capture_output=True, env={"LD_PRELOAD": shim, "FAIL_AT": str(turn)})
        if not (folder / "failed").exists():
            break
        (folder / "failed").unlink()
        assert done.returncode == 0 or (done.returncode == 1 and b"memory" in done.stderr), (turn, done.stderr)
        assert (folder / "out").read_bytes() in ([usual, b"old"] if done.returncode else [usual]), turn
    assert turn > 40
    assert not list(folder.glob("*.tmp"))


def test_control_characters_never_reach_the_terminal(command, write, umbrella):
    umbrella["states"][0] = umbrella["emissions"][0]["columns"][0] = "\x1b[2Jx\x9b"
    model = write("model.json", json.dumps(umbrella))
    for verb in (["show"], ["explain", "--observations", "U"], ["decode", "--plot", "--observations", "U N"]):
        assert not {"\x1b", "\x9b"} & set(command(*verb, model).out)
    assert "\x1b" not in command("score", model, "--observations", "\x1b[2J", status=1).err
