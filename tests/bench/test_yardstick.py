"""`./dev compare` runs each of its programs. The one peer here is Verbena itself, under MPICH's ABI."""

import shutil
import statistics
import sys

import pytest

from support import commands

pytestmark = pytest.mark.full


@pytest.fixture
def compare(tree, tmp_path):
    if not (tree.lib / "verbena/mpich").exists() or not shutil.which("mpicc.mpich"):
        commands.cannot_run("this needs Debian's MPICH, and a build with its ABI")

    def run(*arguments, **options):
        return tree.run(sys.executable, tree.source / "tools/yardstick/compare.py", "--prefix", tree.prefix,
                        "--peers", "mpich-abi", *arguments, cwd=tmp_path, timeout=600, **options)
    return run


@pytest.mark.parametrize("arguments, cases", [
    (["crowded"], 4),
    (["ranks3"], 15),
    (["--program", "threads"], 3),
    (["--program", "overlap", "overlap.isend", "overlap.dynamic.8"], 5),
], ids=["basic", "ranks", "threads", "overlap"])
def test_the_last_line_sums_up_the_leads(compare, arguments, cases):
    """These cases have no distance, so each has one row."""
    header, *rows, summary = (line.split() for line in compare("--rounds", 1, *arguments).stdout.splitlines())
    assert header == ["case", "handover", "runs", "mpich-abi", "ours", "lead"]
    assert len(rows) == cases
    leads = [float(row[3]) / float(row[4]) for row in rows]
    expected = {"geomean": statistics.geometric_mean(leads), "worst": min(leads), "missing": 0,
                "median": statistics.median(leads)}
    assert dict(zip(summary[1::2], map(float, summary[2::2]))) == pytest.approx(expected, abs=0.01, rel=0.01)


def test_recovery_is_timed(compare):
    output = compare("--program", "recovery", "--peers", "ulfm", "--rounds", 1, "recovery.3").stdout
    case, _, _, *times, _ = output.splitlines()[1].split()
    assert case == "recovery.3" and len(times) == 2 and all(float(time) > 0 for time in times)


def test_every_pattern_runs(tree, tmp_path):
    folder = tree.source / "tools/yardstick"
    program = tree.compile(folder / "yardstick.c", *sorted(folder.glob("patterns/*.c")),
                           "-Wno-missing-field-initializers")
    rows = map(str.split, tree.mpirun("-n", 2, program, cwd=tmp_path, timeout=600).stdout.splitlines())
    assert len({name for name, time, _ in rows if float(time) > 0}) == 47
    assert not list(tmp_path.iterdir())


def test_an_unknown_case_is_refused(compare):
    assert "has no such case" in compare("--rounds", 1, "--program", "overlap", "swap", status=1).stderr


def test_the_slowest_run_is_no_faster_than_the_median(compare):
    output = compare("--rounds", 3, "--worst", "--program", "threads", "threads.3").stdout
    slowest, median = (line.split() for line in output.splitlines() if line.startswith("threads.3"))
    assert all(float(slow) >= float(usual) > 0 for slow, usual in zip(slowest[1:], median[3:5], strict=True))
