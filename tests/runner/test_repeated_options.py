"""No command lets the last of two values win in silence."""

import typer.main

from sudmad_bench.cli import app, repeated_options


def options(command, words=()):
    for option in command.params:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            yield words, option.opts
    for word, inner in getattr(command, "commands", {}).items():
        yield from options(inner, (*words, word))


def test_every_single_valued_option_is_noticed_twice():
    whole = typer.main.get_command(app)
    found = list(options(whole))
    assert {("report",), ("run",), ("db", "info")} <= {words for words, _ in found}
    for words, flags in found:
        given = [*words[1:], flags[-1], "1", f"{flags[0]}=2"]
        assert list(repeated_options(whole.commands[words[0]], None, given)) == [
            max(flags, key=len)
        ]


def test_a_second_value_is_refused_before_any_work(command, toy_corpus, tmp_path):
    done = command("run", "--corpus", toy_corpus, "-d", "random", "--seed", 1, "--seed", 2)
    assert (done.status, done.out) == (2, "")
    assert done.err == "Error: --seed takes one value here, and was given several. Give it once.\n"
    assert not list(tmp_path.iterdir())


def test_switches_may_repeat_and_other_mistakes_keep_their_messages(command):
    assert command("suites", "--help", "--help").status == 0
    assert "No such option" in command("db", "info", "--bd", "x").err
    assert "requires an argument" in command("suites", "--format").err
