"""Profiles, alignments and databases as people have them."""

import gzip
import subprocess
from pathlib import Path

import pytest
from proteins import Family, fasta, rows_of, scores_in

FAMILY = Family("family", 60)
SEED, MEMBER = FAMILY.stockholm(), FAMILY.member(0.2)
ROWS = dict(line.split() for line in SEED.splitlines() if line.startswith("s"))
DNA = "ATGGCTAGCTTAGGCTAACGTTAGCCGATATCGGCTAGCATCG"


@pytest.fixture
def profile(command, write):
    return command("profile", "build", write("seed.sto", SEED), "-o", "p.hmm") and Path("p.hmm").read_text()


@pytest.fixture
def search(command, write, profile):
    def run(database, profiles=profile):
        command("profile", "search", write("q.hmm", profiles), write("db", database), "--tblout", "hits")
        return scores_in("hits")

    return run


def test_a_database_may_be_saved_in_many_ways(search):
    clean = search(f">a\n{MEMBER}\n")
    assert clean["family", "a"] > 50
    spaced = " ".join(MEMBER[i : i + 10] for i in range(0, len(MEMBER), 10))
    for variant in (
        gzip.compress(f">a\n{MEMBER}".encode()),
        f">a\n{MEMBER.lower()}\n",
        f"\ufeff\r\n> a\r\n{MEMBER[:9]}\r\n\r\n{MEMBER[9:]}\r\n",
        f">a\n--{MEMBER[:9]}-.{MEMBER[9:]}\n",
        f">a\n{spaced}\n",
        f">first\n>a 5'->3' >x\n{MEMBER}\n>last\n",
    ):
        assert search(variant) == clean
    assert rows_of("hits")[0][18:] == ["5'->3'", ">x"]


def test_odd_residues_score_as_in_hmmer(search):
    ours = search(fasta({odd: MEMBER[:20] + odd * 2 + MEMBER[22:] + "*" for odd in "XBZUJO*"}))
    subprocess.run(["hmmsearch", "-o", "out", "--tblout", "theirs", "p.hmm", "db"], check=True)
    assert len(ours) == 7
    assert ours == pytest.approx(scores_in("theirs"), abs=0.11)


def test_profiles_may_be_gzipped_together_old_or_uncalibrated(search, profile):
    score = search(f">a\n{MEMBER}\n")["family", "a"]
    old = subprocess.run(["hmmconvert", "--outfmt", "3/b", "p.hmm"], check=True, capture_output=True, text=True).stdout
    bare = "".join(line for line in profile.splitlines(True) if not line.startswith(("STATS", "  COMPO")))
    texts = {
        "old": old,
        "bare": bare.replace("LENG", "COM   [1] /opt/HMMER3/bin/hmmbuild\nLENG"),
        "windows": profile.replace("\n", "\r\n").rstrip(),
    }
    together = "".join(text.replace("NAME  family", f"NAME  {name}") for name, text in texts.items())
    assert search(f">a\n{MEMBER}\n", gzip.compress(together.encode())) == {(name, "a"): score for name in texts}


def test_an_alignment_may_be_saved_in_many_ways(command, write, profile):
    blocks = "\n".join(
        "".join(f"{name}\t{row[part]}\n" for name, row in ROWS.items()) for part in (slice(30), slice(30, 999))
    )
    for variant in (fasta(ROWS), gzip.compress(fasta(ROWS).lower().encode()), f"\n# stockholm 1.0\n{blocks}//"):
        built = command("profile", "build", write("family.x.gz", variant)).out
        assert built.split("LENG")[0].split()[-1] == "family.x" or "NAME  family\n" in built
        assert built[built.index("STATS") :] == profile[profile.index("STATS") :]


def test_nodes_may_be_chosen_by_share_or_by_hand(command, write):
    write("s", "# STOCKHOLM 1.0\na MKVLW\nb MK-LW\nc M--LW\nd M--LW\n#=GC RF x.x..\n//\n")
    for options, length in (([], 4), (["--symfrac", 0], 5), (["--symfrac", 0.6], 3), (["--hand"], 2)):
        assert (
            f"NAME  my_family\nLENG  {length}\n"
            in command("profile", "build", "s", "--name", "my family", *options).out
        )


