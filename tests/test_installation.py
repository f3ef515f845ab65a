"""A user with only the wheel and the README. `test_tutorial` makes its other two journeys."""

import re
import shutil
import zipfile

from environments import readme_journeys
from synthetic import sentences_by, write_corpus


def test_the_wheel_installs_only_our_five_packages(wheel):
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist() if ".dist-info" not in name}
    assert tops == {
        f"sudmad_{name}" for name in ("bench", "corpora", "decomposers", "merges", "metrics")
    }


def test_the_readmes_manuscript_journey_works_from_the_wheel(shell, tmp_path):
    folder = tmp_path / "empty"
    write_corpus(folder / "authors", authors=["Ann", "Bob"], documents=6)
    shutil.copytree(folder / "authors", folder / "letters")
    passages = [sentences_by(author, 80, salt) for salt in "xy" for author in ("Ann", "Bob")]
    (folder / "manuscript.txt").write_text("\n\n".join(map(" ".join, passages)))

    manuscript, _, _ = readme_journeys()
    printed = shell(manuscript)
    assert re.findall(r"^(\d+)–\d+ +([AB]) ", printed, re.M) == [
        ("1", "A"),
        ("81", "B"),
        ("161", "A"),
        ("241", "B"),
    ]
    assert set(re.findall(r"^([AB]) .* (\w+)/\d.txt", printed, re.M)) == {
        ("A", "Ann"),
        ("B", "Bob"),
    }
    assert re.search(r"sequential-ud-refined +1\.0000", printed)
    assert re.search(r"one-author +0\.5000", printed)
    page = (folder / "manuscript.html").read_text("utf-8")
    assert all(sentence in page for passage in passages for sentence in passage)
