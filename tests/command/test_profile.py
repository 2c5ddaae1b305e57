"""Profiles beside HMMER, on made-up families."""

import random
import subprocess
from pathlib import Path

import pytest
from Bio import AlignIO, SearchIO
from proteins import Family, background, fasta, rows_of, scores_in


def hmmer(*arguments):
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def families(command, write):
    made, rng = [Family("short", 40), Family("long", 170)], random.Random(1)
    write("seeds.sto", "".join(family.stockholm() for family in made))
    records = {f"decoy{i}": background(rng, rng.randrange(30, 400)) for i in range(150)}
    for family in made:
        for i in range(20):
            domains = [family.member(0.3 + i / 40) for _ in range(1 + i % 3)]
            records[f"{family.name}{i} a relative"] = background(rng, 60).join(["M", *domains, "K"])
    write("proteins", fasta(records))
    command("profile", "build", "seeds.sto", "-o", "ours.hmm")
    return made


def numbers_in(path):
    lines = [line.split() for line in Path(path).read_text().splitlines()]
    nodes = [line[1:21] for line in lines if len(line) == 26] + [line for line in lines if len(line) == 7]
    return [float(word.replace("*", "99")) for line in nodes if ">" not in line[0] for word in line]


def test_a_profile_is_what_hmmbuild_makes(families):
    hmmer("hmmbuild", "theirs.hmm", "seeds.sto")
    assert len(numbers_in("ours.hmm")) > 27 * 210
    assert numbers_in("ours.hmm") == pytest.approx(numbers_in("theirs.hmm"), abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--max",
        "-E 1e-9 --domE 1e-9",
        "-T 30 --incT 70 --domT -1",
        "-Z 1e6 --domZ 9",
        "--cut_ga",
        "--nonull2 --nobias",
    ],
)
def test_hits_and_domains_are_those_of_hmmsearch(families, command, options):
    def search(run, name):
        run(*options.split(), "--tblout", name, "--domtblout", "domains", "ours.hmm", "proteins")
        sampled = {(row[2], row[0]) for row in rows_of(name) if row[12] != "0"}
        rows = [row for row in rows_of(name) if (row[2], row[0]) not in sampled]
        return sorted(
            rows + [row for row in rows_of("domains") if (row[3], row[0]) not in sampled], key=lambda r: r[:3]
        )

    ours = search(lambda *arguments: command("profile", "search", *arguments), "ours")
    theirs = search(lambda *arguments: hmmer("hmmsearch", *arguments), "theirs")
    assert scores_in("ours") == pytest.approx(scores_in("theirs"), abs=1)
    assert len(ours) > 30
    for own, other in zip(ours, theirs, strict=True):
        for a, b in zip(own, other, strict=True):
            assert a == b or float(a) == pytest.approx(
                float(b), rel=0.1 if "e" in a else 0, abs=0 if "e" in a else 0.11
            )


def test_alignments_are_those_of_hmmer(families, command, write):
    command("profile", "build", write("one.sto", families[1].stockholm()), "-o", "one.hmm")
    write("few", fasta({f"p{i}": "MKV" + families[1].member() + "GG" for i in range(6)}))
    ours, theirs = command("profile", "search", "one.hmm", "few").out, hmmer("hmmsearch", "one.hmm", "few")
    assert ours.count(" PP\n") == 12
    assert [line for line in ours.splitlines() if line.startswith(("  long ", "    p")) or line.endswith(" PP")] == [
        line for line in theirs.splitlines() if line.startswith(("  long ", "    p")) or line.endswith(" PP")
    ]
    for options in ([], ["--trim"]):
        expected = hmmer("hmmalign", "--outformat", "pfam", *options, "one.hmm", "few")
        assert command("profile", "align", *options, "one.hmm", "few").out.split() == expected.split()
    for ours, theirs in (("fasta", "afa"), ("a2m", "a2m")):
        expected = hmmer("hmmalign", "--outformat", theirs, "one.hmm", "few")
        assert "".join(command("profile", "align", "--format", ours, "one.hmm", "few").out.split()) == "".join(
            expected.split()
        )


