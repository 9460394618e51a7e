"""The interface of ULFM in each language and ABI. tests/faults has the tests of what it does."""

import re
from pathlib import Path

import pytest

from support.tree import SOURCE

SURVIVORS = Path(__file__).parent / "survivors.F90"
WITH_FT = ["--with-ft", "ulfm", "-n", 3]

# MPIX_ERR_PROC_FAILED in Open MPI 5 and in MPICH. The other two classes follow it.
FIRST_CLASS = {"ompi": 75, "mpich": 101}


@pytest.mark.parametrize("abi", ["", "mpich", "ompi"], ids=["standard", "mpich", "ompi"])
def test_c(trees, abi):
    tree = trees(abi)
    program = tree.compile(SOURCE / "tests/mpi/bindings/ulfm.c")
    assert tree.mpirun(*WITH_FT, program, env={"TEST_EXPECTS_FT": 1}).stdout.endswith("cases passed\n")


def test_the_names_that_programs_for_open_mpi_test(tree):
    tree.run("mpicc", "-fsyntax-only", "-Wundef", "-Werror", "-xc", "-", input="""
        #include <mpi-ext.h>
        _Static_assert(OMPI_HAVE_MPI_EXT_FTMPI && OMPI_HAVE_MPIX_COMM_GET_FAILED, "");
        _Static_assert(OMPI_HAVE_MPIX_COMM_ACK_FAILED && OMPI_HAVE_MPIX_COMM_ISHRINK, "");
        _Static_assert(MPI_ERR_PROC_FAILED == 101 && MPI_ERR_PROC_FAILED_PENDING == 102, "");
        _Static_assert(MPI_ERR_REVOKED == 103 && MPI_FT == MPIX_FT, "");""")


@pytest.mark.usefixtures("fortran")
@pytest.mark.parametrize("flags", [["-DHEADER", "-w"], [], ["-DMODERN"]], ids=["mpif.h", "mpi", "mpi_f08"])
def test_fortran(tree, tmp_path, flags):
    tree.run("mpifort", "-O2", *flags, SURVIVORS, cwd=tmp_path, timeout=120)
    assert tree.mpirun(*WITH_FT, tmp_path / "a.out").stdout == "passed\n"


@pytest.mark.usefixtures("fortran")
def test_the_fortran_header_gives_no_warning_in_fixed_form(tree, tmp_path):
    lines = ["implicit none", "include 'mpif.h'", "include 'mpif-ext.h'", "end"]
    (tmp_path / "old.f").write_text("".join(f"      {line}\n" for line in lines))
    tree.run("mpifort", "-c", "-Wall", "-Wextra", "-Werror", "old.f", cwd=tmp_path)


@pytest.mark.parametrize("name", FIRST_CLASS)
def test_fortran_in_another_abi(trees, tmp_path, name):
    """Debian's libraries lack some of the functions, so ours is linked too."""
    abi = trees(name)
    library = abi.folder / {"ompi": "libmpi_mpifh.so", "mpich": "libmpifort.so"}[name]
    program = abi.build_as_is(tmp_path, "mpifort", "-O2", "-DHEADER", f"-DFIRST_CLASS={FIRST_CLASS[name]}",
                              "-fallow-argument-mismatch", SURVIVORS, library, abi.folder / "libmpi.so")
    assert abi.mpirun("--abi", name, *WITH_FT, program).stdout == "passed\n"


@pytest.mark.parametrize("name, library, profiled", [("ompi", "libmpi_mpifh.so.40", "pmpix"),
                                                     ("mpich", "libmpifort.so.12", "pmpixr")])
def test_the_symbols_of_another_mpi_f08(trees, description, name, library, profiled):
    abi = trees(name)
    stems = [function.stem.lower() for function in description.forms("fault_tolerance")]
    wanted = {f"{prefix}_{stem}_f08_" for prefix in ("mpix", profiled) for stem in stems}
    symbols = abi.run("nm", "--dynamic", "--defined-only", abi.folder / library).stdout
    assert len(wanted) == 20 and wanted - set(re.findall(r"\w+", symbols)) == set()
