"""The trace has each call and an arrow for each message, on one clock and within its limit."""

import json

import pytest

from support.launching import require
from support.sources import marked
from support.tree import simulated_nodes

PROGRAM = "tests/instrument/timed.c"


@pytest.fixture
def trace(tree, tmp_path):
    def run(placement, *cases, wrapper=(), **env):
        path = tmp_path / "trace.json"
        result = tree.mpirun(*placement, *wrapper, tree.compile(PROGRAM), *cases,
                             env={"VERBENA_TRACE": path, "VERBENA_TRANSPORTS": "shm,tcp", **env})
        return json.loads(path.read_text()), result.stderr, path.stat().st_size
    return run


def of_phase(trace, phase):
    return [event for event in trace["traceEvents"] if event["ph"] == phase]


def enclosing(trace, point):
    call, = (call for call in of_phase(trace, "X")
             if call["tid"] == point["tid"] and call["ts"] <= point["ts"] <= call["ts"] + call["dur"])
    return call["name"]


def arrows(trace):
    ends = {event["id"]: event for event in of_phase(trace, "f")}
    assert len(ends) == len(of_phase(trace, "s"))
    return [(start, ends[start["id"]]) for start in of_phase(trace, "s")]


def test_calls_and_arrows(trace):
    result, stderr, _ = trace(["-n", 5], "ring")
    assert stderr == "" and result["otherData"]["incomplete_ranks"] == 0
    assert len(arrows(result)) == 5 * 5
    for start, end in arrows(result):
        assert end["pid"] == start["pid"] % 5 + 1 and start["ts"] < end["ts"]
        calls = enclosing(result, start), enclosing(result, end)
        assert calls in [("MPI_Sendrecv", "MPI_Sendrecv"), ("MPI_Startall", "MPI_Waitall")]
    call = next(event["args"] for event in of_phase(result, "X") if event["name"] == "MPI_Sendrecv")
    assert {call["site"].split()[0]} == marked(PROGRAM, "ring")
    assert (call["bytes"], call["peer"], call["on"][:9]) == (100, 1, "</script>")
    assert [event["args"]["name"].split()[1] for event in of_phase(result, "M")[1:]] == list("01234")


def test_clocks_are_aligned(tree, trace):
    """Each rank's clock is an hour ahead of the one before."""
    require(tree, "unshare --map-root-user --time")
    script = 'exec unshare --map-root-user --time --fork --monotonic $((PMIX_RANK * 3600)) "$@"'
    result, _, _ = trace(simulated_nodes(1, 1, 1, 1), "ring", wrapper=["sh", "-c", script, "sh"])
    assert len(arrows(result)) == 4 * 5
    assert all(-1e6 < end["ts"] - start["ts"] < 60e6 and end["ts"] < 60e6 for start, end in arrows(result))


def test_a_loop_of_tests_is_few_events(trace):
    result, _, _ = trace(["-n", 2], "late_for_tests")
    tests = [event for event in of_phase(result, "X") if event["name"] == "MPI_Test"]
    assert sum(event["args"].get("calls", 1) for event in tests) > 5 * len(tests)


def test_pauses_and_regions(trace):
    result, _, _ = trace(["-n", 1], "regions")
    assert [event["args"].get("region") for event in of_phase(result, "X") if event["name"] == "MPI_Bcast"] \
        == [None] + [5] * 2 + [7] * 4 + [None] * 8


def test_threads_have_tracks_of_their_own(trace):
    result, _, _ = trace(["-n", 2], "threads")
    assert len(arrows(result)) == 3000
    assert all(start["tid"] == end["tid"] > 2 for start, end in arrows(result))


def test_the_limit(trace):
    result, stderr, size = trace(["-n", 3], "many_calls", VERBENA_TRACE_LIMIT="200K")
    assert 100 * 1024 < size <= 200 * 1024
    assert "the trace ends early at 3 of 3 ranks" in stderr and result["otherData"]["incomplete_ranks"] == 3
    assert {event["pid"] for event in of_phase(result, "X")} == {1, 2, 3}
