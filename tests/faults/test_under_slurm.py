"""Fault tolerance on a real Slurm of three nodes: for srun's ranks, and for mpirun in an allocation."""

import re
from pathlib import Path

import pytest

from support.commands import Result
from support.deaths import client, common_log, installed_client

BOTH_PLUGINS = pytest.mark.parametrize("plugin", ["pmix", "pmi2"])

SHRINKER = """#include <mpi.h>
#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
int main(void)
{
    int rank, sum;
    MPI_Comm survivors;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 3)
        raise(SIGKILL);
    int error = MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, survivors);
    MPI_Finalize();
    printf("%d %d\\n", error != MPI_SUCCESS, sum);
}
"""


@pytest.fixture(scope="module")
def step(tree, slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    slurm("--nodes", 3, Path(__file__).parent / "slurm-session", installed_client(tree, folder), client(tree),
          tree.compile_text(SHRINKER), cwd=folder)

    def result_of(name):
        status, out, err = ((folder / f"{name}.{kind}").read_text() for kind in ("status", "out", "err"))
        assert int(status) != 124, out + err
        return Result(int(status), out, err, 0)
    return result_of


@BOTH_PLUGINS
def test_a_job_without_deaths(step, plugin):
    result = step(f"{plugin}-healthy")
    assert common_log(result, range(6)) == [] and result.returncode == 0 and "mpirun" not in result.stderr


@BOTH_PLUGINS
def test_ranks_die_and_are_killed_and_rank_0_is_one(step, plugin):
    result = step(f"{plugin}-deaths")
    assert common_log(result, [1, 2, 4]) in ([0, 3, 5], [3, 0, 5])
    assert sorted(re.findall(r"^mpirun: (?:killed )?rank (\d on \w+)", result.stderr, re.M)) == [
        "0 on n1", "3 on n2", "5 on n3"]


@BOTH_PLUGINS
def test_an_mpi_program_shrinks_and_finalizes(step, plugin):
    assert step(f"{plugin}-shrink").stdout == "1 12\n" * 5


@BOTH_PLUGINS
def test_an_abort_ends_the_job(step, plugin):
    result = step(f"{plugin}-abort")
    assert result.returncode != 0 and not result.stdout and "aborted the job with code 7" in result.stderr


@BOTH_PLUGINS
def test_an_inner_daemon_is_lost(step, plugin):
    result = step(f"{plugin}-node")
    assert common_log(result, [0, 1, 4, 5]) == [2, 3]
    assert "lost the node n2, with ranks 2-3" in result.stderr


def test_a_rank_that_ends_before_mpi_init(step):
    assert common_log(step("pmix-early"), [0, 1, 2, 4, 5]) == [3]
    refused = step("pmi2-early")
    assert refused.returncode != 0 and "use --mpi=pmix or mpirun" in refused.stderr


def test_an_idle_connection_to_the_daemon_is_dropped(step):
    assert common_log(step("idle"), [0]) == []


def test_a_static_program_is_refused(step):
    assert "Start it with mpirun --with-ft ulfm" in step("static").stderr


def test_mpirun_in_an_allocation(step):
    result = step("salloc")
    assert common_log(result, [0, 1, 3, 4, 5]) == [2] and result.returncode == 0
