"""Collectives that spare the network: forwarding, aggregation, shares between groups, and switches."""

import re

import pytest

from support.launching import under_switches
from support.tree import simulated_nodes

TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}
COUNTED = {"VERBENA_REPORT": "counters", "VERBENA_TRANSPORTS": "shm,verbs"}
NEIGHBORS = {f"VERBENA_COLL_NEIGHBOR_{name}": "node_aware"
             for name in ("ALLGATHER", "ALLGATHERV", "ALLTOALL", "ALLTOALLV", "ALLTOALLW")}
FORWARDING = {"VERBENA_COLL_ALLTOALLV": "node_aware", "VERBENA_COLL_ALLTOALLW": "node_aware",
              "VERBENA_COLL_GATHERV": "knomial", "VERBENA_COLL_SCATTERV": "hierarchical", **NEIGHBORS}


@pytest.fixture
def program(tree):
    return tree.compile("tests/collectives/across_nodes.c")


def count(model, slots, program, case, name, **env):
    """A counter of each rank, in no order."""
    result = model.mpirun(*simulated_nodes(*slots), program, case, env={**COUNTED, "adapters": 1, **env},
                          timeout=300)
    found = [int(value) for value in re.findall(rf"\b{name}=(\d+)", result.stderr)]
    assert len(found) == sum(slots)
    return found


def test_an_alltoallv_of_short_blocks_connects_a_rank_to_each_node_not_to_each_rank(model, program):
    opened = count(model, [12] * 8, program, "short_alltoallv", "verbs_queue_pairs")
    print(f"{min(opened)} to {max(opened)} QPs")
    assert 7 <= min(opened) and max(opened) <= 20


@pytest.mark.full
def test_pairwise_connects_every_pair(model, program):
    assert set(count(model, [12] * 8, program, "short_alltoallv", "verbs_queue_pairs",
                     VERBENA_COLL_ALLTOALLV="pairwise")) == {84}


@pytest.mark.full
def test_the_root_of_a_short_gatherv_connects_only_to_leaders(model, program):
    assert max(count(model, [16] * 8, program, "short_gatherv_and_scatterv", "verbs_queue_pairs")) <= 7


def test_a_dense_neighborhood_is_aggregated_by_default(model, program):
    assert max(count(model, [8] * 4, program, "dense_neighbors", "verbs_queue_pairs")) <= 6
    assert min(count(model, [8] * 4, program, "dense_neighbors", "verbs_queue_pairs",
                     VERBENA_COLL_NEIGHBOR_ALLTOALL="direct")) == 24


@pytest.mark.parametrize("placement", [simulated_nodes(3, 1, 2),
                                       ["--map-by", "node", *simulated_nodes(2, 2)]])
def test_aggregation_where_neighbors_repeat_or_are_missing(tree, placement):
    result = tree.mpirun(*placement, tree.compile("tests/mpi/collective/neighbors.c"),
                         env={**TCP, **NEIGHBORS, "VERBENA_REPORT": "coll"})
    reasons = set(re.findall(r"direct in place of node_aware, as (.*)", result.stderr))
    assert reasons == {"the call is not persistent"}


@pytest.mark.parametrize("name", ["tolerance", "errors"])
def test_counts_that_differ_are_allowed_or_reported_as_without_forwarding(tree, name):
    result = tree.mpirun(*simulated_nodes(2, 1), tree.compile(f"tests/mpi/collective/{name}.c"),
                         env={**TCP, **FORWARDING, "VERBENA_REPORT": "coll"})
    assert re.search(r"in place of \w+, as a receive count differs", result.stderr)


@pytest.mark.parametrize("options, env", [
    (simulated_nodes(3, 1, 3), {}),
    pytest.param(["--map-by", "node", *simulated_nodes(4, 4)], {}, marks=pytest.mark.full),
    pytest.param(simulated_nodes(1, 5, 1), {"VERBENA_COLL_REPRODUCIBLE": "1"}, marks=pytest.mark.full),
])
def test_long_calls_between_groups(tree, program, options, env):
    tree.mpirun(*options, program, "long_calls_between_groups", env={**TCP, **env}, timeout=300)


def test_the_groups_of_a_long_reduction_may_have_different_datatypes(tree, program):
    tree.mpirun(*simulated_nodes(1, 4), program, "groups_with_different_datatypes", env=TCP)


@pytest.mark.parametrize("rule", ["binomial:0-1", "knomial:0-8",
                                  pytest.param("linear:8-", marks=pytest.mark.full)])
def test_forwarding_ends_where_a_rule_does(tree, program, rule):
    """The longest block has 12 bytes. On so many nodes, the cost model forwards too."""
    result = tree.mpirun(*simulated_nodes(*[12] * 8 if rule == "linear:8-" else (2, 2)), program,
                         "short_gatherv_and_scatterv",
                         env={**TCP, "VERBENA_REPORT": "coll", "VERBENA_COLL_GATHERV": rule})
    assert re.search(r"gatherv .*: linear in place of \w+, as a block is too long", result.stderr)


@pytest.mark.parametrize("width, nodes, call, algorithm", [
    (192, 1, "gatherv 0", "linear"), (128, 1000, "alltoall 256", "node_aware"),
    (128, 1000, "alltoall 2K", "pairwise")])
def test_forwarding_is_for_several_nodes_and_within_a_limit_of_memory(tree, width, nodes, call, algorithm):
    placement = " ".join(str(rank // width) for rank in range(width * nodes))
    answer = tree.run("verbena-info", "--estimates", input=f"placement {placement}\n{call}\n").stdout
    assert answer.split()[0] == algorithm


def test_a_bcast_enters_each_switch_once(tree, program, tmp_path):
    """Rank 0 sends to two nodes under its own switch and to one under the other, which sends to two more."""
    env = {**TCP, "VERBENA_REPORT": "counters,coll", "VERBENA_COLL_RADIX": "8",
           "VERBENA_COLL_BARRIER": "dissemination"}
    result = tree.mpirun(*simulated_nodes(*[1] * 6), under_switches(tmp_path, "ababab"), program, "one_bcast",
                         env=env)
    assert "coll: 6 nodes under 2 switches" in result.stderr
    sent = sorted(int(value) for value in re.findall(r"\bedges_sent=(\d+)", result.stderr))
    in_init, in_barrier = [1, 1, 1, 1, 1, 5], 5
    assert [total - other - in_barrier for total, other in zip(sent, in_init)] == [0, 0, 0, 0, 2, 3]


@pytest.mark.parametrize("switches, known", [("aabbaacb", True), ("aabba-cb", False), ("-abbaacb", False)])
def test_switches_are_known_to_all_ranks_or_to_none(tree, program, tmp_path, switches, known):
    result = tree.mpirun(*simulated_nodes(2, 2, 2, 1, 1), under_switches(tmp_path, switches), program,
                         "rooted_calls", env={**TCP, "VERBENA_REPORT": "coll"})
    assert ("coll: 5 nodes under 3 switches" in result.stderr) == known
