"""No command lets the last of two values win in silence."""

import typer.main

from sudmad_bench.cli import app


def options(command, words=()):
    for option in command.params:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            yield words, option.opts
    for word, inner in getattr(command, "commands", {}).items():
        yield from options(inner, (*words, word))


def test_every_single_valued_option_is_refused_twice(command, tmp_path):
    found = list(options(typer.main.get_command(app)))
    assert {("report",), ("run",), ("db", "info")} <= {words for words, _ in found}
    for words, flags in found:
        done = command(*words, flags[-1], "1", f"{flags[0]}=2")
        assert done.status == 2
        assert f"{max(flags, key=len)} takes one value here, and was given 2" in done.err
    assert not list(tmp_path.iterdir())


def test_switches_may_repeat_and_other_mistakes_keep_their_messages(command):
    assert command("suites", "--help", "--help").status == 0
    assert "No such option" in command("db", "info", "--bd", "x").err
    assert "requires an argument" in command("suites", "--format").err
