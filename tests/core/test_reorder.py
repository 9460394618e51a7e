"""When topologies renumber their ranks, and how many edges that leaves between nodes."""

from pathlib import Path

import pytest
from support.tree import SOURCE, simulated_nodes

STENCIL = Path(__file__).parent / "reordered_stencil.c"
TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}
YES = {"VERBENA_REORDER": "yes"}


def cuts(result):
    """Of MPI_Cart_create, MPI_Graph_create, MPI_Dist_graph_create and MPI_Dist_graph_create_adjacent."""
    return [int(word) for word in result.stdout.split()]


def run_stencil(tree, slots, *arguments, env=YES, options=()):
    return tree.mpirun(*simulated_nodes(*slots), *options, tree.compile(STENCIL), *arguments,
                       env={**TCP, **env})


def test_a_cube_on_eight_nodes_of_eight(tree, model):
    result = model.mpirun(*simulated_nodes(*[8] * 8), tree.compile(STENCIL), 4, 4, 4,
                          env={"VERBENA_TRANSPORTS": "shm,verbs", **YES}, timeout=300)
    assert cuts(result) == [48] * 4


@pytest.mark.parametrize("env, cut", [({}, 4), ({"VERBENA_REORDER": "no"}, 4), (YES, 2)],
                         ids=["default", "no", "yes"])
def test_ranks_are_renumbered_only_on_request(tree, env, cut):
    assert cuts(run_stencil(tree, (4, 4), 1, 2, 4, env=env)) == [cut] * 4


def test_uneven_nodes(tree):
    assert cuts(run_stencil(tree, (4, 2), 1, 2, 3)) == [2] * 4


def test_round_robin(tree):
    assert cuts(run_stencil(tree, (3, 3, 3), 9, 1, 1, options=["--map-by", "node"])) == [2] * 4


def test_one_rank_that_refuses_keeps_the_order(tree):
    script = '[ "$PMIX_RANK" = 5 ] && export VERBENA_REORDER=no; exec "$@"'
    assert cuts(run_stencil(tree, (4, 4), 1, 2, 4, options=["sh", "-c", script, "sh"])) == [4] * 4


@pytest.mark.full
def test_a_graph_past_the_limit_keeps_its_order(tree):
    most_copies = 2**20 // 20  # The grid has 10 edges, and both ends list each.
    assert cuts(run_stencil(tree, (4, 4), 1, 2, 4, most_copies)) == [2] * 4
    assert cuts(run_stencil(tree, (4, 4), 1, 2, 4, most_copies + 1)) == [2, 4, 4, 4]


def test_random_topologies_on_uneven_nodes(tree):
    program = tree.compile(SOURCE / "tests/mpi/topology/reorder.c")
    assert "4 cases passed" in tree.mpirun(*simulated_nodes(2, 4, 1, 2), program, env={**TCP, **YES}).stdout
