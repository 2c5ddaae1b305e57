"""Symbols: their spellings, and files of them that are not tables."""

import gzip
import random
import textwrap

import pytest

UMBRELLA = "examples/umbrella.json"
DAYS = "".join(random.Random(0).choices("UN", k=70))
DNA = "".join(random.Random(1).choices("ACGT", k=150))

PLAIN_FORMS = {
    "words": " ".join(DAYS),
    "wrapped words": textwrap.fill(" ".join(DAYS), 25) + "\n",
    "a list": ", ".join(DAYS) + "\n",
    "commas": ",".join(DAYS) + "\n",
    "a symbol on each line": "\n".join(DAYS),
    "a title and a header": "\n".join(["Seen at the door", "umbrella", *DAYS]),
    "letters": DAYS + "\n",
    "wrapped letters": textwrap.fill(DAYS, 30).replace("\n", "\r\n"),
    "fasta": ">week one\n" + textwrap.fill(DAYS, 30),
    "gzip": gzip.compress(DAYS.encode()),
}


@pytest.mark.parametrize("form", PLAIN_FORMS)
def test_plain_text_reads_as_a_table(command, write, form):
    clean, other = write("clean.csv", "\n".join(["umbrella", *DAYS])), write("other.txt", PLAIN_FORMS[form])
    assert command("smooth", UMBRELLA, other).column("p_Rainy") == command("smooth", UMBRELLA, clean).column("p_Rainy")
    if form != "fasta":
        assert command("fit", other, "-k", 1, "--json").out == command("fit", clean, "-k", 1, "--json").out


def test_lines_are_one_sequence_unless_they_are_told_apart(command, write):
    data = write("data.txt", "U U N\nN U\n")
    joined = command("score", UMBRELLA, data, "--json")
    assert [each["steps"] for each in joined.json()["sequences"]] == [5]
    assert "--sequence line" in joined.err
    apart = command("score", UMBRELLA, data, "--json", "--sequence", "line").json()
    assert [each["steps"] for each in apart["sequences"]] == [3, 2]


def symbols_of(command, data, *options):
    return command("fit", data, "-k", 1, "-o", "-", *options).json()["emissions"][0]["symbols"]


def test_a_format_can_be_named(command, write):
    data = write("data.txt", "to be or\nnot so\n")
    assert symbols_of(command, data, "--format", "words") == ["be", "not", "or", "so", "to"]
    assert symbols_of(command, data, "--format", "letters") == list("benorst")


@pytest.mark.parametrize("text", ["ACGTTGCAACGT\nACGGTTAACCGGTT\n", ";note\n>a\nACGTAC\n"])
def test_short_dna_is_recognised(command, write, text):
    assert symbols_of(command, write("dna.txt", text)) == list("ACGT")


def test_fastq_is_refused_by_name(command, write):
    assert "FASTQ" in command("fit", write("reads.fq", "@r1\nACGT\n+\nIIII\n@r2\nACGA\n+\nIIII\n"), status=1).err


def test_digits_in_a_run_are_symbols(command, write):
    assert symbols_of(command, write("rolls.txt", "31511624644664424531132163116415213362514454363165\n")) == list(
        "123456"
    )


def test_each_record_of_fasta_is_a_sequence(command, write):
    masked = DNA[:40].lower() + "NNRY" + DNA[44:]
    data = write("genome.fa", f">one first\n{textwrap.fill(masked, 60)}\n\n>void\n>two\n{DNA[:30]}\n")
    cells = ["NA" if base in "NRY" else base.upper() for base in masked]
    table = write("genome.csv", "\n".join(["id,base", *(f"one,{c}" for c in cells), *(f"two,{c}" for c in DNA[:30])]))
    fitted = command("fit", data, "-o", "dna.json", "--json")
    assert fitted.out == command("fit", table, "--sequence", "id", "--json").out
    assert 'record "void" is empty' in fitted.err
    rows = command("decode", "dna.json", data).rows()
    assert [(row["id"], row["position"], row["symbol"]) for row in rows[149:151]] == [
        ("one", "150", DNA[149]),
        ("two", "1", DNA[0]),
    ]


def test_n_is_a_residue_of_a_protein(command, write):
    assert symbols_of(command, write("protein.fa", ">p\nMNLKEWXFNP*\n")) == list("EFKLMNPW")


def test_a_line_of_fasta_may_be_long(command, write):
    assert "300000 steps" in command("fit", write("long.fa", f">a {'z' * 100000}\n{DNA * 2000}\n"), "-k", 1).out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (">a\nACGT\n>a\nAC\n", 'data.fa:3: an earlier record is also called "a"'),
        (">a\nACGT\nAC1T\n", 'data.fa:3: "1" is not a base'),
        (">a\n", "has no symbols"),
        ("ACGT\n>a\nAC\n", "data.fa:1: FASTA begins with"),
    ],
)
def test_bad_fasta_is_refused_with_its_place(command, write, content, words):
    assert words in command("fit", write("data.fa", content), "--format", "fasta", status=1).err


def test_an_unknown_symbol_is_named(command, write):
    error = command("decode", UMBRELLA, "--observations", "U X", status=1).err
    assert 'step 2: column "umbrella": "X" is an unknown symbol (the model has "U", "N")' in error
    assert "data.txt:2: " in command("decode", UMBRELLA, write("data.txt", "UUNUN\nUUXN\n"), status=1).err


@pytest.mark.parametrize("variant", ["Rain", "RAIN", "\uff52\uff41\uff49\uff4e", "rain."])
def test_symbols_that_differ_only_in_case_must_be_explained(command, write, variant):
    data = write("data.csv", f"sky\nrain\nsun\nrain\n{variant}\n")
    refusal = command("fit", data, status=1).err
    assert f'data.csv:5: column "sky": "{variant}" and "rain" differ only in' in refusal
    assert "--case ignore" in refusal
    assert symbols_of(command, data, "--case", "ignore") == ["rain", "sun"]
    assert set(symbols_of(command, data, "--case", "keep")) == {"rain", "sun", variant}


def test_a_column_may_have_a_models_symbols_in_one_other_case(command):
    def score(typed, *options, status=0):
        return command("score", UMBRELLA, "--observations", typed, *options, status=status)

    assert score("u u n").out == score("U U N").out == score("U u N", "--case", "ignore").out
    assert "--case ignore" in score("U u N", status=1).err
    assert "unknown symbol" in score("u", "--case", "keep", status=1).err


def test_spellings_that_look_alike_are_one_symbol(command, write):
    assert len(symbols_of(command, write("a.csv", "drink\ncaf\u00e9\nice tea\ncafe\u0301\nice\u00a0tea\n"))) == 2
    assert symbols_of(command, write("b.csv", "n\n1\n2\n1.0\n"), "-c", "n:categorical") == ["1", "2"]


def test_words_that_may_be_symbols_are_not_missing(command, write):
    assert symbols_of(command, write("a.csv", "rain\nnone\nlight\nNA\n-\nnone\n")) == ["-", "light", "none"]
