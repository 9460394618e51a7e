"""Our plans in SimGrid, on 64 ranks: beside its selectors, and beside our own simulator."""

import pytest

from simulation import judge
from support import commands


@pytest.fixture
def build(tree):
    if not (tree.build / "tests/simulation/simgrid/replay").exists():
        commands.cannot_run("the build has not found SimGrid 3.32")
    return tree.build


@pytest.mark.parametrize("topology", ["fat_tree", pytest.param("dragonfly", marks=pytest.mark.full)])
def test_the_default_is_nowhere_a_tenth_behind_the_best_selector(build, topology, full, tmp_path):
    wanted = [case for case in judge.cases(64) if full or case[1] in (8, 32768)]
    rows = judge.compare(build, topology, 64, wanted, tmp_path)
    assert [row for row in rows if row.ours > 1.1 * row.theirs] == []


def test_the_two_simulators_agree_where_no_switch_is_congested(build):
    """Reductions are left out, since only ours lets a rank reduce a message as it copies it."""
    cases = [f"{collective} {size} 64 8 auto" for collective in ("bcast", "allgather", "gather", "barrier")
             for size in ((0,) if collective == "barrier" else (8, 4096, 262144))]
    ours = judge.answers([build / "tests/simulation/simulate"], cases)
    theirs = judge.answers([build / "tests/simulation/simgrid/replay", "fat_tree"], cases)
    assert [pair for pair in zip(ours, theirs)
            if float(pair[0].split()[5]) != pytest.approx(float(pair[1].split()[5]), rel=0.2)] == []