def test_a_profile_that_is_cut_anywhere_is_refused(command, write, profile):
    write("db", f">a\n{MEMBER}\n")
    for end in [*range(30, len(profile), 2311), len(profile) - 2, len(profile) - 3]:
        error = command("profile", "search", write("cut", profile[:end]), "db", status=1).err
        assert f"cut:{len(profile[:end].splitlines())}: " in error
        assert "cut off" in error
    lines = profile.splitlines(True)
    assert "cut:41: " in command("profile", "search", write("cut", "".join(lines[:40] + lines)), "db", status=1).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("amino", "DNA", "is for DNA"),
        ("LENG  60", "LENG  59", "should end here"),
        ("LENG  60", "LENG  1e9", "from 1 to 100000"),
        ("2.54091", "0.10000", "sum to"),
        ("2.54091", "2,54091", '"2,54091" is not a number'),
        ("2.54091", "-0.00500", "above 1"),
        ("HMMER3/f", "HMMER2.0", "hmmconvert"),
        ("GA  ", "TC  ", "no GA line"),
    ],
)
def test_a_bad_profile_is_refused(command, write, profile, old, new, message):
    write("db", f">a\n{MEMBER}\n")
    assert (
        message in command("profile", "search", write("bad", profile.replace(old, new)), "db", "--cut_ga", status=1).err
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMKV\n>b\nMK\n", 'bad:3: "b" has 2 columns'),
        ("# STOCKHOLM 1.0\na MKV\nb MKVL\n//\n", 'bad:3: "b" has 4 columns'),
        ("# STOCKHOLM 1.0\na MK\nb MK\n\na VL\n//\n", 'bad:6: "b" has 2 columns'),
        ("# STOCKHOLM 1.0\na MK\nb MK\nb VL\n//\n", 'bad:4: "b" comes twice'),
        ("# STOCKHOLM 1.0\na MK\nb MK\n", "bad:3: the alignment is cut off"),
        ("# STOCKHOLM 1.0\na M1\n//\n", 'bad:2: "1" is not a residue'),
        ("# STOCKHOLM 1.0\na MK\n//\n" * 2, "#=GF ID"),
        ("CLUSTAL W\n", "bad:1: an alignment begins"),
        (">a\n--\n", "no column"),
        (f">a\n{DNA}\n", "bad:1: this alignment is of DNA"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_alignment_is_refused_and_costs_no_file(command, write, text, message):
    assert message in command("profile", "build", write("bad", text), "-o", write("out", "old"), status=1).err
    assert Path("out").read_text() == "old"


@pytest.mark.parametrize("verb", ["search", "align"])
def test_bad_proteins_are_refused(command, write, profile, verb):
    for text, message in {
        f"\n>a\n{DNA}\n": "db:2: this is DNA",
        f">a\n{DNA[:20]}\n>b\n{DNA[20:].lower().replace('t', 'u')}\n": "db:1: this is DNA",
        ">a\nMKV\nMK>b\nMKV\n": 'db:3: record "a": ">" is not a residue',
        ">\nMKV\n": "needs a name",
        "": "no proteins",
    }.items():
        assert message in command("profile", verb, "p.hmm", write("db", text), status=1).err
    assert (
        "db:3: this record seems to be DNA"
        in command("profile", verb, "p.hmm", write("db", fasta({"a": MEMBER, "b": DNA}))).err
    )
    assert "the profiles come first" in command("profile", verb, "db", "p.hmm", status=1).err


def test_options_that_clash_are_bad_usage(command):
    assert "--tblout needs a value" in command("profile", "search", "a", "b", "--tblout", "--noali", status=2).err
    for options in ("-E 1 -T 1", "--cut_ga -E 1", "--cut_ga --cut_nc"):
        assert "not two" in command("profile", "search", "a", "b", *options.split(), status=2).err
