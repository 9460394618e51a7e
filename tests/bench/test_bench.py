"""verbena-bench: every benchmark validates, and what it prints and stores keeps its shape."""

import csv
import json
import re
import shutil

import pytest

from support import commands
from support.tree import SOURCE, simulated_nodes

QUICK = ["-i", 2, "-x", 1]
TCP = {"VERBENA_TRANSPORTS": "shm,tcp", "VERBENA_TCP_INTERFACES": "lo"}
FOR_TWO = {"latency", "bw", "bibw", "latency_mt", "put_latency", "put_bw", "get_latency", "get_bw",
           "acc_latency", "fop_latency", "cas_latency"}


@pytest.fixture
def bench(tree, tmp_path):
    def run(*arguments, ranks=2, placement=None, **options):
        placement = placement or ["-n", ranks]
        return tree.mpirun(*placement, "verbena-bench", *arguments, cwd=tmp_path, **options)
    return run


@pytest.fixture(scope="module")
def fault_injector(tree):
    return tree.compile("tests/bench/fault_injector.c", "-shared", "-fPIC")


def rows_of(table):
    return [line.split() for line in table.splitlines() if line and not line.startswith("#")]


def test_every_benchmark_validates(tree, bench, full, tmp_path):
    names = [line.split()[0] for line in tree.run("verbena-bench", "--list").stdout.splitlines()]
    assert len(set(names)) == len(names) == 6 + 3 * 22 + 6 + 1 + 7 + 1
    collectives = names[6:6 + 3 * 22]
    skipped = set() if full else set(collectives) - {collectives[i % 3 * 22 + i] for i in range(0, 22, 2)}
    for name in sorted(set(names) - skipped - {"init", "links"}):
        ranks = 2 if name in FOR_TWO else 4 if name in ("mbw_mr", "multi_lat") else 3
        rows = rows_of(bench(name, *QUICK, "-c", "-m", "20000:40000", ranks=ranks).stdout)
        assert rows and all(row[-1] == "Pass" for row in rows), name
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("window, sync", [("create", "fence"), ("dynamic", "pscw"), ("allocate", "lock"),
                                          ("create", "lock_all"), ("dynamic", "flush_local")])
def test_windows_and_synchronisations(bench, window, sync):
    table = bench("put_bw", *QUICK, "-c", "--touch", "-m", "0:4", "-w", window, "-s", sync).stdout
    assert [(row[0], row[-1]) for row in rows_of(table)] == [(size, "Pass") for size in "0124"]


@pytest.mark.parametrize("name", ["latency", "allreduce", "put_latency"])
def test_validation_notices_one_wrong_byte(bench, fault_injector, name):
    result = bench(name, *QUICK, "-c", "-m", "512:1K", status=1,
                   placement=["-n", 2, "-x", f"LD_PRELOAD={fault_injector}"])
    assert [row[-1] for row in rows_of(result.stdout)] == ["Pass", "Fail"]


def test_tables_have_the_layout_of_osu(bench):
    lines = bench("osu_allreduce", *QUICK, "-f", "-z", "-m", "8").stdout.splitlines()
    assert lines[3] == "# Datatype: MPI_INT."
    assert re.split(r"\s\s+", lines[4]) == ["# Size", "Avg Latency(us)", "Min Latency(us)", "Max Latency(us)",
                                            "Iterations", *(f"P{p} Tail Lat(us)" for p in (50, 90, 99))]
    assert re.fullmatch(r"4 +\d+\.\d\d", lines[5][:30]) and len(lines) == 7
    mean, least, most, iterations, *tails = map(float, lines[6].split()[1:])
    assert least <= mean <= most and iterations == 2 and tails == sorted(tails)
    assert re.search(r"\nnprocs: 2, min: \d+ ms, max: \d+ ms, avg: \d+ ms\n", bench("init").stdout)


