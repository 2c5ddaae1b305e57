"""Times every feature through each interface at three sizes, fills docs/features.md, and fails on steep growth."""

import gzip
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import markovia
import numpy as np
from measure import BUILD, ROOT, describe_run, duration, json_of, output_of, timed, use_cores
from tables import fill_in, table

SIZES = (100, 100_000, 1_000_000)
STEEPEST = 20  # for ten times the input. Leaving the cache alone can nearly double a step's time
EXAMPLES = ROOT / "examples"


@cache
def with_particles(model: Any) -> Any:
    return markovia.StateSpace.from_dict(model.to_dict(), particles=100)


# Each feature's options for the command, its call in bench/time_calls.c, and its call in Python.
Feature = tuple[str, str, Callable[[Any, Any], object] | None]
SHARED: dict[str, Feature] = {
    "filter": ("filter", "filter", lambda model, x: model.filter(x)),
    "residuals": ("residuals", "residuals", lambda model, x: model.residuals(x)),
    "standard errors": ("parameters", "errors", lambda model, x: model.parameters(x)),
    "forecast": ("forecast --steps 10", "forecast", lambda model, x: model.forecast(x, steps=10)),
    "sample": ("sample", "sample", lambda model, x: model.sample(len(x))),
    "report": ("report", "", None),
}
DISCRETE: dict[str, Feature] = {
    "score": ("score", "likelihood", lambda model, x: model.score(x)),
    "decode": ("decode", "viterbi", lambda model, x: model.decode(x)),
    "smooth": ("smooth", "posteriors", lambda model, x: model.smooth(x)),
    "3 best paths": ("paths --best 3", "best", lambda model, x: model.best_paths(x, count=3)),
    "3 drawn paths": ("paths --draws 3", "draws", lambda model, x: model.draw_paths(x, count=3)),
    "moves": ("moves", "moves", lambda model, x: model.expected_moves(x)),
    "fit": ("fit --states 3", "fit", lambda _, x: markovia.HMM(3).fit(x)),
}
CONTINUOUS: dict[str, Feature] = {
    "score": ("score", "score", lambda model, x: model.score(x)),
    "smooth": ("smooth", "smooth", lambda model, x: model.smooth(x)),
    "100 particles": ("filter --particles 100", "particles", lambda model, x: with_particles(model).filter(x)),
    "fit": ("fit --kind local-level", "fit", lambda _, x: markovia.StateSpace("local-level").fit(x)),
}


def command_seconds(*arguments: object) -> float:
    return timed(partial(output_of, BUILD / "markovia", *arguments), 0.1, 0.3).seconds


def times_of(feature: Feature, path: Path, x: Any) -> list[float]:
    (verb, *options), name, call = feature[0].split(), feature[1], feature[2]
    data = path.with_suffix(f".{len(x)}")
    operands = [data] if verb == "fit" else [path, "--length", str(len(x))] if verb == "sample" else [path, data]
    return [
        json_of(BUILD / "bench" / "time_calls", path, data, 1, name, 0.05)[name] * 1e-9 * len(x) if name else np.nan,
        timed(partial(call, markovia.load(path), x), 0.05, 0.3).seconds if call else np.nan,
        command_seconds(verb, *operands, *options, "-o", "/dev/null"),
    ]


def cell(seconds: Any) -> str:
    return (
        ""
        if np.isnan(seconds[0])
        else f"{duration(seconds[0])}, {duration(seconds[1])}, &times;{seconds[2] / seconds[1]:.0f}"
    )


def measure_model(path: Path, model: Any, x: Any, features: dict[str, Feature]) -> dict[str, Any]:
    """Gives [interface][size] for each feature."""
    model.fit(x[: SIZES[1]]).save(path)
    path.write_text(path.read_text().replace('"diffuse"', "[[10]]"))  # particles need a start to draw from
    for size in SIZES:
        np.savetxt(path.with_suffix(f".{size}"), x[:size], "%.6f", header="x1", comments="")
    return {
        name: np.transpose([times_of(feature, path, x[:size]) for size in SIZES]) for name, feature in features.items()
    }