def test_biopython_reads_the_tables_and_the_alignment(families, command, write):
    command("profile", "search", "ours.hmm", "proteins", "--tblout", "hits", "--domtblout", "domains")
    for path, layout in (("hits", "hmmer3-tab"), ("domains", "hmmsearch3-domtab")):
        found = SearchIO.to_dict(SearchIO.parse(path, layout))
        assert list(found) == ["short", "long"]
        assert found["long"]["long2"].description == "a relative"
        assert found["long"]["long2"].bitscore == scores_in("hits")["long", "long2"]
    assert len(found["long"]["long2"].hsps) == 3
    command("profile", "build", write("one.sto", families[0].stockholm()), "-o", "one.hmm")
    command(
        "profile", "align", "one.hmm", write("few", f">a one\n{families[0].member()}\n>empty\n>stop\n*\n"), "-o", "out"
    )
    assert [record.id for record in AlignIO.read("out", "stockholm")] == ["a", "empty", "stop"]


def test_e_values_count_chance_hits(families, command, write):
    rng = random.Random(2)
    write("decoys", fasta({f"d{i}": background(rng, 100) for i in range(2000)}))
    command("profile", "search", "ours.hmm", "decoys", "--max", "--nonull2", "-E", "20", "--tblout", "hits")
    assert 15 < len(rows_of("hits")) < 80


def test_threads_and_blocks_change_nothing(families, command, write):
    """Long titles make several blocks of a small job."""
    write("many", Path("proteins").read_text().replace(">decoy", ">d " + "x" * 30000))
    one, three = (command("profile", "search", "ours.hmm", "many", "--threads", n).out for n in (1, 3))
    assert one == three
    command("profile", "search", "ours.hmm", "many", "--cpu", 0, "-E", 0.001, "--tblout", "spread")
    command("profile", "search", "ours.hmm", "proteins", "-E", 0.001, "--tblout", "together")
    assert rows_of("spread") == rows_of("together")


def test_a_target_of_over_100000_residues_has_all_its_domains(families, command, write):
    rng, family = random.Random(3), families[1]
    repeats = "".join(family.member(0.1) for _ in range(30))
    write("giant", fasta({"giant": background(rng, 100000) + repeats + background(rng, 900) + family.member(0.1)}))
    command("profile", "search", "ours.hmm", "giant", "--domtblout", "domains", "--domE", 1e-9)
    starts = [int(row[17]) for row in rows_of("domains")]
    assert len(starts) == 31
    assert starts[0] == pytest.approx(100001, abs=9)


def test_the_better_of_two_strong_domains_is_the_one_aligned(families, command, write):
    """Floats lose the second to underflow."""
    family = families[1]
    command("profile", "build", write("one.sto", family.stockholm()), "-o", "one.hmm")
    first = family.ancestor[:140]
    found = command("profile", "align", "one.hmm", write("two", f">two\n{first}{family.ancestor}\n"), "--format", "a2m")
    assert found.out.split()[1] == first.lower() + family.ancestor


@pytest.mark.parametrize("copies", [2, 7])
def test_one_of_several_equal_copies_is_aligned_whole(families, command, write, copies):
    command("profile", "build", write("one.sto", families[1].stockholm()), "-o", "one.hmm")
    write("repeats", f">a\n{families[1].ancestor * copies}\n")
    command("profile", "align", "one.hmm", "repeats", "--trim", "-o", "out.a2m")
    assert Path("out.a2m").read_text().split()[1] == families[1].ancestor


def test_a_profile_can_be_rebuilt_from_hits_with_long_flanks(families, command, write):
    rng = random.Random(4)
    command("profile", "build", write("one.sto", families[0].stockholm()), "-o", "one.hmm")
    write("hits", fasta({f"p{i}": background(rng, 99) + families[0].member(0.2) for i in range(9)}))
    assert (
        "LENG  40\n"
        in command("profile", "build", "-", stdin=command("profile", "align", "one.hmm", "hits").out.encode()).out
    )
