"""mpi.h and libmpi_abi, as compilers, linkers and profilers see them."""

import re

import pytest

USES_OLD_NAMES = """
#include <mpi.h>
int main(void)
{
    MPI_Fint status[MPI_F_STATUS_SIZE] = {0};
    MPI_Status copy;
    MPI_Aint extent;
    MPI_Comm comm = MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_WORLD));
    MPI_Type_extent(MPI_UB, &extent);
    MPI_Status_f2c(status, &copy);
    return MPI_Errhandler_set(comm, MPI_ERRORS_RETURN) + (status == MPI_F_STATUS_IGNORE);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c99", "c11", "c17", "c2x", "c++98", "c++11", "c++17", "c++20"])
def test_the_header_gives_no_warning(tree, compiler, standard):
    language = "c++" if "++" in standard else "c"
    warnings = "-Wall -Wextra -Wpedantic -Wshadow -Wundef -Wconversion -Werror".split()
    tree.run(compiler, "-x", language, f"-std={standard}", *warnings, "-fsyntax-only",
             f"-I{tree.prefix}/include", "-", input=USES_OLD_NAMES)


def test_exactly_the_written_functions_are_exported(tree, description):
    library = tree.lib / "libmpi_abi.so.1"
    listing = tree.run("nm", "--dynamic", "--defined-only", library).stdout
    exported = {name: sort for sort, name in re.findall(r" (\w) (\S+)", listing)
                if not name.startswith("verbena_fortran_")}
    written = [function.name for function in description.forms() if function.is_written]
    written += re.findall(r"^int (MPIX_\w+)", (tree.prefix / "include/mpi-ext.h").read_text(), re.MULTILINE)
    assert exported == {name: "W" for name in written} | {f"P{name}": "T" for name in written}
    assert "[libmpi_abi.so.1]" in tree.run("readelf", "--dynamic", library).stdout


def test_no_library_lacks_a_symbol(tree):
    for library in tree.lib.glob("**/*.so"):
        assert "undefined" not in tree.run("ldd", "-r", library).stdout, library


def test_a_profiler_sees_the_programs_calls_and_no_others(tree):
    program = tree.compile_text("""
        #include <mpi.h>
        #include <stdio.h>
        static int barriers, sends;
        int MPI_Barrier(MPI_Comm comm) { barriers++; return PMPI_Barrier(comm); }
        int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
        {
            sends++;
            return PMPI_Send(buf, count, type, dest, tag, comm);
        }
        int main(void)
        {
            MPI_Init(NULL, NULL);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
            MPI_Sendrecv_replace(&sends, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
            MPI_Finalize();
            printf("%d %d\\n", barriers, sends);
        }""")
    assert tree.mpirun("-n", 2, program).stdout == "1 1\n1 1\n"


MISTAKES = {
    "MPI_Send(&x, 1, MPI_INT, 5, 0, MPI_COMM_WORLD)": "MPI_Send.*dest is 5, but the communicator has 1 rank",
    "MPI_Recv_c(&x, -7, MPI_INT, 0, 0, MPI_COMM_WORLD, 0)": "MPI_Recv_c.*count is -7",
    "MPI_Isend(NULL, 3, MPI_INT, 0, 0, MPI_COMM_WORLD, &r[0])": "MPI_Isend.*buf is NULL, but count is 3",
    "MPI_Barrier(MPI_COMM_NULL)": "MPI_Barrier.*comm is MPI_COMM_NULL",
    "MPI_Barrier((MPI_Comm)MPI_INT)": "comm is 0x209, a datatype and not a communicator",
    "MPI_Comm_dup(MPI_COMM_SELF, &c); d = c; MPI_Comm_free(&c); MPI_Comm_size(d, &x)":
        "MPI_Comm_size.*a communicator that has been freed",
    "MPI_Waitall(2, r, 0)": r"MPI_Waitall.*array_of_requests\[1\] is 0x0, which is not a request",
    "MPI_Finalize(); MPI_Barrier(MPI_COMM_WORLD)": "MPI_Barrier.*MPI_Finalize",
}


@pytest.mark.parametrize("index", range(-1, len(MISTAKES)))
def test_a_message_names_function_argument_and_value(tree, index):
    cases = "".join(f"case {number}: {code}; break;" for number, code in enumerate(MISTAKES))
    program = tree.compile_text(f"""
        #include <mpi.h>
        #include <stdlib.h>
        int main(int argc, char **argv)
        {{
            int x, which = atoi(argv[argc - 1]);
            MPI_Comm c, d;
            MPI_Request r[2] = {{MPI_REQUEST_NULL}};
            if (which < 0)
                MPI_Comm_rank(MPI_COMM_WORLD, &x);
            MPI_Init(NULL, NULL);
            switch (which) {{ {cases} }}
        }}""")
    expected = [*MISTAKES.values(), "MPI_Comm_rank.*MPI_Init"][index]
    assert re.search(expected, tree.run(program, index, status="failure").stderr)
