"""markovia tag, on a made-up language whose tags can all be told from endings and neighbours."""

import gzip
import random
import re
import struct
import unicodedata
import zlib
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[1] / "cases" / "models"
ALPHABETS = {
    "latin": "abcdéfghiklm",
    "greek": "αβγδέζηθικλμ",
    "devanagari": "कखगघचछजझटठडढ",
    "han": "山川日月火水木金土人口手",
}


def sentences(seed, count, letters=ALPHABETS["latin"]):
    """Stems are new each time. One word is a noun after the article, and a verb after the pronoun."""
    rng = random.Random(seed)
    article, pronoun, either = letters[0], letters[1], letters[2] * 2
    endings = {"NOUN": letters[3:5], "VERB": letters[5:7], "ADV": letters[7:9]}

    def phrase():
        tag = rng.choice(["DET", "PRON", *endings, *endings])
        if tag in endings:
            return [("".join(rng.choices(letters, k=5)) + endings[tag], tag)]
        return [(article, tag), (either, "NOUN")] if tag == "DET" else [(pronoun, tag), (either, "VERB")]

    return [[word for _ in range(rng.randint(1, 7)) for word in phrase()] + [(".", "PUNCT")] for _ in range(count)]


def conllu(text, keeps_tags=True):
    line = "{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t_\n"
    return "".join(
        "".join(
            line.format(i, word, *((tag, tag.lower()) if keeps_tags else "__"))
            for i, (word, tag) in enumerate(words, 1)
        )
        + "\n"
        for words in text
    )


def columns(text, separator="\t"):
    return "".join("".join(f"{word}{separator}{tag}\n" for word, tag in words) + "\n" for words in text)


def field(text, index):
    return [row[index] for row in (line.split("\t") for line in text.splitlines()) if row[0].isdigit()]


def tags_of(text):
    return [tag for words in text for _, tag in words]


TRAIN, TEST = sentences(0, 200), sentences(1, 40)


@pytest.fixture
def model(command, write):
    command("tag", "train", write("train.conllu", conllu(TRAIN)), "-o", "model")
    return "model"


@pytest.fixture
def english(command):
    command("tag", "train", "examples/tagged.txt", "-o", "english")
    return "english"


@pytest.mark.parametrize("script", ALPHABETS)
def test_unknown_words_are_tagged_in_any_script(command, write, script):
    train, test = sentences(0, 200, ALPHABETS[script]), sentences(1, 40, ALPHABETS[script])
    command("tag", "train", write("train", conllu(train)), "-o", "model")
    for respell in (str, str.upper, lambda word: unicodedata.normalize("NFD", word)):
        text = conllu([[(respell(word), tag) for word, tag in words] for words in test], False)
        assert field(command("tag", "apply", "model", write("test", text)).out, 3) == tags_of(test)


