"""Times `markovia genes` beside its peers, writes the figures into docs/genes.md, and fails if a target is missed."""

import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyrodigal
from measure import BUILD, DATA, ROOT, Figure, describe_run, duration, megabytes, output_of, speedup, timed, use_cores
from tables import figure_table, fill_in, table

GENOMES = {
    "ecoli_k12": "E. coli",
    "bsubtilis": "B. subtilis",
    "saureus": "S. aureus",
    "ddeserti": "D. deserti",
    "mgenitalium": "M. genitalium",
}

Genes = dict[tuple[str, str, int], int]


def unzipped(name: str) -> str:
    path = DATA / "genes" / f"{name}.gz"
    return gzip.decompress(path.read_bytes()).decode() if path.exists() else ""


def genes_in(gff: str) -> Genes:
    """From each record, strand and stop to the start."""
    rows = (line.split("\t") for line in gff.splitlines() if "\tCDS\t" in line)
    return {(row[0], row[6], int(row[4 if row[6] == "+" else 3])): int(row[3 if row[6] == "+" else 4]) for row in rows}


def marks(found: Genes, truth: Genes, verified: Genes) -> list[str]:
    short = [gene for gene, start in truth.items() if abs(gene[2] - start) + 1 < 300]
    return [
        f"{200 * len(found.keys() & truth.keys()) / (len(found) + len(truth)):.2f}",
        str(len(found.keys() - truth.keys())),
        f"{100 * sum(gene in found for gene in short) / len(short):.0f}%",
        str(len(found.items() & verified.items()) or ""),
    ]


def ours(path: Path, threads: int = 1) -> list[object]:
    return [BUILD / "markovia", "genes", path, "--threads", threads]


def prodigal(path: Path, code: int) -> list[object]:
    return ["prodigal", "-q", "-f", "gff", "-g", code, "-i", path]


def run_pyrodigal(sequences: list[str], code: int) -> None:
    finder = pyrodigal.GeneFinder()
    finder.train(*sequences, translation_table=code)
    for sequence in sequences:
        finder.find_genes(sequence)


def sequences_in(fasta: str) -> list[str]:
    return ["".join(record.splitlines()[1:]) for record in fasta.split(">")[1:]]


def compare(name: str, path: Path) -> tuple[list[str], list[Figure]]:
    code, title = 4 if name == "mgenitalium" else 11, GENOMES[name]
    own, peer = timed(partial(output_of, *ours(path)), 1.5), timed(partial(output_of, *prodigal(path, code)))
    binding = timed(partial(run_pyrodigal, sequences_in(path.read_text()), code))
    truth, verified = genes_in(unzipped(f"{name}.cds.gff")), genes_in(unzipped(f"{name}.verified.gff"))
    pairs = zip(*(marks(genes_in(run.answer), truth, verified) for run in (own, peer)), strict=True)
    return [title, *(f"{a} ({b})" if a else "" for a, b in pairs)], [
        speedup(f"{title}, against Prodigal", own.seconds, peer.seconds, 4),
        speedup(f"{title}, against pyrodigal", own.seconds, binding.seconds, 2),
    ]


def growth(ecoli: Path, folder: Path) -> list[list[str]]:
    def row(name: str, path: Path) -> list[str]:
        times = (timed(partial(output_of, *ours(path, threads)), 2).seconds for threads in (1, 2))
        return [name, *map(duration, times), f"{megabytes(ours(path), folder):.0f} MB"]

    bases = sequences_in(ecoli.read_text())[0]
    (folder / "draft").write_text("".join(f">{at}\n{bases[at : at + 1000]}\n" for at in range(0, len(bases), 1000)))
    (folder / "long").write_text(f">long\n{bases * 10}\n")
    use_cores(2)
    return [
        row("E. coli, 4.6 million bases", ecoli),
        row("The same in contigs of 1,000", folder / "draft"),
        row("Ten copies, as one record", folder / "long"),
    ]


def main() -> int:
    if not (DATA / "genes").is_dir():
        print("The genes are skipped: MARKOVIA_DATA names no folder with genes/ in it.")
        return 0
    use_cores(1)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in GENOMES:
            (folder / name).write_text(unzipped(f"{name}.fna"))
        rows, speeds = zip(*(compare(name, folder / name) for name in GENOMES), strict=True)
        ecoli = folder / "ecoli_k12"
        own, peer = megabytes(ours(ecoli), folder), megabytes(prodigal(ecoli, 11), folder)
        memory = Figure("E. coli's peak memory, against Prodigal", f"{own:.0f} against {peer:.0f} MB", peer / own, 1)
        figures = [*(figure for pair in speeds for figure in pair), memory]
        header = ["genome", "F1", "calls not annotated", "genes under 300 bases found", "verified starts"]
        parts = {
            "run": describe_run(["pyrodigal"]),
            "accuracy": table(header, "|---|--:|--:|--:|--:|", rows),
            "speeds": figure_table(figures),
            "growth": table(
                ["input", "one thread", "two threads", "peak memory"], "|---|--:|--:|--:|", growth(ecoli, folder)
            ),
        }
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "genes.md", parts)
    return not all(figure.holds for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
