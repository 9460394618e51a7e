"""Programs that are linked with the static libraries of an installation."""

from support import commands
from support.tree import SOURCE

# It uses MPI before and after main, replaces a function, and takes one of the library's internal names.
EARLY_AND_LATE = r"""
#include <mpi.h>
#include <stdio.h>
extern "C" { int vb_runtime; }
int MPI_Barrier(MPI_Comm comm) { return vb_runtime++, PMPI_Barrier(comm); }
static struct Job {
    int sum;
    Job() : sum(1)
    {
        MPI_Init(NULL, NULL);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    ~Job()
    {
        MPI_Barrier(MPI_COMM_WORLD);
        printf("%d ranks, %d barrier\n", sum, vb_runtime);
        MPI_Finalize();
    }
} job;
int main() {}
"""

# Its line is lost unless the library's constructor, which nothing refers to, has made stdout line-buffered.
LAST_WORDS = r"""
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(void) { MPI_Init(NULL, NULL); puts("printed"); MPI_Finalize(); _exit(0); }
"""


def check_static_programs(prefix, folder):
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}

    def output(ranks, link, source=None):
        commands.run("sh", "-c", link, cwd=folder, env=env, input=source, timeout=300)
        assert str(prefix) not in commands.run("readelf", "--dynamic", folder / "a.out").stdout
        assert "libmpi" not in commands.run("ldd", folder / "a.out").stdout
        return commands.run(prefix / "bin/mpirun", "-n", ranks, folder / "a.out", env=env).stdout

    assert output(2, "mpicxx -static-mpi -x c++ -", EARLY_AND_LATE) == "2 ranks, 1 barrier\n" * 2
    assert output(1, "cc -x c - $(pkg-config --cflags --libs mpi-c-static)", LAST_WORDS) == "printed\n"
    tests = SOURCE / "tests/bindings"
    assert output(3, f"mpifort -w -static-mpi '{tests}/classic.F90'") == "Verbena passed\n"
    modern = f"gfortran '{tests}/modern.f90' $(pkg-config --cflags --libs mpi-fort-static)"
    assert "passed" in output(3, modern)
