"""examples/resilient_solver.c gives the same answer whichever of its ranks and nodes are killed."""

import os
import signal

import pytest

from support.deaths import FT
from support.launching import parent, read_line
from support.places import RDMA, TCP
from support.tree import simulated_nodes

# Says who it is, and becomes the solver.
ANNOUNCED = ["sh", "-c", 'echo "$PMIX_RANK $$"; exec "$0" "$@"']
ROWS = 150


@pytest.fixture
def solver(tree):
    return tree.compile("examples/resilient_solver.c", "-O2")


def await_progress(job, ranks):
    while not (line := read_line(job.process.stderr).strip()).endswith(f"with {ranks} ranks"):
        assert line.startswith(("mpirun: ", "going on")), line


def process_ids(job, ranks):
    return dict(map(int, read_line(job.process.stdout).split()) for _ in range(ranks))


def test_the_answer_is_right(tree, solver):
    """By symmetry the inner cells have a mean of a quarter. Of the edges, 28 cells hold 1."""
    mean = float(tree.mpirun("-n", 3, solver, 30).stdout.split()[3])
    assert mean == pytest.approx((28 * 28 / 4 + 28) / 30**2, abs=1e-4)


def test_ranks_die_one_after_another(tree, solver):
    expected = tree.mpirun("-n", 1, solver, ROWS).stdout
    with tree.start("mpirun", *FT, "-n", 4, *ANNOUNCED, solver, ROWS) as job:
        ids = process_ids(job, 4)
        await_progress(job, 4)
        os.kill(ids[0], signal.SIGKILL)
        await_progress(job, 3)
        os.kill(ids[2], signal.SIGKILL)
        await_progress(job, 2)
        assert job.finish().stdout == expected


def test_a_node_dies(tree, model, solver):
    expected = tree.mpirun("-n", 1, solver, ROWS).stdout
    with tree.start("mpirun", *FT, *simulated_nodes(2, 2), *ANNOUNCED, solver, ROWS,
                    env=model.env(**RDMA)) as job:
        ids = process_ids(job, 4)
        await_progress(job, 4)
        os.kill(parent(ids[3]), signal.SIGKILL)
        await_progress(job, 2)
        assert job.finish().stdout == expected


def test_the_loss_of_both_copies_is_reported(tree, solver):
    with tree.start("mpirun", *FT, *simulated_nodes(2, 2), *ANNOUNCED, solver, 1000, env=TCP) as job:
        ids = process_ids(job, 4)
        await_progress(job, 4)
        for number in signal.SIGSTOP, signal.SIGKILL:
            for victim in 1, 3:
                os.kill(ids[victim], number)
        assert "together with the holder of its copy" in job.finish(status=1).stderr
