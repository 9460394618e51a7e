"""Windows, files, dynamic processes and the tools, when ranks die or a communicator is revoked."""

import json

import pytest

from support.deaths import FT
from support.launching import under_switches
from support.tree import simulated_nodes

TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}
CAUSES = pytest.mark.parametrize("cause, ranks, survivors", [("death", 8, 3), ("revocation", 4, 4)])


def run(launcher, program, placement, *arguments, survivors, env=None):
    __tracebackhide__ = True
    result = launcher.mpirun(*FT, "--timeout", 60, *placement, program, *arguments, env=env, timeout=90)
    assert result.stdout.count("survived") == survivors, result.stdout + result.stderr
    return result


@CAUSES
@pytest.mark.parametrize("flavor, nodes", [
    ("allocate", 1), ("create", 1), ("dynamic", 1), ("create", 2),
    pytest.param("dynamic", 2, marks=pytest.mark.full)])
def test_a_failed_window_reports_it_and_is_freed(tree, flavor, nodes, cause, ranks, survivors):
    run(tree, tree.compile("tests/faults/windows.c"), simulated_nodes(*[ranks // nodes] * nodes), flavor,
        cause, survivors=survivors, env=TCP)


@CAUSES
@pytest.mark.parametrize("flavor", ["create", pytest.param("dynamic", marks=pytest.mark.full)])
def test_the_same_over_rdma(tree, model, flavor, cause, ranks, survivors):
    run(model.under(tree), tree.compile("tests/faults/windows.c"), simulated_nodes(*[ranks // 2] * 2), flavor,
        cause, survivors=survivors, env={"VERBENA_TRANSPORTS": "shm,verbs"})


@pytest.mark.full
def test_the_same_where_ranks_ask_for_rkeys(tree):
    run(tree, tree.compile("tests/faults/windows.c"), simulated_nodes(9, 8), "create", "revocation",
        survivors=17, env=TCP)


@pytest.mark.parametrize("cause, ranks, survivors", [("death", 6, 2), ("revocation", 4, 4)])
@pytest.mark.parametrize("nodes", [1, 2])
def test_a_failed_file_reports_it_and_is_closed(tree, tmp_path, nodes, cause, ranks, survivors):
    run(tree, tree.compile("tests/faults/files.c"), simulated_nodes(*[ranks // nodes] * nodes),
        tmp_path / "data", cause, survivors=survivors, env=TCP)


@pytest.mark.parametrize("scenario, survivors", [
    ("replacement", 2), ("child-dies", 3), ("root-dies", 2), ("parent-dies", 2), ("accept", 2),
    ("session", 2)])
def test_dynamic_processes(tree, scenario, survivors):
    run(tree, tree.compile("tests/faults/spawning.c"), ["-n", 3], scenario, survivors=survivors)


@pytest.mark.parametrize("death", [[], [0, 1], [2, 50000]])
def test_the_exchange_of_switches_outlives_a_death(tree, tmp_path, death):
    result = run(tree, tree.compile("tests/faults/starting.c"),
                 [*simulated_nodes(2, 1, 1, 1), under_switches(tmp_path, "aabab")], *death,
                 survivors=4 if death else 5, env={**TCP, "VERBENA_REPORT": "coll"})
    assert death or "coll: 4 nodes under 2 switches" in result.stderr


@pytest.mark.parametrize("victim, when", [(0, []), (2, []), (0, ["early"])])
def test_the_tools_report_the_survivors(tree, tmp_path, victim, when):
    env = {"VERBENA_CHECK": 1, "VERBENA_PROFILE": tmp_path / "profile.json",
           "VERBENA_TRACE": tmp_path / "trace.json", **TCP}
    result = run(tree, tree.compile("tests/faults/observed.c"), simulated_nodes(2, 2, 1), victim, *when,
                 survivors=4, env=env)
    warnings = [line.split("warning: ")[1] for line in result.stderr.splitlines() if "warning: " in line]
    assert warnings[0].startswith("after a death or a revocation, the checker does not look for")
    assert warnings[1:] == [f"the {tool} lacks 1 of 5 ranks, because ranks have died"
                            for tool in ("profile", "trace")]
    survivors = set(range(5)) - {victim}
    assert {row["rank"] for row in json.loads(env["VERBENA_PROFILE"].read_text())["ranks"]} == survivors
    events = json.loads(env["VERBENA_TRACE"].read_text())["traceEvents"]
    assert len({event["pid"] for event in events if event["ph"] != "M"}) == len(survivors)
