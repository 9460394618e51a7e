"""Every flag of the OSU Micro-Benchmarks 7.4 either works in verbena-bench, or is refused with advice."""

import json

import pytest

QUICK = ["-i", 3, "-x", 1]

# Prints the root and the buffer of each broadcast and send, by the profiling interface.
OBSERVER = r"""
#include <mpi.h>
#include <stdio.h>
int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    fprintf(stderr, "%d\n", root);
    return PMPI_Bcast(buffer, count, type, root, comm);
}
int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    fprintf(stderr, "%d:%p\n", dest, buffer);
    return PMPI_Isend(buffer, count, type, dest, tag, comm, request);
}
"""


@pytest.fixture
def observed(tree):
    observer = tree.compile_text(OBSERVER, "-shared", "-fPIC")

    def run(ranks, *arguments):
        return set(tree.mpirun("-n", ranks, "-x", f"LD_PRELOAD={observer}", "verbena-bench", *arguments,
                               *QUICK, "-m", "8:8").stderr.split())
    return run


def stored(tree, ranks, *arguments):
    result = tree.mpirun("-n", ranks, "verbena-bench", *arguments, *QUICK, "-c", "-m", "8:8", "--format=json")
    results = json.loads(result.stdout)
    assert [row["validation"] for row in results["rows"]] == ["Pass"]
    return results


@pytest.mark.parametrize("name, root", [("bcast_persistent", "fixed:2"), ("ireduce", "fixed:1"),
                                        ("scatterv", "rotate"), ("gather", "rotate"), ("reduce", "rotate")])
def test_data_is_right_at_any_root(tree, name, root):
    assert stored(tree, 3, name, "-k", root)["root"] == (-1 if root == "rotate" else int(root[-1]))


def test_the_root_reaches_the_call(observed):
    assert observed(3, "bcast", "--root-rank", "fixed:2") == {"2"}
    assert observed(3, "bcast", "-k", "rotate") == {"0", "1", "2"}


def test_only_the_pairs_that_are_asked_for_send(tree, observed):
    assert {send.partition(":")[0] for send in observed(6, "mbw_mr", "-p", 2)} == {"2", "3"}
    assert stored(tree, 4, "multi_lat", "--num-pairs=1")["pairs"] == 1


@pytest.mark.parametrize("kind, buffers", [("single", 1), ("multiple", 5)])
def test_buffers_of_a_window(observed, kind, buffers):
    assert len(observed(2, "bw", "-W", 5, "-b", kind)) == buffers


def test_a_command_line_of_osu(tree):
    table = tree.mpirun("-n", 2, "verbena-bench", "osu_mbw_mr", *QUICK, "-m", 1, "-R", 0, "-T", "mpi_char",
                        "H", "H").stdout
    assert table.splitlines()[-2].split() == ["#", "Size", "MB/s"]


@pytest.mark.parametrize("arguments, advice", [
    *((f"bw {flag}", advice) for flags, advice in [
        ("-a1 --array-size=1 -rcpu --cuda-target", "-t sets"), ("-dcuda --accelerator", "--touch"),
        ("-Dcont --ddt=cont", "-m sets"), ("-Gtty --graph", "verbena-bench chart"), ("-I --session", "init"),
        ("-l -fl --in-place", "--touch"), ("-N --nhbr", "cart:1:1"), ("-P --papi", "VERBENA_REPORT"),
        ("-u --validation-warmup=1", "-x sets"), ("-V --vary-window", "with -W"),
        ("--validation=log -clog", "keeps no log")] for flag in flags.split()),
    ("bw --touch -Vf", "-V is a flag of OSU's"), ("bw --full=1", "--full=1 is not an option"),
    ("init D D", "host's memory"), ("bcast -T mpi_float", "MPI_CHAR only"), ("bcast -k 1", "fixed:RANK"),
    ("bcast -k fixed:1", "there are 1 ranks"), ("scan -k rotate", "has no root"),
    ("tune -k rotate", "rank 0"), ("bcast_persistent -k rotate", "keeps its root"),
    ("bcast -p 1", "is for mbw_mr")])
def test_a_refusal_says_what_to_do(tree, arguments, advice):
    assert advice in tree.run("verbena-bench", *arguments.split(), status=2).stderr
