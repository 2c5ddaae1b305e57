"""The recogniser, on made-up speech."""

import gzip
import re
import struct
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from voices import LEXICON, WORDS, make_list, save, say

CASES = Path(__file__).resolve().parents[1] / "cases" / "models"
BOTH = pytest.mark.parametrize("kind", ["words", "phones"])


@pytest.fixture(scope="module")
def studio(tmp_path_factory, program):
    """A folder with lists to train and test on, and a model of each kind."""
    folder = tmp_path_factory.mktemp("studio")
    (folder / "lexicon").write_text(LEXICON)
    make_list(folder, "test", 24, [1.03], seed=1000)
    train = [program, "speech", "train", make_list(folder, "train", 90, [0.92, 1, 1.08]), "--components", "2", "-o"]
    subprocess.run([*train, folder / "words"], check=True)
    subprocess.run([*train, folder / "phones", "--lexicon", folder / "lexicon"], check=True)
    return folder


def texts(result):
    return [line.split("\t")[1] for line in result.out.splitlines()[1:]]


@BOTH
def test_a_new_voice_is_recognised(command, studio, write, kind):
    assert command("speech", "evaluate", studio / kind, studio / "test.tsv", "--json").json()["word_error_rate"] == 0
    files = [save(f"{word}.wav", say(word, pause=0)[0]) for word in WORDS]
    assert texts(command("speech", "recognize", studio / kind, *files, "--one-word")) == list(WORDS)


def test_rate_depth_channels_and_gain_do_not_matter(command, studio):
    said = "yes off sauna"
    forms = [(44100, 3, 2, 1), (16000, 2, 1, 0.03), (11025, 1, 1, 1), (48000, 4, 6, 1)]
    files = [
        save(f"{rate}.wav", gain * say(said, 1, rate)[0], rate, width, channels)
        for rate, width, channels, gain in forms
    ]
    assert texts(command("speech", "recognize", studio / "phones", *files)) == [said] * 4


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.98), (0, 1, -1), (1, -1, -1, 1)])
def test_channels_of_opposite_polarity_do_not_cancel(command, studio, gains):
    samples = np.outer(say("yes off sauna", 1, pause=1.2, noise=0)[0], gains)
    samples += np.random.default_rng(0).normal(0, 5e-4, samples.shape)
    with wave.open("a.wav", "wb") as file:
        file.setparams((len(gains), 2, 8000, 0, "NONE", ""))
        file.writeframes(np.round(samples * 2**15).astype("<i2").tobytes())
    assert texts(command("speech", "recognize", studio / "phones", "a.wav")) == ["yes off sauna"]


def test_a_wav_that_is_cut_off_gets_a_warning_but_one_from_a_pipe_does_not(command, studio, write):
    samples, spans = say("yes no", pause=0.4)
    whole = Path(save("whole.wav", samples)).read_bytes()
    write("cut.wav", whole[: 44 + 2 * round(8000 * (spans[0][1] + 0.15))])
    write("sox.wav", b"RIFF" + struct.pack("<I", 0x7FFFF024) + whole[8:40] + struct.pack("<I", 0x7FFFF000) + whole[44:])
    found = command("speech", "recognize", studio / "phones", write("list", "audio\nwhole.wav\ncut.wav\nsox.wav\n"))
    assert texts(found) == ["yes no", "yes", "yes no"]
    assert found.err == "markovia: warning: list:3: cut.wav: it is cut off, and was read as far as it goes\n"


def test_audio_in_the_place_of_a_list_is_called_so(command, studio, write):
    model, audio = studio / "phones", Path(save("a.wav", say("no")[0])).read_bytes()
    for arguments, message in {
        ("recognize", model, "-"): "standard input: this is audio, not text",
        ("align", model, "-"): "standard input: this is audio, not text",
        ("recognize", model, write("take", audio)): "take: this is audio, not text",
        ("recognize", model, "a.wav", "-"): "-: audio cannot come from standard input",
    }.items():
        assert message in command("speech", *arguments, stdin=audio, status=1).err
    assert texts(command("speech", "recognize", model, "-", stdin=b"form,audio\nshort,a.wav\n")) == ["no"]


def test_only_one_file_can_be_piped(command, studio):
    for arguments in [
        ("train", "-", "--lexicon", "-", "-o", "model"),
        ("evaluate", studio / "phones", "-", "--lm", "-"),
    ]:
        assert "only one file can come from standard input" in command("speech", *arguments, status=2).err


