"""AddressSanitizer, valgrind and PMPI profilers, on the ordinary build of the library."""

import pytest

from support.sources import marked
from support.tree import simulated_nodes

PROGRAM = "tests/instrument/memory.c"
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full"]


def sanitized(tree):
    return tree.compile(PROGRAM, "-fsanitize=address")


@pytest.mark.parametrize("case, mark, access", [
    ("short_overrun", "overrun", "WRITE"), ("long_overrun", "overrun", "WRITE"),
    ("overread_in_collective", "overread_in_collective", "READ")])
def test_the_sanitizer_sees_an_overrun(tree, case, mark, access):
    stderr = tree.mpirun("-n", 2, sanitized(tree), case, status="failure").stderr
    assert "heap-buffer-overflow" in stderr and f"{access} of size" in stderr
    assert all(line in stderr for line in marked(PROGRAM, mark))


@pytest.mark.parametrize("placement", [["-n", 2], simulated_nodes(1, 1)], ids=["shm", "tcp"])
def test_a_correct_program_is_clean_under_the_sanitizer(tree, placement):
    result = tree.mpirun(*placement, sanitized(tree), "correct", env={"VERBENA_TRANSPORTS": "shm,tcp"})
    assert result.stderr == ""


def test_the_sanitizer_still_sees_the_programs_leaks(tree):
    stderr = tree.mpirun("-n", 1, sanitized(tree), "leak", status="failure").stderr
    assert "308 byte(s) leaked in 1 allocation(s)" in stderr


def test_valgrind_reports_the_mistakes_and_nothing_else(tree):
    job = ["-n", 2, *VALGRIND, tree.compile(PROGRAM)]
    assert tree.mpirun(*job, "correct", timeout=180).stderr == ""
    stderr = tree.mpirun(*job, "uninitialised", "leak", status=9, timeout=180).stderr
    assert "Uninitialised byte(s) found" in stderr and "308 bytes in 1 blocks are definitely lost" in stderr
    assert all(line in stderr for line in marked(PROGRAM, "uninitialised"))


@pytest.mark.full
def test_a_correct_program_is_clean_under_valgrind_over_verbs(tree, model):
    result = model.mpirun(*simulated_nodes(1, 1), *VALGRIND, tree.compile(PROGRAM), "correct", timeout=300)
    assert result.stderr == ""


@pytest.mark.parametrize("interface", ["F08", "MODULE", "HEADER"])
def test_a_profiler_of_c_sees_the_calls_of_fortran(tree, interface):
    profiler = tree.compile_text("""
        #include <mpi.h>
        #include <stdio.h>
        static int broadcasts, barriers;
        int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
        {
            broadcasts++;
            return PMPI_Bcast(buffer, count, type, root, comm);
        }
        int MPI_Barrier(MPI_Comm comm) { barriers++; return PMPI_Barrier(comm); }
        int MPI_Finalize(void) { printf("%d %d\\n", broadcasts, barriers); return PMPI_Finalize(); }
        """, "-shared", "-fPIC")
    program = tree.compile("tests/instrument/calls.F90", f"-D{interface}")
    assert tree.mpirun("-n", 1, "env", f"LD_PRELOAD={profiler}", program).stdout == "2 1\n"
