"""The verbs transport on the adapter model: its bare interface, its scale and its faults."""

import itertools
import math
import os
import re

import pytest

from support import counters, programs
from support.places import PLACES
from support.tree import simulated_nodes

MiB = 1 << 20
ONLY_VERBS = {"VERBENA_TRANSPORTS": "verbs"}
COUNTED = {**ONLY_VERBS, "VERBENA_REPORT": "counters", "report": 1}
BOTH_ENDS = (r"from rank (0 on simulated0 to rank 1 on simulated1|1 on simulated1 to rank 0 on simulated0)"
             r" has failed")


def full_only(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.mark.parametrize("seed", [1, 2, 3, *map(full_only, range(4, 51))])
def test_bare_transport(bare, seed):
    for program in "packets", "operations", "registration", "strays":
        bare(program, env={"seed": seed, "VERBENA_VERBS_RINGS": [0, 24, 1, 24][seed % 4]})


@pytest.mark.parametrize("ordered, rings", [(1, 24), (0, 24), (2, 1)])
def test_armed_interface_is_woken(bare, ordered, rings):
    bare("wakeups", env={"ordered": ordered, "drop": 0, "VERBENA_VERBS_RINGS": rings})


@pytest.mark.parametrize("adapters, ordered, rings", [(1, 1, 24), (2, 0, 24), (2, 0, 0)])
def test_failed_endpoint_is_reported_and_ends_its_operations(bare, adapters, ordered, rings):
    bare("failures", env={"adapters": adapters, "ordered": ordered, "max_message": 16 << 10,
                          "timeout_ms": 50, "VERBENA_VERBS_RINGS": rings,
                          "VERBENA_VERBS_RECONNECT_TIMEOUT": 1})


@pytest.mark.parametrize("seed", [1, 2, 3, 4, *map(full_only, range(5, 61))])
def test_survivors_go_on_in_silence(bare, seed):
    """With no time for retries, the HCA may report a death before the launcher does."""
    result = bare("deaths", env={"seed": seed, "TEST_SEED": seed, "timeout_ms": [0, 1000][seed // 2 % 2],
                                 "VERBENA_VERBS_RINGS": [24, 1, 0][seed % 3],
                                 "VERBENA_VERBS_QUEUE_PAIRS": [None, 2][seed % 2]})
    assert result.stderr == ""


def programs_by_seed():
    """The acceptance programs on each seed, and each of the others on one seed in five."""
    place = next(place for place in PLACES if place.kind == "model")
    for seed, (number, program) in itertools.product(range(1, 51), enumerate(programs.find_all())):
        runs = place.runs(program)
        if runs and not program.full_only and ((number + seed) % 5 == 0 or "acceptance" in program.name):
            yield pytest.param(seed, program, *runs[seed % len(runs)], id=f"seed{seed:02}-{program.name}")


@pytest.mark.full
@pytest.mark.parametrize("seed, program, ranks, env", programs_by_seed())
def test_program_on_fifty_hcas(tree, model, seed, program, ranks, env):
    for selection in program.selections(False):
        model.mpirun(*simulated_nodes(ranks - ranks // 2, ranks // 2),
                     tree.compile(program.path, *program.link), *selection,
                     timeout=2 * program.timeout, status=program.status,
                     env={"seed": seed, "TEST_SEED": seed, "TEST_SLOWDOWN": 4,
                          "VERBENA_TRANSPORTS": "verbs" if seed % 2 else "shm,verbs",
                          "VERBENA_VERBS_RINGS": [24, 1, 24, 0, 24, 2, 24][seed % 7], **env})


@pytest.mark.parametrize("ordered, rings", [(1, 24), full_only(0, 24), full_only(0, 0)])
def test_sequence_numbers_wrap(bare, ordered, rings):
    bare("packets", "sequence_numbers_wrap",
         env={"ordered": ordered, "late": 0, "TEST_RANKS": 2, "VERBENA_VERBS_RINGS": rings})


def test_shallowest_send_queues(traffic):
    traffic([1, 1], "every_protocol", "very_long",
            env={**ONLY_VERBS, "max_depth": 8, "max_srq_depth": 1023, "max_cqe": 8191, "fail_every": 200,
                 "timeout_ms": 50})


def test_peers_that_leave_first_are_no_fault(bare):
    bare("packets", "peers_leave_first", env={"timeout_ms": 50})


@pytest.mark.parametrize("adapters, allowed", [(1, 2), (2, 1), (2, 2)])
def test_stripes_need_two_adapters(bare, adapters, allowed):
    bare("operations", env={"adapters": adapters, "max_message": 256 << 10, "atomics": 1,
                            "VERBENA_VERBS_ADAPTERS": allowed, "TEST_STRIPED": int(adapters == allowed == 2)})


def test_collectives_need_no_send_match_or_request(traffic):
    result = traffic([1] * 5, "collective_rounds", env=COUNTED)
    rows = counters.of_library(result.stderr)
    assert [(row["tag_matches"], row["requests"]) for row in rows] == [(0, 0)] * 5
    assert [row["sends"] for row in counters.of_model(result.stderr)] == [0] * 5


def test_allocated_memory_is_registered_once(traffic):
    rows = counters.of_library(traffic([1, 1], "allocated_memory", env=COUNTED).stderr)
    assert [(row["verbs_cache_misses"], row["verbs_cache_hits"]) for row in rows] == [(1, 3)] * 2


def test_allocation_beyond_the_cache_is_registered_once(traffic):
    result = traffic([1, 1], "pieces_of_a_large_allocation",
                     env={**COUNTED, "VERBENA_VERBS_CACHE_SIZE": "1M"})
    assert [row["verbs_cache_misses"] for row in counters.of_library(result.stderr)] == [1, 1]


def test_allocated_memory_may_lose_its_pages(traffic):
    traffic([1, 1], "allocated_pages_are_given_back", env=ONLY_VERBS)


@pytest.mark.parametrize("ranks", [16, full_only(64), full_only(256)])
def test_queue_pairs_grow_with_the_logarithm(traffic, ranks):
    """The job grows by nodes: without shared memory, a node's leader also connects to each of its ranks."""
    result = traffic([4] * (ranks // 4), "ring_and_allreduce", env={**COUNTED, "adapters": 1}, timeout=300)
    rows = counters.of_model(result.stderr)
    assert len(rows) == ranks
    assert max(row["queue_pairs"] for row in rows) <= 3 * math.log2(ranks) + 2


@pytest.mark.parametrize("ranks", [32, full_only(64), full_only(256)])
def test_all_to_all_pins_at_most_4_mib(traffic, ranks):
    result = traffic([ranks // 8] * 8, "all_pairs", env={**COUNTED, "adapters": 1, "drop": 0}, timeout=600)
    rows = counters.of_model(result.stderr)
    assert len(rows) == ranks and all(row["queue_pairs"] == ranks - 1 for row in rows)
    assert max(row["pinned_bytes"] for row in rows) <= 4 * MiB


@pytest.mark.parametrize("ordered, rings, seconds",
                         [(0, 24, 1), (1, 0, 1), full_only(1, 24, 30), full_only(0, 0, 30)])
def test_flood_into_a_rank_that_computes(traffic, ordered, rings, seconds):
    traffic([1, 3], "flood", timeout=120, env={**ONLY_VERBS, "ordered": ordered, "VERBENA_VERBS_RINGS": rings,
                                               "TEST_SECONDS": seconds, "VERBENA_VERBS_CONNECT_TIMEOUT": 10})


@pytest.mark.parametrize("ranks, setting", [
    (7, {"inline": 220}),
    # Inline sends need no buffer, and 64 full send queues have more entries than the CQ.
    full_only(66, {"inline": 280, "VERBENA_VERBS_RINGS": 0, "VERBENA_VERBS_RECEIVE_BUFFERS": 2,
                   "TEST_MESSAGES": 80})], ids=["send-buffers", "cq-entries"])
def test_busy_peers_cannot_hold_all_of_a_resource(tree, model, ranks, setting):
    model.mpirun(*simulated_nodes(1, ranks - 1), tree.compile("tests/mpi/point_to_point/busy_peers.c"),
                 timeout=200, env={**ONLY_VERBS, "ordered": 0, "adapters": 1, "drop": 0, **setting})


def test_srq_that_keeps_running_out_grows(traffic):
    def buffers_of_the_root(messages):
        result = traffic([1, 4], "fan_in",
                         env={**COUNTED, "adapters": 1, "VERBENA_VERBS_RINGS": 0,
                              "VERBENA_VERBS_RECEIVE_BUFFERS": 8, "TEST_MESSAGES": messages})
        return max(row["verbs_pinned_bytes"] for row in counters.of_library(result.stderr))

    assert (buffers_of_the_root(4000) - buffers_of_the_root(1)) // (8 << 10) in range(3 * 8, 4 * 8)


@pytest.mark.parametrize("extended, kib", [(1, 16), (0, 32)])
def test_provider_is_told_what_it_can_leave_out(traffic, extended, kib):
    def counts(ranks, case):
        result = traffic([1] * ranks, case,
                         env={**COUNTED, "adapters": 1, "inline": 220, "clamps_inline": 0, "max_depth": 32768,
                              "extended_qps": extended, "thread_domains": extended, "TEST_MESSAGES": 2000})
        return max(counters.of_model(result.stderr), key=lambda row: row["work_requests"])

    sender, one_of_four = counts(2, "fan_in"), counts(4, "all_pairs")
    assert one_of_four["queue_bytes"] - sender["queue_bytes"] == 2 * kib << 10
    assert sender["work_requests"] >= 2000 and (sender["locked_posts"] >= 2000) == (not extended)


def test_missing_cache_is_reported(tree, model, traffic):
    assert "Registration cache: on" in model.run("verbena-info", "--devices").stdout
    env = {**ONLY_VERBS, "VERBENA_REPORT": "transports"}
    report = traffic([1, 1], "long_messages_without_userfaultfd", env=env).stderr
    assert len(re.findall("warning: long messages are slow.*userfaultfd system call is denied", report)) == 1
    assert report.count(", no registration cache)") == 2


def test_most_datagrams_lost(traffic):
    traffic([2, 2], "all_pairs", env={**ONLY_VERBS, "drop": 40, "duplicate": 40})


@pytest.mark.parametrize("after", [4, 6])
def test_refused_registrations_fall_back_to_copying(traffic, after):
    result = traffic([1, 1], "every_protocol",
                     env={**COUNTED, "adapters": 1, "enomem": 100, "enomem_after": after})
    assert all(row["direct_bytes"] < row["bytes_sent"] / 2 for row in counters.of_library(result.stderr))


@pytest.mark.parametrize("adapters", [1, 2])
def test_8_mib_of_locked_memory_is_enough(traffic, adapters):
    result = traffic([2, 2], "every_protocol", "all_pairs", "very_long",
                     env={**COUNTED, "memlock": 8 * MiB, "adapters": adapters})
    assert "warning" not in result.stderr
    assert all(row["direct_bytes"] for row in counters.of_library(result.stderr))


@pytest.mark.parametrize("mib, ranks, adapters", [(2, 20, 1), full_only(8, 64, 2), full_only(8, 256, 1)])
def test_locked_memory_is_kept_for_later_connections(tree, model, mib, ranks, adapters):
    as_user = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []
    result = model.mpirun(*simulated_nodes(*[ranks // 4] * 4), "prlimit", f"--memlock={mib * MiB}", *as_user,
                          tree.compile("tests/verbs/traffic.c"), "all_pairs_with_a_full_cache", timeout=600,
                          env={**COUNTED, "memlock": mib * MiB, "adapters": adapters, "inline": 220,
                               "drop": 0})
    assert sum(row["verbs_cache_evictions"] > 0 for row in counters.of_library(result.stderr)) == 2


def test_root_of_a_container_is_bound_by_the_limit(model):
    result = model.run("unshare", "--map-root-user", "prlimit", "--memlock=65536",
                       "verbena-info", "--devices")
    assert "limited to 64 KiB" in result.stdout


@pytest.mark.parametrize("kib, runs", [(0, False), (16, False), (1024, True)])
def test_little_locked_memory_names_host_limit_and_remedy(tree, model, kib, runs):
    result = model.mpirun(*simulated_nodes(1, 1), "prlimit", f"--memlock={kib << 10}",
                          tree.compile("tests/verbs/traffic.c"), status=0 if runs else "failure",
                          env={**ONLY_VERBS, "memlock": max(kib << 10, 1)})
    assert re.search(rf"on simulated\d.*limited to {kib} KiB.*ulimit -l", result.stderr, re.DOTALL)


@pytest.mark.parametrize("fault, cause", [
    ({"fail_at": 1}, "does not answer"),
    ({"fail_at": 40, "fail_status": 10}, "refused access"),
    ({"fail_at": 41, "fail_status": 21}, "reported an error"),
    ({"port_down_at": 30}, "does not answer"),
])
def test_fault_names_both_ranks_both_hosts_and_the_port(traffic, fault, cause):
    result = traffic([1, 1], "exchange_for_ever", status="failure",
                     env={**ONLY_VERBS, **fault, "fault_rank": 1, "timeout_ms": 100,
                          "VERBENA_VERBS_RECONNECT_TIMEOUT": 0})
    assert re.search(rf"{BOTH_ENDS}: .*{cause}.* model\d port 1 \(LID \d+", result.stderr)


def test_fatal_device_event_ends_the_job(traffic):
    result = traffic([1, 1], "exchange_for_ever", status="failure",
                     env={**ONLY_VERBS, "event_at": 30, "fault_rank": 1})
    assert re.search(r"rank 1 on simulated1: .*model\d port 1", result.stderr)


@pytest.mark.parametrize("case, cause", [("peer_vanishes", "does not answer"),
                                         ("peer_never_answers", "has not answered the handshake")])
def test_rank_that_only_waits_notices_a_dead_peer(bare, case, cause):
    result = bare("packets", case, status="failure",
                  env={"TEST_RANKS": 2, "timeout_ms": 50, "VERBENA_VERBS_PROBE_INTERVAL": 1,
                       "VERBENA_VERBS_CONNECT_TIMEOUT": 1, "VERBENA_VERBS_RECONNECT_TIMEOUT": 1})
    assert re.search(rf"rank 0 on host0 to rank 1 of another job on host1 .*{cause}.* model0 port 1",
                     result.stderr)


def test_only_the_awaited_peer_is_probed(traffic):
    traffic([1] * 10, "only_the_awaited_peer_is_probed",
            env={**ONLY_VERBS, "VERBENA_VERBS_PROBE_INTERVAL": 1})


def machine_with_adapters(own_cpus, *places):
    """hwloc's XML for two packages of two NUMA nodes, with this process in node 0 and modelN in places[N]."""
    def element(kind, nodes, inside):
        cpus = sum(own_cpus << (own_cpus.bit_length() * node) for node in nodes)
        return tag(kind, cpus, sum(1 << node for node in nodes), nodes[0], inside)

    def tag(kind, cpus, nodes, index, inside=""):
        shifts = reversed(range(0, cpus.bit_length(), 32))
        words = ",".join(f"0x{cpus >> shift & 0xffffffff:08x}" for shift in shifts)
        return (f'<object type="{kind}" os_index="{index}" cpuset="{words}" complete_cpuset="{words}" '
                f'nodeset="{nodes:#x}" complete_nodeset="{nodes:#x}">{inside}</object>')

    def group(node):
        cpus = [own_cpus.bit_length() * node + cpu for cpu in range(own_cpus.bit_length())]
        return element("Group", [node], element("NUMANode", [node], "")
                       + "".join(tag("PU", 1 << cpu, 1 << node, cpu) for cpu in cpus)
                       + "".join(f'<object type="OSDev" name="model{number}" osdev_type="3"/>'
                                 for number, place in enumerate(places) if place == node))

    packages = "".join(element("Package", [node, node + 1], group(node) + group(node + 1)) for node in (0, 2))
    return f'<topology version="2.0">{element("Machine", [0, 1, 2, 3], packages)}</topology>\n'


@pytest.mark.parametrize("places, order", [((1, 0), "model1:1 and model0:1"),
                                           ((2, 1), "model1:1 and model0:1"),
                                           ((1, 2), "model0:1 and model1:1")])
def test_nearest_adapter_comes_first(traffic, tmp_path, places, order):
    machine = tmp_path / "machine.xml"
    machine.write_text(machine_with_adapters((2 << max(os.sched_getaffinity(0))) - 1, *places))
    result = traffic([1, 1], "ring_and_allreduce",
                     env={**ONLY_VERBS, "adapters": 2, "VERBENA_REPORT": "transports",
                          "HWLOC_XMLFILE": machine, "HWLOC_THISSYSTEM": 1})
    assert order in result.stderr


def test_port_that_is_down_is_passed_over(traffic):
    result = traffic([1, 1],
                     env={**ONLY_VERBS, "adapters": 2, "port_down_at": 0, "VERBENA_REPORT": "transports"})
    assert "model1:1" in result.stderr and "model0" not in result.stderr


@pytest.mark.parametrize("setting, words", [
    ({"port_down_at": 0}, "model0:1: the port is down"),
    ({"VERBENA_VERBS_DEVICES": "mlx5_0"}, 'names "mlx5_0", but this machine has only model0:1'),
    ({"VERBENA_VERBS_PKEY": "blue"}, '"blue" is not a partition\'s key'),
    ({"VERBENA_VERBS_PKEY": "0x8055"}, "not in partition 0x8055"),
    ({"VERBENA_VERBS_PKEY": "0x7fff"}, "only limited members"),
    ({"VERBENA_VERBS_GID_INDEX": 200}, "no GID at index 200"),
])
def test_unusable_port_is_explained(traffic, setting, words):
    assert words in traffic([1, 1], status="failure", env={**ONLY_VERBS, "adapters": 1, **setting}).stderr
