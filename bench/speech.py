"""Measures `markovia speech` beside its peers, writes the figures into docs/speech.md, and fails if one is missed."""

import random
import sys
import tarfile
import tempfile
import time
import wave
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pocketsphinx
import python_speech_features as features
import soundfile
from hmmlearn import hmm
from measure import (
    BUILD,
    DATA,
    ROOT,
    Figure,
    describe_run,
    duration,
    json_of,
    megabytes,
    output_of,
    speedup,
    timed,
    use_cores,
)
from tables import figure_table, fill_in, table

SPEECH = [BUILD / "markovia", "speech"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]

Row = tuple[Path, str, str]


def listed(rows: list[Row], path: Path, has_speakers: bool = True) -> Path:
    lines = [("audio", "text", "speaker"), *rows]
    path.write_text("".join("\t".join(map(str, line[: 2 + has_speakers])) + "\n" for line in lines))
    return path


def an4(root: Path, split: str) -> list[Row]:
    names, lines = (
        (root / "etc" / f"an4_{split}.{kind}").read_text().splitlines() for kind in ("fileids", "transcription")
    )
    texts = (line.rsplit("(", 1)[0] for line in lines)
    return [(root / "wav" / f"{name}.flac", text, name.split("/")[1]) for name, text in zip(names, texts, strict=True)]


def errors(
    folder: Path, train: list[Row], test: list[Row], training: list[object], testing: list[object]
) -> list[float]:
    """With the speakers named, and with each recording alone."""
    output_of(*SPEECH, "train", listed(train, folder / "train"), *training, "-o", folder / "model")
    lists = (listed(test, folder / "test", has_speakers) for has_speakers in (True, False))
    return [
        100 * json_of(*SPEECH, "evaluate", folder / "model", path, "--json", *testing)["word_error_rate"]
        for path in lists
    ]


def joined_share(folder: Path, test: list[Row]) -> float:
    """Of the aligned words that lie within their own recordings, give or take 30 ms."""
    rng, rows = random.Random(1), []
    spans: list[tuple[float, float]] = []
    for i in range(200):
        speaker = rng.choice(test)[2]
        chosen = rng.sample([row for row in test if row[2] == speaker], 5)
        parts = [soundfile.read(row[0], dtype="int16")[0] for row in chosen]
        ends = np.cumsum([0, *map(len, parts)]) / 8000
        spans += pairwise(ends)
        soundfile.write(folder / f"joined{i}.wav", np.concatenate(parts), 8000)
        rows.append((folder / f"joined{i}.wav", " ".join(row[1] for row in chosen), ""))
    words = [
        line.split()
        for line in output_of(*SPEECH, "align", folder / "model", listed(rows, folder / "test")).splitlines()
    ]
    inside = (
        float(w[2]) >= a - 0.03 and float(w[2]) + float(w[3]) <= b + 0.03
        for w, (a, b) in zip(words, spans, strict=True)
    )
    return 100 * sum(inside) / len(spans)


def train_hmmlearn(train: list[Row]) -> float:
    """Ten iterations of 8 states with 4 Gaussians. Its features are not timed."""
    seconds = 0.0
    for digit in DIGITS:
        cepstra = [features.mfcc(soundfile.read(row[0])[0], 8000, nfft=256) for row in train if row[1] == digit]
        frames = [np.hstack([own, slopes := features.delta(own, 2), features.delta(slopes, 2)]) for own in cepstra]
        model = hmm.GMMHMM(
            8, 4, covariance_type="diag", n_iter=10, init_params="mcw", random_state=0, implementation="scaling"
        )
        model.startprob_, model.transmat_ = np.eye(8)[0], (np.eye(8) + np.eye(8, k=1)) / 2
        model.transmat_[-1, -1] = 1
        began = time.perf_counter()
        model.fit(np.vstack(frames), list(map(len, frames)))
        seconds += time.perf_counter() - began
    return seconds