def test_training_says_what_it_learnt(command, studio):
    options = ["--lexicon", studio / "lexicon", "--no-context", "--components", 1, "-o", "model"]
    seconds = sum((path.stat().st_size - 44) / 16000 for path in studio.glob("test*.wav"))
    assert command("speech", "train", studio / "test.tsv", *options).out == (
        f"Learnt 6 words of 7 phones from {seconds / 60:.1f} minutes in 24 recordings at 8000 samples a second, "
        "with 24 states and 24 Gaussians.\n"
    )


@BOTH
def test_digital_silence_is_silence(command, studio, kind):
    files = [save("zeros.wav", np.zeros(8000)), save("gaps.wav", say("no fee", pause=2, noise=0)[0])]
    assert texts(command("speech", "recognize", studio / kind, *files)) == ["", "no fee"]


@BOTH
def test_words_are_timed_in_ctm_and_text_grids(command, studio, write, kind):
    said = "sauna on yes no off " * 4
    samples, spans = say(said, 5)
    write("list", f"audio,text\n{save('my talk.wav', samples)},{said.upper()}\n")
    rows = [
        line.split()
        for line in command("speech", "align", studio / kind, "list", "--textgrid", "grids").out.splitlines()
    ]
    assert [row[:2] + row[4:] for row in rows] == [["my_talk", "1", word] for word in said.split()]
    assert np.array([[float(row[2]), float(row[2]) + float(row[3])] for row in rows]) == pytest.approx(
        np.array(spans), abs=0.06
    )
    tiers = Path("grids/my_talk.TextGrid").read_text().split("IntervalTier")[1:]
    for tier, expected in zip(tiers, [said, " ".join(map(WORDS.get, said.split()))], strict=kind == "phones"):
        starts, ends, labels = zip(*re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', tier), strict=True)
        assert [label for label in labels if label] == expected.split()
        assert [*starts, f"{len(samples) // 80 / 100:.2f}"] == ["0.00", *ends]
        assert f"intervals: size = {len(labels)}\n" in tier


def test_a_lexicon_can_add_words_that_were_never_heard(command, studio, write):
    command("speech", "train", studio / "train.tsv", "--lexicon", studio / "lexicon", "--no-context", "-o", "plain")
    write("more", ";;; comment\nSNOW  S N OW1\nsnow(2)\tF N OW0 # rare\nzoo Z UW\nfee 0.5 F IY\n")
    files = [save("a.wav", say("S-N-OW fee")[0]), save("b.wav", say("F-N-OW")[0])]
    assert texts(command("speech", "recognize", "plain", *files, "--lexicon", "more")) == ["SNOW fee", "SNOW"]
    write("list", "audio\ttext\nb.wav\tSnow!\n")
    phones = command("speech", "align", studio / "phones", "list", "--lexicon", "more", "--phones", "-").out
    assert [line.split()[4] for line in phones.splitlines()] == ["F", "N", "OW"]


LANGUAGE = r"""made up
\data\
\1-grams:
-99 <s> 0
-1 </s>
-1 no -0.5
-2 know 0
-1 yes 0
-1 on 0
-1 absent
\2-grams:
-0.1 yes know
-99 <s> no
-1 on no 0
\3-grams:
-99 on no no
\end\
"""


@pytest.mark.parametrize("n_fillers", [0, 1100])
def test_a_language_model_chooses_among_words_that_sound_alike(command, studio, write, n_fillers):
    """With many histories, backing off is an arc, which a path can take even where the model says never."""
    write("lexicon", LEXICON + "know N OW\n" + "".join(f"x{i} S F S F S F\n" for i in range(n_fillers)))
    language = LANGUAGE.replace("\\2-grams:\n", "".join(f"-5 x{i} 0\n" for i in range(n_fillers)) + "\\2-grams:\n")
    language = language.replace("\\3", "".join(f"-1 x{i} on\n" for i in range(n_fillers)) + "\\3")
    expected = {"yes no": "yes know", "on no": "on no"} | (
        {} if n_fillers else {"no": "know", "on no no": "on no know"}
    )
    files = [save(f"{i}.wav", say(text)[0]) for i, text in enumerate(expected)]
    options = ["--lexicon", "lexicon", "--lm", write("lm.gz", gzip.compress(language.encode()))]
    found = command("speech", "recognize", studio / "phones", *files, *options)
    assert texts(found) == list(expected.values())
    assert 'lacks 1 of its words, which cannot be recognised: "absent"' in found.err


def test_a_rare_word_is_not_lost_to_the_beam(command, studio, write):
    write("lm", "\\data\\\n\\1-grams:\n-9 sauna\n-1 no\n\\end\\\n")
    assert texts(
        command("speech", "recognize", studio / "phones", save("a.wav", say("no sauna")[0]), "--lm", "lm")
    ) == ["no sauna"]


def test_a_click_does_not_drown_quiet_words(command, studio):
    samples = say("yes sauna", pause=0.5)[0] / 100
    samples[-880:-800] = np.resize([0.9, -0.9, 0.3], 80)
    assert texts(command("speech", "recognize", studio / "phones", save("a.wav", samples)))[0].startswith("yes sauna")


def test_lists_may_have_spaces_and_any_punctuation(command, studio, write):
    save("my take 1.wav", say("yes no on")[0])
    assert (
        texts(command("speech", "recognize", studio / "phones", write("list", "audio\n" + "my take 1.wav\n" * 2)))
        == ["yes no on"] * 2
    )
    write("list", "audio\ttext\nmy take 1.wav\t«Yes…» 'no'\xa0¿on?\xa0\n")
    assert command("speech", "evaluate", studio / "phones", "list", "--json").json()["word_error_rate"] == 0


def test_errors_are_counted_by_the_fewest_edits(command, studio, write):
    save("a.wav", say("yes no on off")[0])
    write("list", "Audio;Text\na.wav;<s> Yes, fee on off sauna.</s>\n\na.wav;no on off\n".replace(".</s>", ". </s>"))
    found = command("speech", "evaluate", studio / "phones", "list", "--json").json()
    assert [found[key] for key in ("words", "substituted", "deleted", "inserted")] == [8, 1, 1, 1]
    assert found["word_error_rate"] == 3 / 8


@pytest.mark.parametrize("verb", ["train", "align"])
def test_each_bad_recording_is_named_and_the_rest_are_used(command, studio, write, verb):
    samples = say("yes no")[0]
    faults = {
        "missing.wav\tyes": "cannot open it",
        f"{write('text.wav', 'hello')}\tyes": "it cannot be read as audio",
        f"{save('empty.wav', samples[:0])}\tyes": "it is empty",
        f"{save('short.wav', samples[:400])}\tyes no": "it is too short for its transcript",
        f"{save('good.wav', samples)}\tyes maybe": '"maybe" is not in the lexicon',
    }
    write("list", "audio\ttext\n" + "\n".join(faults) + "\ngood.wav\tyes no\n")
    arguments = ["list", "--lexicon", studio / "lexicon"] if verb == "train" else [studio / "phones", "list"]
    error = command("speech", verb, *arguments, "-o", "out", status=int(verb == "align")).err
    for line, (row, cause) in enumerate(faults.items(), 2):
        assert f"list:{line}: {row.split()[0]}: {cause}" in error
    assert Path("out").read_bytes().startswith(b"markovia speech/1\n" if verb == "train" else b"good_7 1 0.1")


def test_bad_files_are_refused_and_cost_nothing(command, studio, write):
    model, audio = studio / "phones", save("a.wav", say("no")[0])
    for arguments, message in {
        ("recognize", model, audio, "--lm", write("cut", LANGUAGE[:-9])): "cut:16: the language model is cut off",
        ("recognize", model, audio, "--lm", write("comma", LANGUAGE.replace("-0.5", "-0,5"))): 'comma:6: "-0,5"',
        (
            "recognize",
            model,
            audio,
            "--lm",
            write("stray", LANGUAGE.replace("yes know", "yes fee")),
        ): "stray:12: word 2",
        ("recognize", model, audio, "--lexicon", write("bare", "no N OW\nyes\n")): 'bare:2: "yes" has no phones',
        ("recognize", write("half", model.read_bytes()[:9999]), audio): "cut short",
        ("recognize", model, "missing.wav"): "1 of 1",
        ("train", write("untold", "audio\tspeaker\na.wav\tme\n")): 'needs "text"',
        ("train", write("mute", f"audio\ttext\n{save('0.wav', np.zeros(8000))}\tno\n")): "no recording has any sound",
    }.items():
        assert message in command("speech", *arguments, "-o", write("out", "old"), status=1).err
        assert Path("out").read_text() == "old"
    assert (
        "place of a recording"
        in command("speech", "recognize", model, write("l", "audio\na.wav\n"), "-o", audio, status=2).err
    )


def test_threads_change_nothing(command, studio):
    for threads in (1, 3):
        command(
            "speech", "train", studio / "test.tsv", "--lexicon", studio / "lexicon", "--threads", threads, "-o", threads
        )
    assert Path("1").read_bytes() == Path("3").read_bytes()


def test_a_model_of_the_first_version_still_hears_the_same(command):
    found = command("speech", "evaluate", CASES / "speech-1.model.gz", "examples/speech/list.tsv", "--json").json()
    assert (found["words"], found["word_error_rate"]) == (24, 0)
