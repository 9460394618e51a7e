"""mpif.h and the two modules."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
pytestmark = pytest.mark.usefixtures("fortran")


def build(tree, folder, *arguments, wrapper="mpifort"):
    tree.run(wrapper, "-O1", *arguments, "-o", "program", cwd=folder, timeout=120)
    return folder / "program"


@pytest.mark.parametrize("flags", [["-DHEADER"], []], ids=["mpif.h", "mpi"])
def test_integer_handles(tree, tmp_path, flags):
    program = build(tree, tmp_path, *flags, HERE / "classic.F90", wrapper="mpif90")
    assert tree.mpirun("-n", 3, program).stdout == "Verbena passed\n"


def test_mpi_f08(tree, tmp_path):
    assert tree.mpirun("-n", 3, build(tree, tmp_path, HERE / "modern.f90")).stdout == "passed\n"


@pytest.mark.parametrize("width", ["72", "132"])
def test_the_header_in_fixed_form(tree, tmp_path, width):
    (tmp_path / "old.f").write_text("""\
      PROGRAM OLD
      INCLUDE 'mpif.h'
      CALL MPI_INIT(IERR)
      PRINT '(I0)', MPI_MAX_LIBRARY_VERSION_STRING
      CALL MPI_FINALIZE(IERR)
      END
""")
    program = build(tree, tmp_path, f"-ffixed-line-length-{width}", "-Wall", "-Werror", "old.f",
                    wrapper="mpif77")
    assert tree.run(program).stdout == "8191\n"


@pytest.mark.parametrize("module, call", [("mpi", "MPI_Barrier(MPI_COMM_WORLD)"),
                                          ("mpi_f08", "MPI_Barrier(MPI_INTEGER)")])
def test_a_module_refuses_a_wrong_call(tree, tmp_path, module, call):
    (tmp_path / "wrong.f90").write_text(f"use {module}\ncall {call}\nend\n")
    assert "Error" in tree.run("mpifort", "-c", "wrong.f90", cwd=tmp_path, status="failure").stderr


def test_profiling_and_c_beside_fortran(tree, tmp_path):
    (tmp_path / "other.c").write_text("""
        #include <mpi.h>
        int agrees_(MPI_Fint *comm, int *keyval, MPI_Fint *status)
        {
            MPI_Aint *value;
            int flag;
            MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &flag);
            MPI_Comm_set_attr(MPI_COMM_SELF, *keyval, (void *)77);
            return flag && *value == 42 && status == MPI_F_STATUS_IGNORE;
        }""")
    (tmp_path / "main.f90").write_text("""
        subroutine MPI_Bcast_f08ts(buffer, count, datatype, root, comm, ierror)
          use mpi_f08, hidden => MPI_Bcast_f08ts
          type(*), dimension(..) :: buffer
          type(MPI_Datatype) :: datatype
          type(MPI_Comm) :: comm
          integer, optional :: ierror
          integer :: count, root
          print '(a)', 'profiled'
          call PMPI_Bcast(buffer, count, datatype, root, comm, ierror)
        end
        use mpi_f08
        integer(MPI_ADDRESS_KIND) :: value = 42
        integer :: keyval, agrees
        logical :: flag
        call MPI_Init()
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, value)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, value)
        call MPI_Bcast(keyval, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
        print '(i0)', agrees(MPI_COMM_WORLD, keyval, MPI_STATUS_IGNORE)
        call MPI_Comm_get_attr(MPI_COMM_SELF, keyval, value, flag)
        print '(i0)', value
        call MPI_Finalize()
        end""")
    tree.run("mpicc", "-c", "other.c", cwd=tmp_path)
    assert tree.run(build(tree, tmp_path, "main.f90", "other.o")).stdout == "profiled\n1\n77\n"