def test_stored_results_agree_with_the_table(bench, tmp_path):
    table = rows_of(bench("mbw_mr", *QUICK, "-m", "1K:2K", "-W", 5, "-o", "a.JSON").stdout)
    stored = json.loads((tmp_path / "a.JSON").read_text())
    assert [stored[key] for key in ("format_version", "benchmark", "ranks", "nodes")] == [1, "mbw_mr", 2, 1]
    for line, row in zip(table, stored["rows"], strict=True):
        assert (int(line[0]), row["window"]) == (row["size"], 5)
        assert float(line[1]) == pytest.approx(row["bandwidth_mb_s"], abs=0.006)
        assert row["messages_s"] * row["size"] / 1e6 == pytest.approx(row["bandwidth_mb_s"], abs=0.001)

    rows = list(csv.DictReader(bench("ibcast", *QUICK, "-m", 2, "-t", 2, "--format=csv").stdout.splitlines()))
    assert [(row["format_version"], row["size"]) for row in rows] == [("1", "1"), ("1", "2")]
    assert all(0 <= float(row["overlap_percent"]) <= 100 and float(row["test_us"]) > 0 for row in rows)


@pytest.mark.parametrize("arguments, words", [
    ([], "name a benchmark"), (["latncy"], "not a benchmark"), (["latency"], "exactly two ranks, not 3"),
    (["bcast", "-m", "8:4"], "above the greatest"), (["bcast", "-m", "2G"], "up to 1G"),
    (["bcast", "-i", "0"], "not a number from 1"), (["bcast", "-q"], "-q is not an option"),
    (["bcast", "-o", "missing/a.csv"], "cannot write missing/a.csv"), (["links"], "at least two nodes"),
    (["tune", "--time-limit", "2m"], "not a whole number of seconds"),
    (["tune", "gatherv"], "not a collective with several"), (["io", "--file", "precious"], "cannot create")])
def test_usage_errors_are_printed_once_and_overwrite_nothing(bench, tmp_path, arguments, words):
    (tmp_path / "precious").write_text("keep")
    result = bench(*arguments, ranks=3, status=2)
    assert result.stderr.count("verbena-bench: ") == 1 and words in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["keep"]


def test_links_names_the_slow_node(bench, fault_injector):
    placement = [*simulated_nodes(1, 2, 1, 1), "-x", f"LD_PRELOAD={fault_injector}"]
    table = bench("links", "-i", 3, "-x", 0, "-m", 64, placement=placement,
                  env={**TCP, "SLOW_HOST": "simulated2"}).stdout
    rows = rows_of(table)
    assert len({frozenset(row[:2]) for row in rows}) == len(rows) == 6
    assert all(row[-1] == "slow" for row in rows if "simulated2" in row)
    assert "# Slow node: simulated2 (3 of its 3 links)" in table


def test_charts(tree, bench, tmp_path):
    if not shutil.which("gnuplot"):
        commands.cannot_run("gnuplot is not installed")
    awkward = "it's `touch gotcha`.csv"
    (tmp_path / "table.txt").write_text(bench("bw", *QUICK, "-m", "0:64", "-o", "a.json").stdout)
    saved = bench("bw", *QUICK, "-m", 64, "--format", "csv").stdout.replace("\n", "\r\n")
    (tmp_path / awkward).write_bytes(b"\xef\xbb\xbf" + saved.encode())
    tree.run("verbena-bench", "chart", "a.json", "table.txt", awkward, "-o", "bw.svg", cwd=tmp_path)
    picture = (tmp_path / "bw.svg").read_text()
    assert all(words in picture for words in ["MB/s", "table", "`touch gotcha`"])
    assert not (tmp_path / "gotcha").exists()

    (tmp_path / "new.json").write_text('{"format_version": 2, "rows": [{"size": 1}]}')
    for name, words in [("new.json", "a later"), ("absent.csv", "No such"), ("bw.svg", "no results")]:
        assert words in tree.run("verbena-bench", "chart", name, cwd=tmp_path, status=1).stderr


def test_it_needs_nothing_but_mpi_h(tree):
    tree.run("mpicc", "-fsyntax-only", "-Werror", *(SOURCE / "utils/bench").glob("*.c"))