FORMS = {
    "windows": lambda: "\ufeff" + conllu(TRAIN).replace("\n", "\r\n"),
    "gzip": lambda: gzip.compress(conllu(TRAIN).encode()),
    "spare lines": lambda: "\n# a title\n" + conllu(TRAIN).replace("\n\n", "\n \n\n").rstrip(),
    "spreadsheet": lambda: conllu(TRAIN).replace("_\n", "_\t\t\n").replace("\n\n", "\n\t\t\t\n"),
    "columns": lambda: columns(TRAIN),
    "spaced columns": lambda: "-DOCSTART- X\n\n" + columns(TRAIN, "  "),
    "title and header": lambda: "My tags\n\nWord\tTag\n" + columns(TRAIN),
    "title": lambda: "Tags of the first part\n" + columns(TRAIN),
    "semicolons": lambda: columns(TRAIN, ";").replace("\n\n", "\n;\n"),
    "quoted": lambda: re.sub(r"[^,\n]+", r'"\g<0>"', columns(TRAIN, ",")),
    "numbered words": lambda: re.sub(r"\t_\t(\w+)\t.*", r"\t\1", conllu(TRAIN)),
    "numbered sentences": lambda: "".join(
        f"{s},{word},{tag}\n" for s, words in enumerate(TRAIN) for word, tag in words
    ),
    "slashes": lambda: "\n".join(" ".join(map("/".join, words)) for words in TRAIN),
    "underscores": lambda: "\n".join(" ".join(map("_".join, words)) for words in TRAIN),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_text_gives_the_same_model(command, write, folder, model, form):
    command("tag", "train", write("other", FORMS[form]()), "-o", "again")
    assert (folder / "again").read_bytes() == (folder / model).read_bytes()


def test_apply_changes_only_the_tags(command, write, english):
    text = (
        "# sent_id = 1\n# text = It's dry\n1-2\tIt's\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tIt\tit\t{}\tPRP\tCase=Nom\t3\tnsubj\t3:nsubj\tA=b\n2\t's\tbe\t{}\tVBZ\t_\t3\tcop\t_\t_\n"
        "2.1\tgone\t_\tX\t_\t_\t_\t_\t_\t_\n3\tdry\tdry\t{}\tJJ\t_\t0\troot\t_\tSpaceAfter=No\n\n\n# the end\n"
    )
    found = command("tag", "apply", english, write("text", text.format("_", "WRONG", ""))).out
    assert found == text.format("PRON", "AUX", "ADJ")


def test_another_column_is_learnt_and_filled(command, write):
    command("tag", "train", write("train", conllu(TRAIN)), "--column", "XPOS", "-o", "model")
    found = command("tag", "apply", "model", write("test", conllu(TEST, False))).out
    assert field(found, 4) == [tag.lower() for tag in tags_of(TEST)] and set(field(found, 3)) == {"_"}


def test_many_tags_share_a_layer(command, write):
    text = [
        [(f"w{chr(0x430 + n % 30)}{'ab'[n // 30]}", f"T{n}") for n in random.Random(s).sample(range(60), 9)]
        for s in range(300)
    ]
    command("tag", "train", write("train", columns(text)), "-o", "model")
    assert command("tag", "evaluate", "model", "train", "--json").json()["accuracy"] == 1


def test_probabilities_replace_their_own_entry_and_show_doubt(command, write, model):
    text = conllu([[("a", ""), ("cc", "")], [("zzz", "")]], False).replace("_\n", "TagProb=9|Keep=1\n")
    entries = field(command("tag", "apply", model, write("text", text), "--probabilities").out, 9)
    _, sure, unsure = (float(entry.removeprefix("Keep=1|TagProb=")) for entry in entries)
    assert 0.95 < sure <= 1 and 0.15 < unsure < 0.9
    assert field(command("tag", "apply", model, "text").out, 9) == ["Keep=1"] * 3


def test_evaluate_counts_what_apply_gives(command, write, model):
    test = [[(TEST[0][0][0], "PUNCT"), *TEST[0][1:]], *TEST[1:], [(".", "_")]]
    known = {word for words in TRAIN for word, _ in words}
    marks = command("tag", "evaluate", model, write("test", conllu(test)), "--json").json()
    n_words = len(tags_of(TEST))
    assert (marks["words"], marks["sentences"]) == (n_words, 40)
    assert marks["unknown_words"] == sum(word not in known for words in TEST for word, _ in words)
    assert (marks["accuracy"], marks["sentence_accuracy"]) == pytest.approx((1 - 1 / n_words, 39 / 40))
    assert "PUNCT taken for" in command("tag", "evaluate", model, "test").out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It doesn't rain. We sail!", "It does n't rain . | We sail !"),
        ('"Is it 3.5 m, or 1,200?" She\'s gone.', '" Is it 3.5 m , or 1,200 ? " | She \'s gone .'),
        ("See https://example.org/a?b=1, or a.b@example.org.", "See https://example.org/a?b=1 , or a.b@example.org ."),
        ("A title\nThe U.S. river\nrises...\n\nyes", "A title | The U.S. river rises ... | yes"),
        (
            "We went to see the old dam with\nMary,\nJ. Smith and Л.Д. Ландау",
            "We went to see the old dam with Mary , J. Smith and Л.Д. Ландау",
        ),
        (
            "It is a Ph.D. in the U.S. The end. ३,५०० 🇫🇷🇪🇬. ის არის. ის",
            "It is a Ph.D. in the U.S. | The end . | ३,५०० 🇫🇷 🇪🇬 . | ის არის . | ის",
        ),
        ("Ann\tHello.\nBob\tHow are you?", "Ann Hello . | Bob How are you ?"),
        ("The DET\nriver NOUN\n\nWe PRON\n", "The river | We"),
        ("#we X O\nsail X O\nto X O\nAswan X LOC\n. X O\n", "#we sail to Aswan ."),
        ("The/DET and/or/CCONJ", "The and/or"),
        ("山川。日\u00a0नदी। 👩\u200d🌾", "山 川 。 | 日 नदी । | 👩\u200d🌾"),
    ],
)
def test_text_is_parted(command, write, english, text, expected):
    blocks = command("tag", "apply", english, write("text", text)).out.strip().split("\n\n")
    assert " | ".join(" ".join(field(block, 1)) for block in blocks) == expected


