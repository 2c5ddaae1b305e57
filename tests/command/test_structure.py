"""markovia structure."""

import gzip
import random

import pytest

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
FAVOURITES = {"H": "AELK", "E": "VIYF", "C": "GPDN"}


def chains(seed, count):
    """A quarter of the residues say nothing of their state, so only their neighbours can."""
    rng = random.Random(seed)
    for number in range(count):
        states = "".join("C" * rng.randint(2, 6) + rng.choice("HE") * rng.randint(5, 12) for _ in range(4))
        yield f"p{number}", "".join("S" if rng.random() < 0.25 else rng.choice(FAVOURITES[s]) for s in states), states


def table(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def predict(command, write, text, *options):
    return command("structure", "predict", write("in.fasta", text), *options)


def test_the_built_in_model_finds_the_helix_and_hairpin_of_ubiquitin(command):
    """As in the crystal structure 1UBQ: strands at 2-6 and 12-16, and a helix at 23-33."""
    title, states = command("structure", "predict", "examples/ubiquitin.fasta").out.splitlines()
    assert title == ">ubiquitin human" and len(states) == len(UBIQUITIN)
    assert (states[1:6], states[8:10], states[11:16], states[23:32]) == ("E" * 5, "CC", "E" * 5, "H" * 9)


def test_it_learns_and_evaluate_counts_what_predict_gives(command, write):
    command("structure", "train", write("train.tsv", table(chains(0, 60))), "-o", "model")
    test = [(*row, "000" + "1" * (len(row[1]) - 3)) for row in chains(1, 20)]
    found = predict(command, write, "".join(f">{row[0]}\n{row[1]}\n" for row in test), "--model", "model")
    right = [
        a == b
        for row, states in zip(test, found.out.split()[1::2], strict=True)
        for a, b in zip(row[2][3:], states[3:], strict=True)
    ]
    marks = command("structure", "evaluate", write("test.tsv", table(test)), "--model", "model", "--json").json()
    assert marks["residues"] == len(right) and marks["q3"] == pytest.approx(sum(right) / len(right))
    assert marks["q3"] > 0.9


@pytest.mark.parametrize(
    "text",
    [
        f">u\n{UBIQUITIN.lower()}*\n",
        f"\ufeff\r\n>u\r\n{UBIQUITIN[:30]}\r\n\r\n{UBIQUITIN[30:40]} {UBIQUITIN[40:]}",
        gzip.compress(f";old\n>u\n{UBIQUITIN}\n".encode()),
    ],
)
def test_fasta_as_people_have_it(command, write, text):
    assert (
        predict(command, write, text, "--probabilities").out
        == predict(command, write, f">u\n{UBIQUITIN}", "--probabilities").out
    )


def test_tables_as_people_have_them(command, write):
    rows = list(chains(2, 5))
    expected = command("structure", "evaluate", write("clean", table(rows))).out
    eight = [
        (name, residues.lower() + "*", states.replace("HC", "GT").replace("EC", "B-"))
        for name, residues, states in rows
    ]
    for text in [
        table(rows, ","),
        table(rows, ";"),
        table((*row[:2], row[2].replace("C", " ")) for row in rows),
        table(rows, "  "),
        "My chains, from 2020\nid\tsequence\tstates\n\n" + table(eight),
    ]:
        assert command("structure", "evaluate", write("other", text)).out == expected


def test_rare_residues_and_empty_records_get_their_probabilities(command, write):
    text = ">=a b\nMXUBZOJK*A*\n>empty\n>c\nM\n"
    rows = predict(command, write, text, "--probabilities").rows()
    assert [row["id"] + row["position"] + row["residue"] for row in rows[-3:]] == ["'=a9*", "'=a10A", "c1M"]
    for row in rows:
        shares = {state: float(row[f"p_{state}"]) for state in "HEC"}
        assert sum(shares.values()) == pytest.approx(1, abs=2e-4) and row["state"] == max(shares, key=shares.get)
    assert predict(command, write, text).out.split("\n")[1::2] == [
        "".join(row["state"] for row in rows[:-1]),
        "",
        rows[-1]["state"],
    ]


def test_a_protein_does_not_depend_on_its_neighbours_or_the_threads(command, write):
    alone = predict(command, write, f">u\n{UBIQUITIN}\n").out
    others = "".join(f">{name}\n{residues}\n{alone[:3]}{UBIQUITIN}\n" for name, residues, _ in chains(3, 300))
    first, second = (predict(command, write, others, "--threads", threads, "--probabilities").out for threads in (1, 3))
    assert first == second and predict(command, write, others).out.count(alone) == 300


@pytest.mark.parametrize(
    ("verb", "text", "message"),
    [
        ("train", "a\tMKV\tCCC\nb\tMKV\tCC\n", "bad:2: there are 3 residues, but 2 states"),
        ("train", "a\tMKV\tCCC\t11\n", "bad:1: there are 3 residues, but 2 marks"),
        ("train", "a\tMKV\tCQC\n", 'bad:1: "Q" is not a state'),
        ("train", "a\tMKV\tCCC\t000\n", "no residue has a state"),
        ("train", ">a\nMKV\n", "FASTA has no states"),
        ("predict", "MKV\n", "bad:1: FASTA begins with a title"),
        ("predict", ">a\nMKV\nM-K\n", 'bad:3: "-" is not a residue'),
        ("predict", ">a\nMK\n>b\n" + "ACGT" * 20 + "R", "bad:3: this sequence is DNA"),
        ("predict", ">a\nMet Gln Ile Phe Val", "three letters each"),
        ("predict", "", "no proteins"),
    ],
)
def test_bad_input_is_refused_with_its_line(command, write, folder, verb, text, message):
    assert message in command("structure", verb, write("bad", text), "-o", write("out", "old"), status=1).err
    assert (folder / "out").read_text() == "old"


def test_a_model_of_another_kind_is_refused(command):
    command("tag", "train", "examples/tagged.txt", "-o", "tagger")
    assert (
        "not a structure model"
        in command("structure", "predict", "examples/ubiquitin.fasta", "--model", "tagger", status=1).err
    )
