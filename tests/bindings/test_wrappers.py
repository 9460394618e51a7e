"""The compiler wrappers, and the build systems that ask them questions."""

import shlex
import shutil
from pathlib import Path

import pytest

from support import commands

HERE = Path(__file__).parent


@pytest.fixture
def project(tmp_path):
    for name in ("hello.c", "hello.f90"):
        shutil.copy(HERE / name, tmp_path)
    shutil.copy(HERE / "hello.c", tmp_path / "hello.cpp")
    return tmp_path


def need(command):
    if not shutil.which(command):
        commands.cannot_run(f"{command} is not installed")


def check_runs(tree, *programs):
    for program in programs:
        assert tree.mpirun("-n", 2, program).stdout == "Verbena 2\n"


def shown(tree, *command, **options):
    return shlex.split(tree.run(*command, **options).stdout)


@pytest.mark.parametrize("wrapper", ["mpicc", "mpicxx", "mpic++", "mpiCC"])
def test_probes(tree, wrapper):
    include = f"-I{tree.prefix}/include"
    assert shown(tree, wrapper, "-showme:compile") == [include]
    link = shown(tree, wrapper, "--showme:link")
    assert link[0] == f"-L{tree.lib}" and link[-1] == "-lmpi_abi"
    compiler = shown(tree, wrapper, "-showme:command")
    assert shown(tree, wrapper, "-show") == shown(tree, wrapper, "-link-info") == [*compiler, include, *link]
    assert shown(tree, wrapper, "-compile-info") == [*compiler, include]
    assert shown(tree, wrapper, "-show", "-c", "a.c") == [*compiler, include, "-c", "a.c"]
    assert "Verbena" in tree.run(wrapper, "-v").stdout.splitlines()[0]
    assert "'everything' is not one of" in tree.run(wrapper, "-showme:everything", status=2).stderr
    tree.run(wrapper, "--cray-print-opts=cflags", status="failure")


def test_the_compiler_can_be_chosen(tree):
    assert shown(tree, "mpicc", "-show", env={"VERBENA_CC": "one -m64"})[:2] == ["one", "-m64"]
    assert shown(tree, "mpicc", "-cc=two", "-show", env={"VERBENA_CC": "one"})[0] == "two"
    assert shown(tree, "mpicxx", "-show", env={"VERBENA_CXX": "three"})[0] == "three"


def test_the_compiler_variables_are_no_surprise_to_the_library(tree):
    chosen = {name: "cc" for name in ("VERBENA_CC", "VERBENA_CXX", "VERBENA_FC")}
    assert tree.mpirun("-n", 1, tree.compile(HERE / "hello.c"), env=chosen).stderr == ""


def test_arguments_stay_text(tree, tmp_path):
    words = ["-DA=\"x y\"", "$(echo no)", "`no`", "*", "", "back\\slash", "it's", "-Ia b",
             "-Wl,-rpath,$ORIGIN"]
    passed = tree.run("mpicc", "-cc=printf %s\\n", "-c", *words, cwd=tmp_path).stdout
    assert passed.split("\n")[2:-1] == words
    line = tree.run("mpicc", "-cc=printf %s\\n", "-show", "-c", *words).stdout
    assert tree.run("sh", "-c", line, cwd=tmp_path).stdout == passed


def test_a_moved_tree_works(tree, project):
    moved = project / "some where"
    shutil.copytree(tree.prefix, moved, symlinks=True)
    (project / "cc").symlink_to(moved / "bin/mpicc")
    tree.run(project / "cc", "hello.c", "-o", "wrapped", "-lmpi", cwd=project)
    flags = shown(tree, "pkg-config", "--cflags", "--libs", "mpi-c",
                  env={"PKG_CONFIG_PATH": moved / "lib/pkgconfig"})
    tree.run("cc", "hello.c", "-o", "configured", *flags, cwd=project)
    programs = [project / "wrapped", project / "configured"]
    if (moved / "bin/mpifort").exists():
        tree.run(moved / "bin/mpifort", "hello.f90", "-o", "fortran", cwd=project)
        programs.append(project / "fortran")
    for program in programs:
        libraries = tree.run("ldd", program).stdout
        assert str(moved) in libraries and str(tree.prefix) not in libraries
        assert tree.run(moved / "bin/mpirun", "-n", 2, program).stdout == "Verbena 2\n"


def test_cmake(tree, fortran, project):
    need("cmake")
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(hello C CXX Fortran)
        find_package(MPI 5.0 REQUIRED)
        if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
          message(FATAL_ERROR "a Fortran interface was not found")
        endif()
        add_executable(c hello.c)
        add_executable(cpp hello.cpp)
        add_executable(f90 hello.f90)
        target_link_libraries(c MPI::MPI_C)
        target_link_libraries(cpp MPI::MPI_CXX)
        target_link_libraries(f90 MPI::MPI_Fortran)""")
    tree.run("cmake", "-B", "build", cwd=project, timeout=180)
    tree.run("cmake", "--build", "build", cwd=project, timeout=180)
    check_runs(tree, *(project / "build" / name for name in ("c", "cpp", "f90")))


def test_meson(tree, fortran, project):
    need("meson")
    (project / "meson.build").write_text("""
        project('hello', 'c', 'cpp', 'fortran')
        foreach language, suffix : {'c': 'c', 'cpp': 'cpp', 'fortran': 'f90'}
          mpi = dependency('mpi', language: language, method: 'config-tool')
          executable(suffix, 'hello.' + suffix, dependencies: mpi)
        endforeach""")
    # Without the method, Meson would take Open MPI's pkg-config files if the system has them.
    tree.run("meson", "setup", "build", cwd=project, timeout=180)
    tree.run("ninja", "-C", "build", cwd=project, timeout=180)
    check_runs(tree, *(project / "build" / name for name in ("c", "cpp", "f90")))


def test_autoconf(tree, fortran, project):
    need("autoconf")
    (project / "configure.ac").write_text("""AC_INIT([hello], [1])
        AC_PROG_CC([mpicc])
        AC_PROG_CXX([mpicxx])
        AC_PROG_FC([mpifort])
        AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no header])])
        AC_CHECK_LIB([mpi], [MPI_Init], [], [AC_MSG_ERROR([no library])])
        $CC hello.c -o c $LIBS && $CXX hello.cpp -o cpp && $FC hello.f90 -o f90 || exit
        """)
    tree.run("autoconf", cwd=project, timeout=180)
    tree.run("./configure", cwd=project, timeout=180)
    check_runs(tree, *(project / name for name in ("c", "cpp", "f90")))
