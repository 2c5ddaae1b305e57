"""Times `markovia profile` beside HMMER, writes the figures into docs/profiles.md, and fails if a target is missed."""

import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyhmmer
from measure import BUILD, DATA, ROOT, Figure, describe_run, duration, megabytes, output_of, speedup, timed, use_cores
from tables import figure_table, fill_in, table

FOLDER = DATA / "proteins"
OURS = [BUILD / "markovia", "profile"]
TYPICAL = ["Caudal_act", "LuxC", "RRM_1", "Response_reg", "fn3", "globins4", "p450", "zf-C2H2"]


def joined(paths: list[Path], target: Path) -> Path:
    target.write_text("".join(path.read_text() for path in paths))
    return target


def search(program: list[object], *arguments: object) -> list[object]:
    return [*program, "--noali", "-o", "/dev/null", "--tblout", "/dev/stdout", *arguments]


def scores_in(text: str) -> dict[tuple[str, str], tuple[float, float]]:
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {(row[2], row[0]): (float(row[4]), float(row[5])) for row in rows}


def compare(name: str, *arguments: object, threads: int = 1) -> tuple[Figure, list[str], float]:
    own = timed(partial(output_of, *search([*OURS, "search", "--threads", threads], *arguments)), 1)
    peer = timed(partial(output_of, *search(["hmmsearch", "--cpu", threads if threads > 1 else 0], *arguments)), 1)
    ours, theirs = scores_in(own.answer), scores_in(peer.answer)
    gaps = [abs(ours[key][1] - theirs[key][1]) for key in ours.keys() & theirs.keys()]
    counts = [len(ours), len(theirs), len(gaps), sum(gap < 0.11 for gap in gaps), sum(gap <= 1 for gap in gaps)]
    return speedup(name, own.seconds, peer.seconds, 3), [name, *(f"{count:,}" for count in counts)], own.seconds


def run_pyhmmer(profiles: Path, database: Path) -> None:
    with pyhmmer.plan7.HMMFile(profiles) as hmms, pyhmmer.easel.SequenceFile(database, digital=True) as targets:
        list(pyhmmer.hmmsearch(hmms, targets.read_block(), cpus=1))


def against(name: str, ours: list[object], theirs: list[object]) -> Figure:
    own, peer = (timed(partial(output_of, *command), 1).seconds for command in (ours, theirs))
    return speedup(name, own, peer, 3)


def growth(profiles: Path, database: Path, folder: Path) -> tuple[list[list[str]], Figure]:
    """The threshold keeps the hits few."""
    rows, peaks = [], []
    for copies in (1, 10):
        large = joined([database] * copies, folder / "large")
        command = search([*OURS, "search", "--threads", 1, "-T", 300], profiles, large)
        peaks.append(megabytes(command, folder))
        rows.append(
            [f"{20000 * copies:,}", duration(timed(partial(output_of, *command)).seconds), f"{peaks[-1]:.1f} MB"]
        )
    return rows, Figure("Peak memory, against ten times the database", "", peaks[0] / peaks[1], 0.9)


def measure(folder: Path) -> tuple[list[Figure], dict[str, str]]:
    database, few = folder / "database", folder / "few"
    database.write_bytes(gzip.decompress((FOLDER / "uniprot20k.fasta.gz").read_bytes()))
    few.write_text("\n>".join(database.read_text().split("\n>")[:2000]) + "\n")
    every = joined(sorted((FOLDER / "hmms").glob("*.hmm")), folder / "every")
    typical = joined([FOLDER / "hmms" / f"{name}.hmm" for name in TYPICAL], folder / "typical")
    seeds = joined(
        sorted(path for path in (FOLDER / "seeds").glob("*.sto") if "#=GF ID" in path.read_text()), folder / "s"
    )
    kinase = FOLDER / "hmms" / "Pkinase.hmm"
    use_cores(1)
    runs = [
        compare("13 families", every, database),
        compare("The 8 with the fewest hits for their size", typical, database),
        compare("One small family", FOLDER / "hmms" / "fn3.hmm", database),
        compare("13 families, 2,000 proteins, `--max`", "--max", every, few),
    ]
    few.write_text("\n>".join(database.read_text().split("\n>")[:300]) + "\n")
    others = [
        speedup("13 families, against pyhmmer", runs[0][2], timed(partial(run_pyhmmer, every, database)).seconds, 3),
        against("Building 7 profiles", [*OURS, "build", seeds], ["hmmbuild", "--cpu", 0, "/dev/null", seeds]),
        against("Aligning 300 proteins", [*OURS, "align", kinase, few], ["hmmalign", kinase, few]),
    ]
    sizes, memory = growth(typical, database, folder)
    use_cores(2)
    figures = [
        *(run[0] for run in runs),
        compare("13 families, two threads", every, database, threads=2)[0],
        *others,
        memory,
    ]
    header = ["search", "hits", "HMMER's", "shared", "within 0.1 bit", "within 1 bit"]
    return figures, {
        "run": describe_run(["pyhmmer"]),
        "speeds": figure_table(figures),
        "agreement": table(header, "|---|--:|--:|--:|--:|--:|", (runs[0][1], runs[3][1])),
        "growth": table(["proteins", "time", "peak memory"], "|--:|--:|--:|", sizes),
    }


def main() -> int:
    if not FOLDER.is_dir():
        print("The profiles are skipped: MARKOVIA_DATA names no folder with proteins/ in it.")
        return 0
    with tempfile.TemporaryDirectory() as temporary:
        figures, parts = measure(Path(temporary))
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "profiles.md", parts)
    return not all(figure.holds for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
