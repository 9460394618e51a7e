"""Jobs under launchers that offer only PMI-1: MPICH's Hydra, and a strict server of our own."""

import re
import sys
from pathlib import Path

import pytest

from support import launching
from support.launching import described, require, scenario

SERVER = [sys.executable, Path(__file__).with_name("pmi1_server.py")]
TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}


@pytest.fixture(params=["PMI_FD", "PMI_PORT"])
def hydra(request, tree):
    command = [launching.hydra(), "-launcher", "fork", *["-pmi-port"] * (request.param == "PMI_PORT")]
    return lambda *words, env={}, **options: tree.run(*command, *words, env={**TCP, **env}, **options)


def serve(tree, *arguments, **options):
    return tree.run(*SERVER, *arguments, env=TCP, **options)


def column(result, name):
    return [int(row[name]) for row in described(result.stdout)]


def test_hydra_places_two_programs_on_two_nodes(tree, hydra):
    result = hydra("-hosts", "127.0.0.1:2,127.0.0.2:1", "-usize", 9, "-n", 1, scenario(tree), ":", "-n", 4,
                   scenario(tree))
    assert result.stderr == "" and column(result, "sum") == [10] * 5
    assert column(result, "local") == [4, 4, 1, 4, 4]
    assert column(result, "app") == [0, 1, 1, 1, 1] and column(result, "universe") == [9] * 5


def test_hydra_exits_with_the_code_of_an_abort(tree, hydra):
    for _ in range(10):  # the abort races with the output before it
        output = hydra("-n", 3, scenario(tree), "fail", "abort", 7, status=7).stdout
        assert "last words" in output and not re.search("BAD TERMINATION|returned|passed", output)


def test_hydra_inside_a_step_of_slurm(tree, hydra):
    result = hydra("-n", 2, scenario(tree), env={"PMIX_NAMESPACE": "slurm.pmix.7.0", "PMI_JOBID": "7.0"})
    assert column(result, "sum") == [1, 1]


def test_sessions_start_again_under_hydra(tree, hydra):
    assert hydra("-n", 2, scenario(tree), "sessions").stdout == ""


def test_a_rank_outlives_one_that_has_finalized_and_called__exit(tree, hydra):
    program = tree.compile_text("""#include <mpi.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            int rank;
            MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Finalize();
            if (rank > 0)
                _exit(0);
            return usleep(300000), puts("result") < 0;
        }""")
    assert hydra("-n", 2, program).stdout == "result\n"


def test_a_session_after_mpi_finalize_is_refused(tree):
    program = tree.compile_text("""#include <mpi.h>
        int main(void) {
            MPI_Session session;
            MPI_Init(0, 0), MPI_Finalize();
            return MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        }""")
    assert "no session can start after MPI_Finalize" in serve(tree, 1, program, status="failure").stderr


@pytest.mark.parametrize("value_max", [32, 33, 255, 4096])
def test_addresses_fit_the_servers_values(tree, value_max):
    result = serve(tree, "--value-max", value_max, "--mapping", "(vector,(0,2,1))", 3, scenario(tree))
    assert column(result, "sum") == [3] * 3 and column(result, "local") == [2, 1, 2]


@pytest.mark.parametrize("mapping", [[], ["--mapping", ""]], ids=["absent", "empty"])
def test_nodes_are_found_by_name_where_the_server_gives_no_mapping(tree, mapping):
    wrapper = "unshare --map-root-user"
    require(tree, wrapper)
    result = tree.run(*wrapper.split(), *SERVER, *mapping, "--value-max", 32, "--hosts", "babcb", 5,
                      scenario(tree), env=TCP)
    assert column(result, "local") == [3, 1, 3, 1, 3]


@pytest.mark.parametrize("mapping", [[], ["--mapping", "(vector,(0,1,1))"]], ids=["absent", "given"])
def test_a_rank_starts_with_as_many_gets_in_a_larger_job(tree, mapping):
    """Without a mapping, rank 0 alone reads every rank's host."""
    def gets(ranks):
        return serve(tree, *mapping, ranks, scenario(tree), "sessions").stdout.split()[2:]

    assert set(gets(12)) == set(gets(2))


def test_a_server_whose_keys_are_too_short_is_named(tree):
    result = serve(tree, "--key-max", 8, 1, scenario(tree), status="failure")
    assert "PMI-1 server failed to offer keys" in result.stderr and "keylen_max=8" in result.stderr


@pytest.mark.parametrize("env, words", [
    ({"PMI_FD": 99, "PMI_RANK": 0, "PMI_SIZE": 2}, "PMI_FD names no open socket"),
    ({"PMI_FD": 0, "PMI_RANK": 0, "PMI_SIZE": 2}, "PMI_FD names no open socket"),
    ({"PMI_FD": 99, "PMI_RANK": 2, "PMI_SIZE": 2}, "give no rank of a job"),
    ({"PMI_PORT": "no-colon", "PMI_ID": 0}, "not HOST:PORT"),
])
def test_variables_that_lead_to_no_server(tree, env, words):
    assert words in tree.run(scenario(tree), env=env, status="failure").stderr