def run_pocketsphinx(root: Path, test: list[Row]) -> None:
    """Its English model, with the same lexicon and language model."""
    (root / "lm").write_text("\\data\\" + (root / "etc" / "an4.lm").read_text().split("\n\\data\\")[1])
    decoder = pocketsphinx.Decoder(lm=str(root / "lm"), dict=str(root / "etc" / "an4.dic"), loglevel="FATAL")
    for row in test:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(row[0], dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()


def measure_digits(folder: Path) -> tuple[list[list[str]], list[Figure]]:
    every = [(path, DIGITS[int(path.name[0])], path.stem.split("_")[1]) for path in sorted(folder.rglob("[0-9]_*.wav"))]
    test = [row for row in every if int(row[0].stem.split("_")[2]) < 5]
    train = sorted(set(every) - set(test))
    left_out = [
        errors(
            folder, [row for row in every if row[2] != who], [row for row in every if row[2] == who], [], ["--one-word"]
        )
        for who in sorted({row[2] for row in every})
    ]
    official = errors(folder, train, test, [], ["--one-word"])
    inside = joined_share(folder, test)
    use_cores(1)
    command = [
        *SPEECH,
        "train",
        listed(train, folder / "train"),
        "--states",
        8,
        "--components",
        4,
        "-o",
        folder / "model",
    ]
    rows = {"Digits, official split": official, "Digits, each speaker left out in turn": np.mean(left_out, axis=0)}
    return [[name, *(f"{rate:.2f}%" for rate in rates)] for name, rates in rows.items()], [
        Figure("Aligned words inside their own recording, %", "1,000 digits, joined in fives", inside, 95),
        speedup(
            "Training digits, against hmmlearn",
            timed(partial(output_of, *command), 5).seconds,
            train_hmmlearn(train),
            10,
        ),
    ]


def growth(folder: Path, test: list[Row], language: list[object]) -> list[list[str]]:
    rows, samples = [], np.concatenate([soundfile.read(row[0], dtype="int16")[0] for row in test])
    for copies in (1, 10):
        with wave.open(str(folder / "long.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(samples.tobytes() * copies)
        path = listed([(folder / "long.wav", " ".join(row[1] for row in test * copies), "")], folder / "test")
        for verb, options in (("recognize", language), ("align", [])):
            command = [*SPEECH, verb, folder / "model", path, *options]
            run = timed(partial(megabytes, command, folder))
            rows.append(
                [f"`{verb}`, one recording of {6 * copies} minutes", duration(run.seconds), f"{run.answer:.0f} MB"]
            )
    return rows


def measure_an4(folder: Path) -> tuple[list[list[str]], list[Figure], list[list[str]]]:
    root = folder / "an4"
    train, test = an4(root, "train"), an4(root, "test")
    lexicon: list[object] = ["--lexicon", root / "etc" / "an4.dic"]
    language: list[object] = ["--lm", root / "etc" / "an4.lm"]
    use_cores(2)
    rows = {
        "AN4, `--no-context`": errors(folder, train, test, [*lexicon, "--no-context"], language),
        "AN4": errors(folder, train, test, lexicon, language),
    }
    use_cores(1)
    training = timed(partial(megabytes, [*SPEECH, "train", folder / "train", *lexicon, "-o", folder / "model"], folder))
    own = timed(partial(output_of, *SPEECH, "recognize", folder / "model", listed(test, folder / "test"), *language), 5)
    figure = speedup(
        "Recognising AN4, against pocketsphinx", own.seconds, timed(partial(run_pocketsphinx, root, test)).seconds, 5
    )
    sizes = [
        ["`train`, AN4's 42 minutes", duration(training.seconds), f"{training.answer:.0f} MB"],
        *growth(folder, test, language),
    ]
    return [[name, *(f"{rate:.2f}%" for rate in rates)] for name, rates in rows.items()], [figure], sizes


def main() -> int:
    if not (DATA / "speech").is_dir():
        print("Speech is skipped: MARKOVIA_DATA names no folder with speech/ in it.")
        return 0
    with tempfile.TemporaryDirectory() as temporary:
        for name in ("fsdd.tar.xz", "an4.tar"):
            with tarfile.open(DATA / "speech" / name) as archive:
                archive.extractall(temporary, filter="data")
        digits, figures = measure_digits(Path(temporary))
        connected, more_figures, sizes = measure_an4(Path(temporary))
    parts = {
        "run": describe_run(["hmmlearn", "pocketsphinx"]),
        "accuracy": table(
            ["word error rate", "speakers named", "each recording alone"], "|---|--:|--:|", digits + connected
        ),
        "speeds": figure_table(figures + more_figures),
        "growth": table(["job", "time", "peak memory"], "|---|--:|--:|", sizes),
    }
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "speech.md", parts)
    return not all(figure.holds for figure in figures + more_figures)


if __name__ == "__main__":
    sys.exit(main())
