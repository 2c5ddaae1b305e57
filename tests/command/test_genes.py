"""markovia genes: what it finds."""

import gzip
import random
import struct
import zlib
from pathlib import Path

import pytest
from genomes import STANDARD, fasta, features, noise, places, planted, records, reverse_complement, stops

ECOLI = "examples/ecoli-start.fna.gz"
BASES, GENES = planted(0, 80)


@pytest.fixture
def find(command, write):
    return lambda text, *options: command("genes", write("in.fna", text), *options)


@pytest.fixture
def apply(find):
    """With the model of BASES."""
    find(fasta(BASES), "--save", "model")
    return lambda text, *options: find(text, "--model", "model", *options)


def test_it_finds_the_annotated_genes_of_e_coli(command):
    """thrA, thrB, thrC, dnaK and dnaJ; and then lacY and lacZ, which are too little to learn from."""
    found = places(command("genes", ECOLI, "--save", "model").out)
    assert {(337, 2799, "+"), (2801, 3733, "+"), (3734, 5020, "+"), (12163, 14079, "+"), (14168, 15298, "+")} < found
    assert stops(places(command("genes", "examples/lac.fna", "--model", "model").out)) > {(926, "-"), (2231, "-")}
    assert "lac.fna: 5500 known bases are too few" in command("genes", "examples/lac.fna", status=1).err


@pytest.mark.parametrize("signal", ["AGGAGG", "TATAAT"])
@pytest.mark.parametrize(("number", "changes"), [(11, {}), (4, {"TGA": "W"})])
def test_it_works_out_the_code_and_finds_planted_genes(find, number, changes, signal):
    bases, genes = planted(number, 150, STANDARD | changes, signal)
    gff = find(fasta(bases)).out
    assert {gene["transl_table"] for gene in features(gff)} == {str(number)}
    assert len(stops(places(gff)) ^ stops(genes)) <= 2
    assert len(places(gff) & genes) >= 140


@pytest.mark.parametrize(
    ("number", "changes"),
    [(11, {}), (25, {"TGA": "G"}), (15, {"TAG": "Q"}), (2, {"AGA": "*", "AGG": "*", "ATA": "M", "TGA": "W"})],
)
def test_proteins_and_nucleotides_are_those_of_the_genes(find, number, changes):
    code = STANDARD | changes
    bases, genes = planted(1, 40, code)
    found = features(find(fasta(bases), "--code", number, "--proteins", "p", "--nucleotides", "n").out)
    proteins, nucleotides = records(Path("p").read_text()), records(Path("n").read_text())
    assert list(proteins) == list(nucleotides) == [gene["ID"] for gene in found]
    assert stops(genes) <= stops(gene["place"] for gene in found)
    for gene in found:
        left, right, strand = gene["place"]
        own = bases[left - 1 : right] if strand == "+" else reverse_complement(bases[left - 1 : right])
        assert nucleotides[gene["ID"]] == own and gene["start_type"] == own[:3]
        assert proteins[gene["ID"]] + "*" == "M" + "".join(code[own[i : i + 3]] for i in range(3, len(own), 3))
        assert 0 < float(gene["start_confidence"]) <= float(gene["confidence"]) <= 1


def test_a_saved_model_and_any_threads_give_the_same(find):
    text = fasta(planted(2, 800)[0])
    first = find(text, "--save", "model", "--threads", 1).out
    assert first == find(text, "--threads", 3).out == find(text, "--model", "model").out


def test_the_model_of_a_very_different_genome_gets_a_warning(find, apply):
    share = (BASES.count("G") + BASES.count("C")) / len(BASES)
    for copies, advice in [(1000, "a closer relative"), (3000, "leave out --model")]:
        error = apply(fasta("GCGGCCGATA" * copies)).err
        assert f"has 70% G and C, and the model's genome had {share:.0%}," in error and advice in error
    assert "warning" not in apply(fasta(planted(1, 40)[0])).err + apply(fasta("GCGGCCGATA" * 100)).err


def test_the_other_strand_has_the_same_genes(apply):
    mirrored = places(apply(fasta(reverse_complement(BASES))).out)
    size = len(BASES) + 1
    assert {(size - b, size - a, "+-"[strand == "+"]) for a, b, strand in mirrored} == places(apply(fasta(BASES)).out)


def test_iupac_codes_are_read_and_translated_where_they_can_be(apply):
    left, right, _ = min(gene for gene in GENES if gene[2] == "+")
    changed = BASES[: left + 149] + "GCNAARAAMTGRNNNYTA" + BASES[left + 167 :]
    found = features(apply(fasta(changed), "--proteins", "p").out)
    name = next(gene["ID"] for gene in found if gene["place"][1] == right)
    assert "AKXXXL" in records(Path("p").read_text())[name]


def test_a_stop_may_have_an_iupac_code(apply):
    changed = list(BASES)
    for left, right, strand in GENES:
        at, stop = (right - 3, "TAR") if strand == "+" else (left - 1, reverse_complement("TRA"))
        changed[at : at + 3] = stop
    assert stops(places(apply(fasta("".join(changed))).out)) >= stops(GENES)


def test_a_stranger_at_the_head_of_the_file_does_not_set_the_code(find):
    gff = find(fasta(planted(4, 300, STANDARD | {"TGA": "W"})[0], "stranger") + fasta(planted(5, 2500)[0])).out
    assert {gene["transl_table"] for gene in features(gff)} == {"11"}


