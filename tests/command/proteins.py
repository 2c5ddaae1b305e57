"""Made-up protein families, and HMMER's tables."""

import random
from pathlib import Path

AMINO = "ACDEFGHIKLMNPQRSTVWY"
WEIGHTS = [79, 15, 54, 67, 40, 70, 23, 59, 59, 96, 24, 41, 48, 40, 54, 68, 54, 67, 11, 30]


def background(rng, length):
    return "".join(rng.choices(AMINO, WEIGHTS, k=length))


class Family:
    def __init__(self, name, length):
        self.name, self.rng = name, random.Random(name)
        self.ancestor = background(self.rng, length)

    def row(self, change=0.4):
        """Every tenth place has room for an insert."""
        rng, cells = self.rng, []
        for place, letter in enumerate(self.ancestor):
            cells.append("-" if rng.random() < 0.03 else background(rng, 1) if rng.random() < change else letter)
            if place % 10 == 5:
                cells.append(background(rng, rng.choice([0] * 15 + [1, 3])).lower().ljust(3, "."))
        return "".join(cells)

    def member(self, change=0.4):
        return self.row(change).replace("-", "").replace(".", "").upper()

    def stockholm(self, count=12):
        rows = "".join(f"s{i} {self.row()}\n" for i in range(count))
        return f"# STOCKHOLM 1.0\n#=GF ID {self.name}\n#=GF AC X{self.name}\n#=GF GA 60.0 40.0;\n{rows}//\n"


def fasta(records):
    return "".join(f">{title}\n{letters}\n" for title, letters in records.items())


def rows_of(path):
    return [line.split() for line in Path(path).read_text().splitlines() if not line.startswith("#")]


def scores_in(path):
    return {(row[2], row[0]): float(row[5]) for row in rows_of(path)}
