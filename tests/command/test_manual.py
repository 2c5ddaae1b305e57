"""The man page and the completions, run by the programs that read them."""

import re
import subprocess

import pytest


def run(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def test_the_man_page_is_valid_and_has_every_option(command, write):
    text = re.sub(r".\x08", "", run("mandoc", "-Werror", "-Tascii", write("markovia.1", command("manual").out)))
    for name in re.findall(r"^  (\w+(?: \w+)?)  ", command("--help").out, re.MULTILINE):
        assert f"   {name} " in text
        for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", command(*name.split(), "--help").out, re.MULTILINE):
            assert option in text


def test_the_help_of_a_command_mentions_only_options_that_it_has(command):
    names = re.findall(r"^  (\w+(?: \w+)?)  ", command("--help").out, re.MULTILINE)
    assert "speech train" in names
    for name in names:
        text = command(*name.split(), "--help").out
        own = re.findall(r"^(?:  -\w, | {6})(--[\w-]+)", text, re.MULTILINE)
        assert len(own) == len(set(own)), name
        assert set(re.findall(r"--[\w-]+", text)) == set(own), name
        assert max(map(len, text.split("Example:")[0].splitlines())) <= 100, name


LINES = {"markovia smo": ["smooth"], "markovia fit --topo": ["--topology"], "markovia show --topo": []}
LINES |= {"markovia fit --date-order d": ["dmy"], "markovia tag ap": ["apply"], "markovia tag train --pa": ["--passes"]}
LINES |= {"markovia tag apply --format con": ["conllu"], "markovia fit --column up": []}


@pytest.mark.parametrize("line", LINES)
def test_bash_and_fish_complete(command, write, line):
    bash, fish = (write(shell, command("completion", shell).out) for shell in ("bash", "fish"))
    script = f'. ./{bash}; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _markovia; echo "${{COMPREPLY[@]}}"'
    assert run("bash", "-c", script).split() == LINES[line]
    offers = run("fish", "--no-config", "-c", f"source {fish}; complete -C '{line}'").splitlines()
    assert [offer.split("\t")[0] for offer in offers][:1] == LINES[line]


def test_zsh_gets_each_option_with_its_values(command, write):
    script = write("_markovia", command("completion", "zsh").out)
    caller = f"_arguments() {{ print -l -- $@ }}; words=(markovia fit -); CURRENT=3; . ./{script}"
    assert "*--date-order[of dates such as 01/02/24]:value:(dmy mdy ymd )" in run("zsh", "-fc", caller).splitlines()
