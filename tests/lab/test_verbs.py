"""The verbs transport on the kernel's own stack, between two nodes."""

import functools
import re

import pytest

from support import counters, programs
from support.places import PLACES

RDMA = {"VERBENA_TRANSPORTS": "shm,verbs", "TEST_SLOWDOWN": 10}
ONLY_VERBS = {**RDMA, "VERBENA_TRANSPORTS": "verbs"}
LAB = next(place for place in PLACES if place.kind == "lab")


def full_only(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.mark.parametrize("connect, mode", [("datagram", "polled"), ("rdmacm", "immediate"),
                                           full_only("datagram", "immediate"), full_only("rdmacm", "polled")])
def test_two_nodes(lab, traffic, connect, mode):
    result = lab.mpirun(*lab.hosts(2, 2), traffic,
                        env={**RDMA, "VERBENA_VERBS_CONNECT": connect, "VERBENA_VERBS_RING_MODE": mode,
                             "VERBENA_REPORT": "transports,counters"})
    assert f"verbs (rxe0:1, RoCE v2 on IPv4, {mode} rings, {connect} handshake)" in result.stdout
    assert "transport shm" in result.stdout
    assert sum(row["verbs_writes"] for row in counters.of_library(result.stdout)) > 0


def test_collectives_add_no_sends_matches_or_requests(lab, traffic):
    result = lab.mpirun(*lab.hosts(3, 2), traffic, "device_sees_only_writes",
                        env={**ONLY_VERBS, "TEST_ROUNDS": 200, "VERBENA_REPORT": "counters"})
    rows = counters.of_library(result.stdout)
    assert [(row["tag_matches"], row["requests"], row["verbs_sends"]) for row in rows] == [(0, 0, 0)] * 5


@pytest.mark.parametrize("connect, program, cases", [
    ("datagram", "operations", []),
    ("datagram", "registration", []),
    ("datagram", "failures", []),
    ("datagram", "strays", []),
    ("rdmacm", "strays", ["requester_with_the_wrong_secret"]),
    full_only("datagram", "deaths", []),
    full_only("rdmacm", "deaths", []),
    full_only("datagram", "packets", []),
    full_only("datagram", "packets", ["peers_leave_first"]),
    full_only("datagram", "wakeups", []),
    full_only("datagram", "workers", []),
    full_only("rdmacm", "wakeups", []),
    full_only("rdmacm", "workers", []),
    full_only("rdmacm", "operations", []),
    full_only("rdmacm", "packets", []),
    full_only("rdmacm", "packets", ["peers_leave_first"]),
])
def test_bare_transport(lab, connect, program, cases):
    lab.run("node0", [lab.tree.build / "tests/verbs" / program, *cases],
            env={"TEST_SLOWDOWN": 10, "TEST_WORKERS": 3, "VERBENA_VERBS_CONNECT": connect,
                 **({"VERBENA_VERBS_RECONNECT_TIMEOUT": 2} if program == "failures" else {})})


@pytest.mark.parametrize("connect, cases", [("datagram", []), full_only("rdmacm", []),
                                            full_only("datagram", ["very_long"])])
def test_ordinary_user_with_8_mib(lab, as_user, traffic, connect, cases):
    result = as_user(8192, lab.hosts(1, 1), traffic, "every_protocol", "allocated_memory", *cases,
                     env={**RDMA, "VERBENA_VERBS_CONNECT": connect, "VERBENA_REPORT": "counters"})
    assert "warning" not in result.stdout
    assert [row["verbs_cache_hits"] > 0 for row in counters.of_library(result.stdout)] == [True] * 2


@pytest.mark.parametrize("kib, status", [(64, 0), full_only(16, "failure")])
def test_ordinary_user_with_little_locked_memory(lab, as_user, traffic, kib, status):
    result = as_user(kib, lab.hosts(1, 1), traffic, "every_protocol", env=RDMA, status=status)
    assert re.search(rf"on node\d.*limited to {kib} KiB.*ulimit -l", result.stdout, re.DOTALL)


@pytest.mark.parametrize("rings", [full_only(24), full_only(0)])
def test_flood_into_a_rank_that_computes_for_30_seconds(lab, traffic, rings):
    lab.mpirun(*lab.hosts(1, 2), traffic, "flood", timeout=300,
               env={**RDMA, "TEST_SECONDS": 30, "VERBENA_VERBS_RINGS": rings,
                    "VERBENA_VERBS_CONNECT_TIMEOUT": 20})


@pytest.mark.full
def test_selftest_passes(lab):
    result = lab.mpirun(*lab.hosts(1, 1), "verbena-bench", "selftest", timeout=240)
    assert "All checks passed" in result.stdout


def other_ways():
    """tests/mpi runs the programs as root, with the datagram handshake."""
    for program in programs.find_all():
        mixed = [("rdmacm", False), ("datagram", True)] if "acceptance" in program.name else []
        for connect, user in [("rdmacm", True), *mixed] if LAB.runs(program) else []:
            yield pytest.param(program, connect, user,
                               id=f"{program.name}-{connect}-{'user' if user else 'root'}")


@pytest.mark.full
@pytest.mark.parametrize("program, connect, user", other_ways())
def test_program_by_the_other_ways(lab, as_user, program, connect, user):
    ranks, env = LAB.runs(program)[-1 if "acceptance" in program.name else 0]
    hosts = lab.hosts(ranks - ranks // 2, ranks // 2)
    executable = lab.tree.compile(program.path, *program.link)
    mpirun = functools.partial(as_user, 8192, hosts) if user else functools.partial(lab.mpirun, *hosts)
    for selection in program.selections(False):
        mpirun(executable, *selection, timeout=5 * program.timeout, status=program.status,
               env={**LAB.env, "TEST_SLOWDOWN": LAB.slowdown, "VERBENA_VERBS_CONNECT": connect, **env})
