"""markovia genes: files as people have them, and bad ones."""

import gzip
from pathlib import Path

import pytest
from genomes import fasta, features, planted

BASES = planted(0, 30)[0]
CLEAN = fasta(BASES)
PROTEIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"

SPELLINGS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "lower case": CLEAN.lower(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "one line": f"\ufeff\n>g a description\n{BASES}",
    "an extract": fasta(BASES, "g length=90000"),
    "masked with X": CLEAN + "XXXx\n",
    "RNA with empty lines": CLEAN.replace("T", "U").replace("\n", " \n\n"),
}

FAULTS = {
    "protein": (CLEAN + fasta(PROTEIN, "ubi"), 'record "ubi": "Q" is not a base, so this seems to be a protein'),
    "protein in IUPAC": (fasta("MKVAGSRWDHYMKKVS" * 4, "p"), 'in:1: record "p": it seems to be a protein'),
    "no bases": (CLEAN + ">last", 'record "last": it has no bases, so it seems to be cut off'),
    "cut and joined": (CLEAN[:510] + CLEAN, 'record "g": ">" is not a base, so the record seems to be cut off'),
    "stated length": (fasta(BASES, "NODE_1_length_90000_cov_3")[:-9], "of the 90000 bases that its title states"),
    "cut gzip": (gzip.compress(fasta(BASES * 40).encode(), 0)[:-5000], 'record "g"'),
    "alignment": (">a\nACGT--ACGT\n", 'in:2: record "a": "-" is not a base'),
    "one name twice": (CLEAN + CLEAN, "a name of its own"),
    "GenBank": ("LOCUS x\n", "in:1: FASTA begins with a title line"),
    "empty": ("", "there are no sequences"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_fasta_as_people_have_it(command, write, name):
    usual = features(command("genes", "-", stdin=CLEAN.encode()).out)
    assert features(command("genes", write("in", SPELLINGS[name])).out) == usual and len(usual) >= 30


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_file_is_refused_by_name_and_costs_no_output(command, write, name):
    text, message = FAULTS[name]
    outputs = ["-o", write("out", "old"), "--proteins", write("proteins", "old")]
    assert message in command("genes", write("in", text), *outputs, status=1).err
    assert Path("out").read_text() == Path("proteins").read_text() == "old"


def test_titles_that_make_a_circle(command, write):
    circles = ["circular=true", "suggestCircular=yes", "circular: Y", "[topology=circular]", "plasmid, circular"]
    lines = ["circular=false", "non circular", "circular bacteriocin cluster", "[topology=linear] was circular"]
    text = CLEAN + "".join(fasta("ACGT", f"r{i} {title}") for i, title in enumerate(circles + lines))
    gff = command("genes", write("in", text)).out
    assert [line.split()[0] for line in gff.splitlines() if "Is_circular" in line] == ["r0", "r1", "r2", "r3", "r4"]


def test_no_output_is_replaced_unless_all_can_be(command, write):
    write("in", CLEAN)
    Path("link").symlink_to(write("out", "old"))
    command("genes", "in", "--proteins", "out", "--nucleotides", "/dev/full", status=1)
    command("genes", "in", "-o", "out", "--proteins", "link", status=2)
    assert Path("out").read_text() == "old"
    assert "CDS\t" not in command("genes", "in", "--proteins", "/dev/stdout").out


def test_names_are_escaped_as_gff3_asks(command, write):
    gff = command("genes", write("in", fasta(BASES, "a;b=c%|1"))).out
    assert "\na%3Bb%3Dc%25|1\tmarkovia\tCDS\t" in gff and "ID=a%3Bb%3Dc%25|1_1;" in gff


def test_bad_models_codes_and_outputs_are_refused(command, write):
    command("genes", write("in", CLEAN), "--save", "model")
    assert "code 11, not 4" in command("genes", "in", "--model", "model", "--code", 4, status=2).err
    assert "no genetic code 7" in command("genes", "in", "--code", 7, status=2).err
    assert "not a genes model" in command("genes", "in", "--model", "in", status=1).err
    assert "damaged" in command("genes", "in", "--model", write("cut", Path("model").read_bytes()[:-9]), status=1).err
    command("genes", "in", "--model", "model", "--proteins", "model", status=1)
    command("genes", "in", "--nucleotides", "in", status=1)
    assert Path("in").read_text() == CLEAN