def measure_applications(folder: Path) -> dict[str, Any]:
    """Each input is an example repeated, with a # in it numbered afresh."""
    words, phones, fingers = folder / "tagger", folder / "speech", folder / "fingers"
    shutil.copytree(EXAMPLES / "speech", folder, dirs_exist_ok=True)
    heading, takes = (folder / "list.tsv").read_text().replace("buzzer", "#").split("\n", 1)
    seed = "".join(
        f">{line.replace(' ', chr(10), 1)}\n"
        for line in (EXAMPLES / "fingers.sto").read_text().splitlines()
        if line[0] == "f"
    )
    proteins = (EXAMPLES / "fingers.fasta").read_text().replace(">", ">#")
    genome = gzip.decompress((EXAMPLES / "ecoli-start.fna.gz").read_bytes()).decode().replace(">", ">#")
    start, track, end = (
        (EXAMPLES / "drive.gpx").read_text().replace("</trk>", "</trk>@").replace("<trk>", "@<trk>").split("@")
    )
    jobs: dict[str, tuple[list[object], str, int]] = {
        "tag train": (["-o", words], (EXAMPLES / "tagged.txt").read_text(), 100),
        "tag apply": ([words], (EXAMPLES / "story.txt").read_text(), 2000),
        "structure predict": ([], (EXAMPLES / "ubiquitin.fasta").read_text().replace(">", ">#"), 1000),
        "genes": ([], genome, 30),
        "profile build": (["-o", fingers], seed, 2000),
        "profile search": ([fingers], proteins, 2000),
        "profile align": ([fingers], proteins, 2000),
        "speech train": (["--lexicon", folder / "words.dict", "-o", phones], takes, 6),
        "speech recognize": ([phones], takes, 10),
        "speech align": ([phones], takes, 10),
        "match": ([EXAMPLES / "town.osm"], track, 500),
    }
    found: dict[str, Any] = {}
    for name, (options, text, usual) in jobs.items():
        seconds: list[float] = []
        for copies in (usual * 10, usual, 1):
            before, after = (heading + "\n", "") if text is takes else (start, end) if text is track else ("", "")
            (folder / "input").write_text(before + "".join(text.replace("#", str(i)) for i in range(copies)) + after)
            output = [] if "-o" in options else ["-o", "/dev/null"]
            seconds.insert(0, command_seconds(*name.split(), *options, folder / "input", *output))
        found[f"`{name}`, {usual:,} copies"] = [seconds]
    return found


def main() -> int:
    use_cores(1)
    warnings.simplefilter("ignore")  # the models are fitted to one size only, and the particles are few
    rng = np.random.default_rng(14)
    states = np.cumsum(rng.random(SIZES[-1]) < 0.03) % 3
    regimes = rng.normal(np.array([-1.3, 0.4, 2.2])[states], np.array([0.7, 1.1, 0.6])[states])
    walk = np.cumsum(rng.normal(0, 0.4, SIZES[-1])) + rng.normal(0, 1.3, SIZES[-1])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        found = {
            "discrete": measure_model(folder / "regimes.json", markovia.HMM(3), regimes, DISCRETE | SHARED),
            "continuous": measure_model(
                folder / "level.json", markovia.StateSpace("local-level"), walk, CONTINUOUS | SHARED
            ),
            "applications": measure_applications(folder),
        }
    parts = {"run": describe_run(["numpy"])}
    for part, rows in found.items():
        header = ["feature", "command"] if part == "applications" else ["feature", "C", "Python", "command"]
        parts[part] = table(header, "|---" * len(header) + "|", ([name, *map(cell, row)] for name, row in rows.items()))
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "features.md", parts)
    return any(each[2] > STEEPEST * each[1] for rows in found.values() for row in rows.values() for each in row)


if __name__ == "__main__":
    sys.exit(main())
