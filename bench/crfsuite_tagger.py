"""The tagger's peer, as a whole command: `train CONLLU MODEL` or `apply MODEL CONLLU`."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pycrfsuite


def sentences_of(path: str) -> Iterator[list[list[str]]]:
    for block in Path(path).read_text().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        if words := [row for row in rows if row[0].isdigit()]:
            yield words


@cache
def shape_of(word: str) -> str:
    classes = "".join("A" if c.isupper() else "a" if c.islower() else "0" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1+", r"\1", classes)


def features_of(rows: list[list[str]]) -> list[list[str]]:
    """The word, its affixes and shape, and the words within two places."""
    words = ["<", "<", *(row[1].lower() for row in rows), ">", ">"]
    return [
        ["bias", f"shape={shape_of(row[1])}"]
        + [f"{offset}={words[t + offset]}" for offset in range(5)]
        + [f"suffix={words[t + 2][-size:]}" for size in (1, 2, 3, 4)]
        + [f"prefix={words[t + 2][:size]}" for size in (1, 2, 3)]
        for t, row in enumerate(rows)
    ]


def train(path: str, model: str) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.01, "max_iterations": 100}, verbose=False)
    for rows in sentences_of(path):
        trainer.append(features_of(rows), [row[3] for row in rows])
    trainer.train(model)


def apply(model: str, path: str) -> None:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    for rows in sentences_of(path):
        for row, tag in zip(rows, tagger.tag(features_of(rows)), strict=True):
            row[3] = tag
        print(*("\t".join(row) for row in rows), sep="\n", end="\n\n")


if __name__ == "__main__":
    {"train": train, "apply": apply}[sys.argv[1]](*sys.argv[2:])
