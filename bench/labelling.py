"""The tagger beside python-crfsuite, and the predictor of structure. Each time is of a whole command."""

import gzip
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import BUILD, DATA, ROOT, Figure, duration, json_of, output_of, speedup, timed_in_turn

PROGRAM = BUILD / "markovia"
PEER = (sys.executable, ROOT / "bench" / "crfsuite_tagger.py")
TREEBANKS = {"English EWT": "en_ewt", "Russian Taiga": "ru_taiga"}


def words_of(conllu: str) -> list[list[str]]:
    return [row for row in (line.split("\t") for line in conllu.split("\n")) if row[0].isdigit()]


def accuracy(found: str, truth: str, known: set[str]) -> str:
    marks = [(a[3] == b[3], b[1] in known) for a, b in zip(words_of(found), words_of(truth), strict=True)]
    groups = [is_right for is_right, _ in marks], [is_right for is_right, is_known in marks if not is_known]
    return " / ".join(f"{100 * sum(group) / len(group):.1f}" for group in groups)


def race(*commands: tuple[object, ...], rounds: int) -> list[float]:
    calls = [
        partial(subprocess.run, list(map(str, words)), check=True, stdout=subprocess.DEVNULL) for words in commands
    ]
    return [run.seconds for run in timed_in_turn(list(calls), rounds)]


def taggers(folder: Path) -> tuple[list[Figure], list[list[str]]]:
    figures, accuracies = [], []
    own, other, train, test = (folder / name for name in ("own.model", "other.model", "train", "test"))
    for name, stem in TREEBANKS.items() if (DATA / "tagging").is_dir() else ():
        for path in (train, test):
            path.write_bytes(gzip.decompress((DATA / "tagging" / f"{stem}-ud-{path.name}.conllu.gz").read_bytes()))
        ours, theirs = race((PROGRAM, "tag", "train", train, "-o", own), (*PEER, "train", train, other), rounds=1)
        figures.append(speedup(f"Training on {name}", ours, theirs, 5))
        commands = [(PROGRAM, "tag", "apply", "--threads", 1, own), (*PEER, "apply", other)]
        for path in (train, test):
            ours, theirs = race(*((*words, path) for words in commands), rounds=3)
            figures.append(speedup(f"Tagging {len(words_of(path.read_text())):,} words of it", ours, theirs, 10))
        known = {row[1] for row in words_of(train.read_text())}
        accuracies.append([name, *(accuracy(output_of(*words, test), test.read_text(), known) for words in commands)])
    return figures, accuracies


def structures(folder: Path) -> list[list[str]]:
    source, proteins = DATA / "structure", DATA / "proteins" / "uniprot20k.fasta.gz"
    if not source.is_dir():
        return []
    unrelated = set((source / "cb513.no-homolog.ids").read_text().split())
    rows = (source / "cb513.tsv").read_text().splitlines()
    (folder / "cb513.tsv").write_text("\n".join(row for row in rows if row.split("\t")[0] in unrelated))
    figures = []
    for name, path in [
        ("the validation chains", source / "valid.tsv"),
        ("CB513 without homologs", folder / "cb513.tsv"),
    ]:
        marks = json_of(PROGRAM, "structure", "evaluate", path, "--json")
        figures.append([f"Q3 on {name} ({marks['proteins']:,})", f"{100 * marks['q3']:.1f}%"])
    lines = output_of(PROGRAM, "structure", "predict", proteins).splitlines()
    predicting, training = race(
        (PROGRAM, "structure", "predict", proteins, "--threads", 1),
        (PROGRAM, "structure", "train", source / "train.tsv.gz", "-o", folder / "structure.model"),
        rounds=1,
    )
    size = f"{len(lines) // 2:,} proteins, of {sum(map(len, lines[1::2])):,} residues"
    return [*figures, [f"Predicting {size}", duration(predicting)], ["Training the built-in model", duration(training)]]