def test_a_vast_repeat_with_no_stop_is_no_gene(apply):
    assert features(apply(">repeat\n" + "GCT" * 400_000).out) == []


@pytest.mark.parametrize("length", [10, 99, 100, 3000])
def test_no_gene_spans_a_run_of_n(apply, length):
    left, right, _ = max((gene for gene in GENES if gene[2] == "+"), key=lambda gene: gene[1] - gene[0])
    cut = (left + right) // 2
    found = features(apply(fasta(BASES[:cut] + "N" * length + BASES[cut:])).out)
    assert all(gene["place"][1] <= cut or gene["place"][0] > cut + length for gene in found)
    assert [gene["partial"] for gene in found if left <= gene["place"][1] <= right + length] == ["01", "10"]


def test_thousands_of_contigs_have_partial_genes_at_their_ends(find):
    bases, genes = planted(3, 1700)
    size = 700
    gff = find("".join(fasta(bases[at : at + size], at) for at in range(0, len(bases), size))).out
    expected = set()
    for left, right, strand in genes:
        for at in range((left - 1) // size * size, right, size):
            if min(right, at + size) - max(left, at) >= 120:
                expected.add((at, (left - 1) % 3, strand, f"{left <= at:d}{right > at + size:d}"))
    found = {
        (int(gene["record"]), (int(gene["record"]) + gene["place"][0] - 1) % 3, gene["place"][2], gene["partial"])
        for gene in features(gff)
    }
    assert gff.count("##sequence-region") > 2000 and len(found & expected) > 0.96 * len(expected)
    assert {gene[3] for gene in found} == {"00", "01", "10", "11"}


def test_a_contig_may_have_no_gene(find, apply):
    empty = fasta("TTAATTAATTAA" * 20, "stops") + fasta("N" * 500, "unknown") + fasta("A", "one")
    gff = find(empty + fasta(BASES)).out
    assert {gene["record"] for gene in features(gff)} == {"g"} and "##sequence-region one 1 1\n" in gff
    assert features(apply(empty, "--proteins", "p").out) == [] and Path("p").read_text() == ""


def test_random_bases_give_few_genes_and_a_warning(find):
    result = find(fasta(noise(random.Random(0), 200_000)))
    assert sum(right - left for left, right, _ in places(result.out)) < 10_000 and "warning" in result.err


def test_a_sequence_of_over_32_million_bases_has_the_same_genes_throughout(apply):
    n_copies = 34_000_000 // len(BASES)
    usual = places(apply(fasta(BASES)).out)
    expected = {(a + i * len(BASES), b + i * len(BASES), strand) for a, b, strand in usual for i in range(n_copies)}
    assert places(apply(">long\n" + BASES * n_copies).out) == expected


@pytest.mark.parametrize(
    ("title", "options"), [("g", ["--circular"]), ("g circular=true", []), ("g [topology=circular]", [])]
)
def test_the_genes_of_a_circle_do_not_depend_on_the_cut(find, title, options):
    def genes_with_cut(cut):
        gff = find(fasta(BASES[cut:] + BASES[:cut], title), *options).out
        assert "Is_circular=true" in gff
        return {
            ((left + cut) % len(BASES), right - left, strand, gene["confidence"], gene["partial"])
            for gene in features(gff)
            for left, right, strand in [gene["place"]]
        }

    cuts = [gene[0] + 100 for gene in sorted(GENES)[10:13]]
    assert all(genes_with_cut(cut) == genes_with_cut(0) for cut in cuts)
    assert max(
        right for _, right, _ in places(find(fasta(BASES[cuts[0] :] + BASES[: cuts[0]], title), *options).out)
    ) > len(BASES)


def test_a_long_circle_with_a_gap_is_cut_only_there(apply):
    bases = BASES * 4 + "N" * 50
    straight = places(apply(fasta(bases)).out)
    turned = places(apply(fasta(bases[1000:] + bases[:1000]), "--circular").out)
    assert {((a + 999) % len(bases) + 1, b - a, strand) for a, b, strand in turned} == {
        (a, b - a, strand) for a, b, strand in straight
    }


def test_a_small_circle_has_its_gene_once(apply):
    left, right, _ = min(gene for gene in GENES if gene[2] == "+")
    circle = BASES[left + 99 : right] + BASES[left - 41 : left + 99]
    assert places(apply(fasta(circle), "--circular").out) == {(len(circle) - 99, len(circle) - 99 + right - left, "+")}


def test_a_model_of_the_first_version_opens(find, write):
    """It is built here from that version's layout. Only GCT after GCT speaks for a gene."""
    pairs = [0.0] * (65 * 65 * 8)
    pairs[(39 * 65 + 39) * 8] = 2
    numbers = [*pairs, *[-1.4] * 8, *[0] * (65 + 24 * 65 + 65 * 65 * 8 + 34 * 8), 1, 5.5, 0.6, *[-7] * (4 * 161)]
    body = struct.pack(f"<I{len(numbers)}f", 4, *numbers)
    whole = b"markovia genes/1\n" + struct.pack("<Q", len(body)) + body
    write("model.gz", gzip.compress(whole + struct.pack("<I", zlib.crc32(whole))))
    spacer = "TTAATTAATTAA"
    gff = find(fasta(spacer + "ATG" + "GCT" * 50 + "TGA" + "GCT" * 50 + "TAA" + spacer), "--model", "model.gz").out
    assert places(gff) == {(13, 321, "+")}
