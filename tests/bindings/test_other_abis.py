"""Programs built with Debian's MPICH and Open MPI, run on our libraries of those ABIs. The places
mpich-abi and ompi-abi run the programs of tests/mpi there too."""

import re
from pathlib import Path

import pytest

from generator.constants import read_constants
from generator.translations import read_translations
from support.tree import SOURCE

HERE = Path(__file__).parent
BINDINGS = SOURCE / "src/bindings"

# Only our library reads this, so its report proves which one ran.
REPORT = {"VERBENA_REPORT": "transports"}

# Constants that are newer than Debian's MPICH 4.0 or Open MPI 4.1.
NEWER = {
    "mpich": """COMBINER_VALUE_INDEX COMM_TYPE_RESOURCE_GUIDED ERR_ABI ERR_ERRHANDLER T_ERR_NOT_ACCESSIBLE
        T_BIND_MPI_SESSION REAL2 COMPLEX4 INTEGER16 LOGICAL1 LOGICAL2 LOGICAL4 LOGICAL8 LOGICAL16
        ERR_PROC_FAILED ERR_PROC_FAILED_PENDING ERR_REVOKED FT MPIX_FT""",
    "ompi": """COMBINER_VALUE_INDEX COMM_TYPE_RESOURCE_GUIDED ERR_ABI ERR_ERRHANDLER T_ERR_NOT_ACCESSIBLE
        T_BIND_MPI_SESSION COMM_TYPE_HW_GUIDED COMM_TYPE_HW_UNGUIDED ERR_PROC_ABORTED ERR_SESSION
        ERR_VALUE_TOO_LARGE F_ERROR F_SOURCE F_STATUS_SIZE F_TAG MAX_PSET_NAME_LEN MAX_STRINGTAG_LEN
        T_CB_REQUIRE_ASYNC_SIGNAL_SAFE T_CB_REQUIRE_MPI_RESTRICTED T_CB_REQUIRE_NONE T_CB_REQUIRE_THREAD_SAFE
        T_ERR_NOT_SUPPORTED T_SOURCE_ORDERED T_SOURCE_UNORDERED ERR_PROC_FAILED
        ERR_PROC_FAILED_PENDING ERR_REVOKED FT MPIX_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED_PENDING
        MPIX_ERR_REVOKED MPIX_FT""",
}


@pytest.fixture(params=["mpich", "ompi"])
def abi(request, trees):
    return trees(request.param)


@pytest.fixture
def mpich(trees):
    return trees("mpich")


@pytest.fixture
def ompi(trees):
    return trees("ompi")


def output_on_ours(abi, *arguments, **options):
    """What a job of several ranks prints, with no word from the loader."""
    result = abi.mpirun(*arguments, env=REPORT, **options)
    assert "transport shm" in result.stderr
    assert [line for line in result.stderr.splitlines() if not line.startswith("verbena")] == []
    return result.stdout


def table(abi):
    """By its name, each constant's C type in the standard ABI and its value in this one."""
    translations = read_translations(BINDINGS / "abi" / abi.name / "constants.txt",
                                     read_constants(BINDINGS / "api/constants.txt"))
    newer = {name if name.startswith("MPIX_") else f"MPI_{name}" for name in NEWER[abi.name].split()}
    return {name: (each.own.c_type, value) for each in translations.values()
            for name, value in each.user.values.items() if name not in newer}


@pytest.mark.parametrize("name", ["arguments", "constants"])
def test_c(abi, name):
    program = abi.compile(SOURCE / f"tests/mpi/bindings/{name}.c")
    assert output_on_ours(abi, "-n", 2, program).endswith("cases passed\n")


@pytest.mark.parametrize("flags", [["-DHEADER", "-fallow-argument-mismatch"], []], ids=["mpif.h", "mpi"])
def test_fortran(abi, tmp_path, flags):
    program = abi.build_as_is(tmp_path, "mpifort", *flags, f"-DABI_{abi.name}", HERE / "classic.F90")
    assert output_on_ours(abi, "-n", 3, program) == "Verbena passed\n"


def test_mpi_f08(abi, tmp_path):
    program = abi.build_as_is(tmp_path, "mpifort", HERE / "typed.f90")
    assert output_on_ours(abi, "-n", 3, program) == "passed\n"


def test_array_sections_with_mpichs_mpi_f08(mpich, sample, tmp_path):
    program = mpich.build_as_is(tmp_path, "mpifort", "-O1", SOURCE / "tests/stress/sections.f90")
    seed = sample.draw(10**9, "sections with MPICH's module")
    assert output_on_ours(mpich, "-n", 3, program, seed) == f"seed {seed} passed\n"


