import csv
import json
import math
import resource
import tracemalloc

import pyarrow.parquet as pq
import pytest

import sudmad_bench as sb
from report.stored import METRICS, Attempt, Case, store
from sudmad_bench.api.reports import export_rows

FORMULA = '=SUM(1;2) "源"'
CASE = Case("AAB")
FAILED = Attempt(CASE, FORMULA, status="failed", error="Error: a,b\r\nc", seconds=None)
FINISHED = Attempt(CASE, "method", [0, 1, 1], seconds=0.1 + 0.2)


def counting(columns, last):
    return (
        f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {last})"
        f" SELECT {columns} FROM c"
    )


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def types_in(path):
    return {field.name: str(field.type) for field in pq.read_schema(path)}


@pytest.fixture
def small(tmp_path):
    store(tmp_path / "small.db", [FAILED, FINISHED])
    return tmp_path / "small.db"


def test_all_formats_hold_the_same_rows_at_full_precision(db, tmp_path):
    store(db, [FAILED, FINISHED])
    files = [tmp_path / f"out.{suffix}" for suffix in ("parquet", "jsonl", "csv")]
    assert [export_rows(file, db, "results", None) for file in files] == [1 + len(METRICS)] * 3
    parquet, lines, table = map(read, files)
    assert parquet == lines
    assert list(lines[0]) == list(sb.query("SELECT * FROM results", db=db).columns)
    assert [lines[0][name] for name in ("method", "error", "value")] == [
        FORMULA,
        FAILED.error,
        None,
    ]
    [purity] = [row for row in lines if row["metric"] == "purity"]
    assert (purity["value"], purity["seconds"], purity["n_units"]) == (2 / 3, 0.1 + 0.2, 3)
    guarded = {FORMULA: "'" + FORMULA, None: ""}
    assert table == [{k: guarded.get(v, str(v)) for k, v in row.items()} for row in lines]


def test_an_experiment_limits_each_view(db, tmp_path):
    name, out = "50% o'clock\\:x", tmp_path / "out.jsonl"
    store(db, [FINISHED])
    store(db, [Attempt(Case("XYY"), "method", [4, 4, -1])], name)

    def exported(view, experiment=name):
        export_rows(out, db, view, experiment)
        return [tuple(row.values()) for row in read(out)]

    assert {row[:2] for row in exported("results")} == {(name, 2)}
    assert exported("predicted_runs") == [(2, 0, 2, 4), (2, 2, 3, -1)]
    assert exported("true_runs") == [(2, 0, 1, "X"), (2, 1, 3, "Y")]
    assert len(exported("true_runs", None)) == 4
    with pytest.raises(sb.InputError, match="Did you mean 'quick'"):
        exported("results", "quik")


def test_a_views_parquet_types_do_not_depend_on_its_rows(db, tmp_path):
    store(db, [FAILED], "failed")
    store(db, [FINISHED], "finished")
    files = [tmp_path / f"{number}.parquet" for number in range(3)]
    export_rows(files[0], db, "results", "failed")
    export_rows(files[1], db, "results", "finished")
    assert export_rows(files[2], db, sql="SELECT * FROM results WHERE trial_id < 0") == 0
    first, second, empty = map(types_in, files)
    assert first == second == empty
    assert (first["value"], first["error"], first["seed"]) == ("double", "string", "int64")


def test_the_last_row_of_a_query_can_decide_a_type(db, tmp_path):
    store(db, [FINISHED])
    out, last = tmp_path / "out.parquet", "CASE WHEN n = 20001 THEN"
    columns = f"{last} n END AS late, {last} 0.5 ELSE n END AS mixed, {last} 'x' END AS word"
    assert export_rows(out, db, sql=counting(columns, 20_001)) == 20_001
    assert types_in(out) == {"late": "int64", "mixed": "double", "word": "string"}
    rows = read(out)
    assert rows[0] == {"late": None, "mixed": 1.0, "word": None}
    assert rows[-1] == {"late": 20_001, "mixed": 0.5, "word": "x"}


def test_aggregates_are_numbers_and_repeated_names_are_kept(db, tmp_path):
    store(db, [FINISHED])
    out = tmp_path / "out.jsonl"
    export_rows(out, db, sql="SELECT AVG(stop) AS x, SUM(stop) AS x FROM true_runs;")
    assert out.read_text() == '{"x": 2.5, "x:2": 5}\n'


def test_values_that_no_format_has(small, tmp_path):
    out = tmp_path / "out.parquet"
    export_rows(
        out, small, sql="SELECT 1 AS a, x'00ff' AS b, 9e999 AS c UNION ALL SELECT 'z', 2, 1.5"
    )
    assert read(out) == [{"a": "1", "b": "00ff", "c": math.inf}, {"a": "z", "b": "2", "c": 1.5}]


def test_rows_are_not_held_in_memory(small, tmp_path):
    out = tmp_path / "out.csv"
    tracemalloc.start()
    export_rows(out, small, sql=counting("hex(zeroblob(500)) AS text", 10_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert out.read_text() == "text\n" + ("00" * 500 + "\n") * 10_000
    assert peak < 10_000 * 1000 / 5


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_query_that_fails_halfway_loses_nothing(db, tmp_path, suffix):
    store(db, [FINISHED])
    out = tmp_path / "folder" / f"out.{suffix}"
    out.parent.mkdir()
    out.write_text("earlier")
    overflow = "abs(-9223372036854775807 - n / 10005)"
    for query in (counting(overflow, 10_010), "DELETE FROM scores"):
        with pytest.raises(sb.InputError, match="The query failed"):
            export_rows(out, db, sql=query)
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]


def test_the_database_is_never_overwritten(tmp_path):
    database = tmp_path / "results.csv"
    store(database, [FINISHED])
    (tmp_path / "link.csv").symlink_to(database)
    for out in (database, tmp_path / "link.csv"):
        with pytest.raises(sb.InputError, match="would be overwritten"):
            export_rows(out, database, "results", None)
    assert len(sb.query("SELECT * FROM results", db=database)) == len(METRICS)


@pytest.mark.parametrize(
    ("name", "message"), [("out.xlsx", r"End it in \.csv or"), ("no/out.csv", "Cannot write")]
)
def test_a_bad_path_is_refused(small, tmp_path, name, message):
    with pytest.raises(sb.InputError, match=message):
        export_rows(tmp_path / name, small, "results", None)
    assert not (tmp_path / name).exists()


@pytest.mark.slow
def test_the_command(checked, cli, small, tmp_path):
    done = checked(
        "export", "OUT.CSV", "--view", "true_runs", "--experiment", "quick", "--db", small
    )
    assert done.stderr == "Wrote 2 rows to OUT.CSV.\n"
    written = "problem_id,start,stop,author\n1,0,2,A\n1,2,3,B\n"
    assert (tmp_path / "OUT.CSV").read_text() == written
    refused = checked("export", "OUT.CSV", "--sql", "SELECT 1", "--experiment", "quick", status=2)
    assert "--sql cannot go with" in refused.stderr

    def leave_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    large = ["--sql", counting("n", 50_000), "--db", small]
    full = cli("export", "OUT.CSV", *large, status=2, preexec_fn=leave_little_room)
    assert "Cannot write OUT.CSV" in full.stderr
    assert (tmp_path / "OUT.CSV").read_text() == written
