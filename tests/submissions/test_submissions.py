"""Writing a method's file, and checking a folder of such files."""

import json
import lzma
from pathlib import Path

import pandas as pd
import pytest

import sudmad_bench as sb
from plugin_files import write_methods
from submissions.conftest import SUITE

pytestmark = pytest.mark.usefixtures("benchmark")

FILE = Path("submitted/mine.json.xz")


def read(path=FILE):
    return json.loads(lzma.decompress(path.read_bytes()))


def write(content, path=FILE):
    path.write_bytes(lzma.compress(json.dumps(content).encode(), preset=0))


@pytest.fixture
def content(benchmark):
    return read(sb.submit("mine", path=FILE))


@pytest.mark.slow
def test_a_site_has_the_figures_of_the_database_whatever_scores_a_file_claims(content, checked):
    checked("submit", "mine")
    assert Path("mine.json.xz").read_bytes() == FILE.read_bytes()
    content["metrics"] = {"matching-accuracy": "1"}
    content["trials"] = [trial | {"scores": [[1.0, None]]} for trial in content["trials"]]
    write(content)
    checked("site", "submitted")
    figures = ["track", "method", "mean", "ci_low", "p_adjusted"]
    expected = sb.leaderboard("all.db")[figures]
    found = pd.read_csv("site/results.csv")[figures]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-6)
    assert "Ann (2027)" in Path("site/results.md").read_text("utf-8")


@pytest.mark.slow
def test_a_file_has_no_text_path_secret_or_code(benchmark):
    members = f'model: str = "{benchmark}/weights/m.bin"\napi_key: str = ""\nserver: str = ""'
    body = "cut = 3 if 'de0' not in problem.sentences[0] else int(problem.sentences[0])"
    write_methods(Path("mine.py"), members=members, mine=body)
    label = 'mine[api_key=sesame,server="postgresql://ann:hunter2@host/db"]'
    with pytest.warns(RuntimeWarning, match="Unpublished"):
        sb.run(SUITE, "new.db", decomposers=label, jobs=1)
    text = json.dumps(content := read(sb.submit("mine", "new.db", name="Ours 2", path=FILE)))
    for private in ("Unpublished", str(benchmark), "sesame", "hunter2", "mine.py", "cut ="):
        assert private not in text
    assert content["method"]["params"]["model"] == "m.bin"
    assert content["method"]["label"].startswith("Ours 2[api_key=")
    assert sum(trial.get("status") == "failed" for trial in content["trials"]) == 1


@pytest.mark.slow
def test_missing_answers_count_as_the_worst_and_a_skip_forfeits_its_track(content):
    content["trials"][0] = {"problem": content["trials"][0]["problem"], "status": "skipped"}
    write(content)
    rows = sb.run(SUITE, "new.db", decomposers="mine", track="merges", language="de", jobs=1)
    half = {"path": FILE.with_name("half.json.xz"), "name": "half"}
    with pytest.raises(sb.InputError, match=r"lacks 4 problems.*--missing-as-failed"):
        sb.submit("mine", "new.db", **half)
    assert not half["path"].exists()
    sb.submit("mine", "new.db", **half, missing_as_failed=True)
    ranked = sb.build_site("submitted").dropna(subset="rank").set_index(["method", "track"])["mean"]
    on_half = rows.loc[rows["metric"] == "matching-accuracy", "value"].mean()
    assert ranked["half"].to_dict() == {"merges": pytest.approx(on_half / 2)}
    assert list(ranked["mine"].index) == ["hands"]


def test_each_faulty_file_gets_its_message_and_nothing_is_written(content):
    first, *rest = content["trials"]
    size = sum(first["lengths"])

    def answering(**changes):
        return {"trials": [first | changes, *rest]}

    def named(name, **more):
        return {"method": {"name": name, "label": name} | more}

    cases = {
        "version of the format": {"format": 2, "novelty": 1},
        "is for the suite 'quick'": {"suite": "quick"},
        "have a digest that standard does not": answering(problem="0" * 16),
        "more than once": {"trials": [first, first, *rest]},
        "lacks 1 problems": {"trials": rest},
        "has no answer": {"trials": []},
        f"should label {size}": answering(lengths=[2**31 - 1] * 2),
        "for each of the `lengths`": answering(labels=[0]),
        "3 different ones for 2 authors": answering(lengths=[1, 1, size - 2], labels=[0, 1, 2]),
        "has no sample": answering(names=["Ann", None]),
        "malformed at trials.0.labels.0": answering(labels=["0", 1]),
        "malformed at trials.0.seconds": answering(seconds=float("nan")),
        "malformed at truth": {"truth": []},
        "style-hmm is a built-in": named("Style_HMM"),
        "not 1 to 60 plain letters": named("stуle-hmm"),
        "not its name with its settings": named("other", label="one-author"),
        "does not agree with `trained_on`": named("hidden", trained_on="standard"),
        "has a method named Mine too": named("Mine"),
    }
    for number, changes in enumerate(cases.values()):
        write(content | named(f"m{number}") | changes, FILE.with_name(f"z{number}.JSON.XZ"))
    raw = {
        "not a whole file in the xz format": FILE.read_bytes()[:-30],
        "limit of 20 MB": lzma.compress(b" " * 20_000_001, preset=0),
        "Invalid JSON": lzma.compress(b"[" * 100_000, preset=0),
    }
    for number, data in enumerate(raw.values(), len(cases)):
        FILE.with_name(f"z{number}.JSON.XZ").write_bytes(data)
    FILE.with_name("._mine.json.xz").write_text("Left by macOS.")
    with pytest.raises(sb.InputError) as refusal:
        sb.build_site("submitted")
    heading, *lines = str(refusal.value).splitlines()
    assert heading == "Refused 21 of 22 files." and not Path("site").exists()
    for number, cause in enumerate([*cases, *raw]):
        [line] = [line for line in lines if line.startswith(f"submitted/z{number}.JSON")]
        assert cause in line


def test_submit_refuses_what_a_site_would():
    with pytest.raises(sb.InputError, match="one-author is a built-in method"):
        sb.submit("one-author", "all.db")
    with pytest.raises(sb.InputError, match=r"citation.*1000"):
        sb.submit("mine", citation="x" * 1001)
    with pytest.raises(sb.InputError, match="has 0 files"):
        sb.build_site("submitted")