def test_a_library_path_is_enough(abi, tmp_path):
    """As under srun, where nothing chooses the ABI."""
    program = abi.build_as_is(tmp_path, "mpifort", f"-DABI_{abi.name}", HERE / "classic.F90")
    libraries = abi.run("ldd", "-r", program, env={"LD_LIBRARY_PATH": abi.folder}).stdout.splitlines()
    assert {str(abi.folder) in line for line in libraries if re.search("libmpi|undefined", line)} == {True}


def test_strings_fit_the_abis_limits(abi, tmp_path):
    program = abi.build_as_is(tmp_path, "mpicc", "-D_GNU_SOURCE", f"-I{SOURCE}/tests/mpi", HERE / "strings.c")
    assert output_on_ours(abi, "-n", 2, program, "all").endswith("cases passed\n")


def test_cxx(abi, tmp_path):
    program = abi.build_as_is(tmp_path, "mpicxx", f"-DABI_{abi.name}", HERE / "namespace.cpp")
    assert output_on_ours(abi, "-n", 3, program) == "3 6\n"


def test_a_program_that_names_mpichs_cxx_library_runs_without_it(mpich, tmp_path):
    mpich.run("cc", "-shared", "-xc", "/dev/null", "-Wl,-soname,libmpicxx.so.12", "-o", tmp_path / "gone.so")
    program = mpich.build_as_is(tmp_path, "mpicc", SOURCE / "examples/pi.c", "-Wl,--no-as-needed", "gone.so")
    (tmp_path / "gone.so").unlink()
    assert output_on_ours(mpich, "-n", 2, program)


def test_the_abi_of_a_programs_library_is_chosen(abi, tmp_path):
    abi.run(abi.wrapper("mpicc"), "-shared", "-fPIC", "-Dmain=work", SOURCE / "examples/pi.c", "-o",
            tmp_path / "libwork.so")
    (tmp_path / "main.c").write_text("""int work(int, char **);
        int main(int c, char **v) { return work(c, v); }""")
    abi.run("cc", "main.c", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN", cwd=tmp_path)
    assert output_on_ours(abi, "-n", 2, tmp_path / "a.out")


def test_our_table_agrees_with_the_c_header(abi, tmp_path):
    """In Open MPI's, a handle is an address."""
    checks = "".join(f'if ((int)(long){name} != (int){value}) puts("{name}");\n'
                     for name, (c_type, value) in table(abi).items()
                     if abi.name == "mpich" or not re.fullmatch("MPI_(?!Offset)[A-Z][a-z]+", c_type))
    source = f"#include <mpi.h>\n#include <stdio.h>\nint main(void) {{\n{checks}}}\n"
    (tmp_path / "table.c").write_text(source)
    assert checks and abi.run(abi.build_as_is(tmp_path, "mpicc", "table.c")).stdout == ""


def test_our_table_agrees_with_open_mpis_fortran_header(ompi):
    folders = map(Path, ompi.run(ompi.wrapper("mpifort"), "--showme:incdirs").stdout.split())
    text = "".join(header.read_text() for folder in folders for header in folder.glob("mpif-*.h"))
    theirs = {name: int(value) for name, value in re.findall(r"parameter \((MPI_\w+)=(-?\d+)\)", text)}
    ours = {name: value for name, (c_type, value) in table(ompi).items()
            if name in theirs and not name.startswith("MPI_MAX_")}  # Strings have no terminator there.
    assert "MPI_INTEGER" in ours and ours == {name: theirs[name] for name in ours}


def test_open_mpis_objects_have_their_sizes(ompi):
    """An executable has reserved so much for its copy of each."""
    def sizes(library):
        symbols = ompi.run("nm", "--dynamic", "--defined-only", "--print-size", library).stdout
        return {name: size for size, name in re.findall(r"(\w+) [BDR] (ompi_\w+)", symbols)}

    header = ompi.run(ompi.wrapper("mpicc"), "-E", HERE / "hello.c").stdout
    names = re.findall(r"extern struct ompi_predefined_\w+ (\w+)", header)
    theirs = sizes(ompi.run(ompi.wrapper("mpicc"), "--print-file-name=libmpi.so.40").stdout.strip())
    ours = sizes(ompi.folder / "libmpi.so.40")
    assert len(names) > 90
    assert {name: ours.get(name) for name in names if name in theirs} == {
        name: theirs[name] for name in names if name in theirs}


def test_every_name_of_mpichs_loads_the_same_library(mpich):
    script = """if True:
        import ctypes
        libraries = [ctypes.CDLL(f"lib{name}.so.12") for name in ("mpi", "mpich", "mpifort", "mpichfort")]
        major, minor = ctypes.c_int(), ctypes.c_int()
        libraries[0].MPI_Abi_get_version(ctypes.byref(major), ctypes.byref(minor))
        print(len({ctypes.cast(each.MPI_Init, ctypes.c_void_p).value for each in libraries}), major.value)"""
    assert mpich.run("python3", "-c", script, env={"LD_LIBRARY_PATH": mpich.folder}).stdout == "1 -1\n"
