"""The command line and Python take one path, so they give the same notices."""

import json
from pathlib import Path

import pytest

import sudmad_bench as sb
from plugin_files import write, write_methods

pytestmark = pytest.mark.slow


def test_each_command_and_its_function_say_the_same(checked, toy_corpus, capsys, monkeypatch):
    write(Path("broken-1.dist-info/METADATA"), "Name: broken\nVersion: 1\n")
    write(Path("broken-1.dist-info/entry_points.txt"), "[sudmad_bench]\nbroken = no_such_module\n")
    monkeypatch.syspath_prepend(Path.cwd())
    write_methods(Path("m.py"), faulty="cut = 1 // 0")
    study = f"corpus = '{toy_corpus}'\nauthors = 'Ann'\ntrain = 'unused'\nplugins = 'm.py'\n"
    write(Path("e.toml"), study + "decomposers = ['faulty', 'random']")

    said = checked("run", "e.toml", "-j", 1, status=1).err
    with pytest.warns(RuntimeWarning, match="1 trials failed") as warned:
        sb.run("e.toml", "python.db", jobs=1)
    assert capsys.readouterr().err == said and warned[0].filename == __file__
    for notice in ("no_such_module", "have one author", "is not used", "2 trials computed"):
        assert notice in said

    said = checked("rescore", "--metric", "outsider-share", "-j", 1).err
    sb.rescore("outsider-share", "python.db")
    assert capsys.readouterr().err == said
    assert "no_such_module" in said and "Scored 1 trials." in said

    said = checked("problems", "export", "--experiment", "e", "-o", "p.jsonl").err
    sb.export_problems("p.jsonl", "python.db", experiment="e")
    assert capsys.readouterr().err == said == "Wrote 1 problem to p.jsonl.\n"

    write(
        Path("a.jsonl"),
        json.dumps({"id": json.loads(Path("p.jsonl").read_text())["id"], "labels": None}),
    )
    said = checked(
        "predictions", "import", "a.jsonl", "--method", "x", "--experiment", "e", status=1
    ).err
    with pytest.warns(RuntimeWarning, match="for want of an answer"):
        sb.import_predictions("a.jsonl", "python.db", method="x", experiment="e")
    assert capsys.readouterr().err == said and "answers of x to 0 of 1 problem" in said

    done = checked("verify", "-d", "x", "--format", "csv", status=1)
    notes = sb.verify("python.db", methods="x").attrs["notes"]
    assert done.err.splitlines() == [*capsys.readouterr().err.splitlines(), *notes]
