"""Lost packets, a link that goes down and a node that dies."""

import re
import time

import pytest

from support import counters
from support.commands import wait_until
from support.deaths import FT
from support.launching import read_line

RDMA = {"VERBENA_TRANSPORTS": "shm,verbs", "TEST_SLOWDOWN": 10}
MTU = 1024
NAMES_ALL = r"from rank 0 on node0 to rank 1 on node1 has failed: .* rxe0 port 1 \(GID 192\.0\.2\.10"


@pytest.fixture
def lossy(lab):
    for node in lab.nodes:
        lab.run(node, "tc qdisc add dev eth0 root netem loss 2%")
    yield lab
    for node in lab.nodes:
        lab.run(node, "tc qdisc del dev eth0 root")


def retransmissions(lab):
    folder = "/sys/class/infiniband/rxe0/ports/1/hw_counters"
    return sum(int(lab.run(node, f"cat {folder}/completer_retry_err").stdout) for node in lab.nodes)


@pytest.mark.parametrize("connect", ["datagram", pytest.param("rdmacm", marks=pytest.mark.full)])
def test_lost_packets_cost_no_data(lossy, traffic, connect):
    before = retransmissions(lossy)
    lossy.mpirun(*lossy.hosts(1, 1), traffic, "every_protocol", "ring_and_allreduce",
                 env={**RDMA, "VERBENA_VERBS_CONNECT": connect, "VERBENA_VERBS_TIMEOUT": 16})
    assert retransmissions(lossy) > before


def test_a_read_can_be_sent_again_while_credits_are_returned(lossy):
    before = retransmissions(lossy)
    lossy.mpirun(*lossy.hosts(1, 1), lossy.tree.compile("tests/lab/reads_and_credits.c"),
                 env={**RDMA, "VERBENA_VERBS_TIMEOUT": 16})
    assert retransmissions(lossy) > before


def test_writes_are_short_enough_for_the_retries_of_soft_roce(lab, traffic):
    result = lab.mpirun(*lab.hosts(1, 1), traffic, "allocated_memory",
                        env={**RDMA, "VERBENA_REPORT": "counters"})
    sender = max(counters.of_library(result.stdout), key=lambda row: row["direct_bytes"])
    assert 0 < sender["direct_bytes"] <= sender["verbs_writes"] * 8 * MTU


def inject(lab, traffic, case, connect, fault, **settings):
    """Causes a fault in a running job. mpirun would notice too, and is told to give the transport time."""
    ready = lab.share / "ready"
    ready.unlink(missing_ok=True)
    with lab.start("node0", ["mpirun", *lab.hosts(1, 1), traffic, case],
                   env={**RDMA, "VERBENA_VERBS_CONNECT": connect, "TEST_READY": ready,
                        "VERBENA_NODE_TIMEOUT": 120, **settings}) as job:
        assert wait_until(ready.exists, 120)
        time.sleep(1)
        fault()
        result = job.finish(timeout=60, status="failure")
    assert re.search(NAMES_ALL, result.stdout), result.stdout
    return result.stdout


@pytest.fixture
def renewed(lab):
    """Soft-RoCE leaves the kernel's own queue pair failed, and librdmacm dead, until it is made anew."""
    yield lab
    lab.run("node0", "ip link set eth0 up; rdma link del rxe0; rdma link add rxe0 type rxe netdev eth0;"
                     "chmod 666 /dev/infiniband/*")


@pytest.mark.parametrize("case", ["wait_for_ever", pytest.param("exchange_for_ever", marks=pytest.mark.full)])
def test_link_stays_down(renewed, traffic, case):
    output = inject(renewed, traffic, case, "datagram", lambda: renewed.run("node0", "ip link set eth0 down"),
                    VERBENA_VERBS_RECONNECT_TIMEOUT=2)
    assert "which is DOWN" in output and "no path has worked in the 2 seconds" in output


@pytest.mark.full
def test_link_is_down_for_20_seconds(renewed, traffic):
    ready, done = renewed.share / "ready", renewed.share / "done"
    for path in ready, done:
        path.unlink(missing_ok=True)
    with renewed.start("node0", ["mpirun", *renewed.hosts(1, 1), traffic, "exchange_until_told"],
                       env={**RDMA, "TEST_READY": ready, "TEST_DONE": done}) as job:
        assert wait_until(ready.exists, 120)
        renewed.run("node0", "ip link set eth0 down; sleep 20; ip link set eth0 up")
        done.touch()
        assert "was interrupted" in job.finish(timeout=120).stdout


@pytest.mark.parametrize("connect", ["datagram", pytest.param("rdmacm", marks=pytest.mark.full)])
def test_channels_are_closed_and_opened_again(lab, traffic, connect):
    result = lab.mpirun(*lab.hosts(2, 2), traffic, "all_pairs", "every_protocol", "ring_and_allreduce",
                        env={**RDMA, "VERBENA_TRANSPORTS": "verbs", "VERBENA_VERBS_CONNECT": connect,
                             "VERBENA_VERBS_QUEUE_PAIRS": 2, "VERBENA_REPORT": "counters"})
    assert sum(row["verbs_evictions"] for row in counters.of_library(result.stdout)) > 0


@pytest.mark.parametrize("connect", ["datagram", pytest.param("rdmacm", marks=pytest.mark.full)])
def test_ranks_die_and_the_others_go_on(lab, connect):
    program = lab.tree.compile("tests/faults/all_pairs.c")
    result = lab.mpirun(*FT, *lab.hosts(2, 2), program, "at_seeded_instants",
                        env={**RDMA, "VERBENA_VERBS_CONNECT": connect, "VICTIMS": 0b0110})
    assert sorted(re.findall(r"rank (\d) has survived", result.stdout)) == ["0", "3"]
    assert "warning" not in result.stdout


@pytest.mark.full
@pytest.mark.ends_lab
def test_the_example_outlives_a_node(tree, lab):
    solver = tree.compile("examples/resilient_solver.c", "-O2")
    expected = tree.mpirun("-n", 1, solver, 40).stdout.strip()
    with lab.start("node0", ["mpirun", *FT, *lab.hosts(2, 2), solver, 40],
                   env={**RDMA, "VERBENA_REPORT": "transports", "VERBENA_NODE_TIMEOUT": 20}) as job:
        before = ""
        while "with 4 ranks" not in before:
            before += read_line(job.process.stdout, 180)
        lab.kill("node1")
        after = job.finish(timeout=300).stdout
    assert "transport verbs" in before
    assert "lost the node node1" in after and "with 2 ranks" in after and expected in after


@pytest.mark.ends_lab
@pytest.mark.parametrize("case, connect, seconds", [
    ("exchange_for_ever", "datagram", 2),
    pytest.param("wait_for_ever", "rdmacm", None, marks=pytest.mark.full)])
def test_node_dies(lab, traffic, case, connect, seconds):
    """With the default time for reconnecting too, it is named within a minute."""
    settings = {"VERBENA_VERBS_RECONNECT_TIMEOUT": seconds} if seconds else {}
    inject(lab, traffic, case, connect, lambda: lab.kill("node1"), **settings)