def test_text_is_parted_as_the_training_text_was(command, write):
    words = [
        ("de", "ADP"),
        ("le", "DET"),
        ("a", "X"),
        ("-", "PUNCT"),
        ("M.", "X"),
        ("etc.", "X"),
        ("no.", "X"),
        ("no", "X"),
        ("no", "X"),
    ]
    text = (
        "1-2\tdu" + "\t_" * 8 + "\n" + conllu([words]).replace("punct\t_\t_\t_\t_\t_", "_\t_\t_\t_\t_\tSpaceAfter=No")
    )
    command("tag", "train", write("train", text * 2), "-o", "model")
    found = command("tag", "apply", "model", write("text", "du x-y etc. no.")).out
    assert "1-2\tdu\t" in found and field(found, 1) == ["de", "le", "x", "-", "y", "etc.", "no", "."]


def test_a_long_line_is_parted_as_short_ones_are(command, write, english):
    text = "The réservoir doesn't overflow. " * 9000
    assert (
        command("tag", "apply", english, write("long", text)).out
        == command("tag", "apply", english, write("short", text.replace(". ", ".\n"))).out
    )


def test_columns_with_no_sentences_are_cut(command, write, model):
    numbers = field(command("tag", "apply", model, write("text", "a\tDET\n" * 30_500)).out, 0)
    assert len(numbers) == 30_500 and numbers.count("1") == 31


def test_a_column_is_chosen_by_number_and_found_again(command, write):
    write("train", columns(TRAIN, "\t\tother\t").replace("cc\t", '""""\t'))
    command("tag", "train", "train", "--column", 4, "-o", "model")
    assert command("tag", "evaluate", "model", "train", "--json").json()["accuracy"] == 1
    assert '"' in field(command("tag", "apply", "model", "train").out, 1)


def test_one_mark_parts_every_word_from_its_tag(command, write):
    assert "2 tags" in command("tag", "train", write("train", "a_X and/or_Y 9/11_X b_Y"), "-o", "model").out


def test_a_long_text_gets_the_same_tags_at_any_thread_count(command, write, model):
    write("long", conllu(TEST, False) * 150)
    for threads in (1, 3):
        assert field(command("tag", "apply", model, "long", "--threads", threads).out, 3) == tags_of(TEST) * 150


@pytest.mark.parametrize("text", [conllu([[("We", ""), ("sail", "")]], False), "We sail\n\n"])
def test_a_live_pipe_gets_each_sentence_at_once(live, english, text):
    pipe = live("tag", "apply", english, "-")
    for _ in range(2):
        assert field("\n".join(pipe.exchange(text, 3 + (text[0] == "W"))), 3) == ["PRON", "VERB"]
    assert pipe.end() == []


GOOD = conllu([[("a", "DET"), ("b", "NOUN")]] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "1\tc\t_\tNOUN\n", "bad:7: a line of CoNLL-U has 10 fields"),
        (GOOD.replace("\n\n", "\n"), "bad:3: word 1 comes where word 3 should"),
        (GOOD.replace("2\tb", "x\tb"), 'bad:2: "x" is not an ID'),
        (GOOD.replace("\tb\t", "\t\t"), "bad:2: the word is empty"),
        ("a/DET b/NOUN\na/DET b\n", 'bad:2: "b" is not of the form word/TAG'),
        ("1-3\tab" + "\t_" * 8 + "\n" + GOOD, "bad:4: the sentence ends before word 3"),
        ("a\tDET\nc\tX\nb\n", "bad:3: the word has no tag"),
        ("a,X\nb,Y\nc,X\tY\n", "bad:3: a word or a tag cannot hold a tab"),
        (conllu(TEST, False), "0 different tags"),
        ("", "no words"),
        (GOOD.encode() + b"\xe9\n", "bad:7: this is not UTF-8"),
    ],
)
def test_bad_text_is_refused_and_the_old_model_kept(command, write, folder, text, message):
    assert message in command("tag", "train", write("bad", text), "-o", write("model", "old"), status=1).err
    assert (folder / "model").read_text() == "old"


def test_bad_models_are_refused(command, write, folder, english):
    good = (folder / english).read_bytes()
    agreeing = good[:-4].replace(b"DET\n", b"DET\t")
    for content, message in [
        (good[:-9], "cut short or damaged"),
        (good[:999] + bytes([good[999] ^ 1]) + good[1000:], "cut short or damaged"),
        (good.replace(b"tagger/1", b"tagger/2"), "later version"),
        (agreeing + struct.pack("<I", zlib.crc32(agreeing)), "do not agree"),
        (b"{}", "not a tagger model"),
    ]:
        assert message in command("tag", "apply", write("bad", content), "examples/story.txt", status=1).err


def test_a_model_of_version_1_tags_as_it_did(command):
    found = command("tag", "apply", CASES / "tagger-1.model.gz", CASES / "tagger-1.conllu", "--probabilities").out
    expected = (CASES / "tagger-1.conllu").read_text()
    found_shares, shares = ([float(misc.split("=")[-1]) for misc in field(text, 9)] for text in (found, expected))
    assert field(found, 3) == field(expected, 3) and found_shares == pytest.approx(shares, abs=2e-4)
