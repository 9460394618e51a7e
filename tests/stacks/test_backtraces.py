"""A rank that crashes, meets a fatal error or aborts says where."""

import re
import shutil
import signal

import pytest

from support.launching import await_ranks, hydra
from support.other_abis import OtherAbi
from support.stacks import FOLDER, faults, frames, line, lines
from support.tree import simulated_nodes

CRASH = lines("store", "update", "fail", "main")


def test_a_crash_names_its_rank_lines_address_and_calls(tree):
    said = tree.mpirun(*simulated_nodes(1, 2), faults(tree), "segv", status=139).stderr
    assert re.fullmatch(rf"""verbena: rank 2 got signal 11 \(SIGSEGV\)
      at {line("store")} in store
      from {line("update")} in update
      from {line("fail")} in fail
      from {line("main")} in main
      faulting address: 0x0
      last MPI calls: MPI_Init, MPI_Barrier
      process id: (\d+) on simulated1
mpirun: rank 2 on simulated1 \(.*, process \1\) was killed by signal 11 .*
""", said), said


@pytest.mark.parametrize("launcher", [[], ["mpirun", "-n", 2]], ids=["alone", "mpirun"])
@pytest.mark.parametrize("how, number, expected", [
    ("heap", signal.SIGSEGV, CRASH),
    ("handler-restored", signal.SIGSEGV, CRASH),
    ("threads", signal.SIGSEGV, CRASH[:2]),
    ("assert", signal.SIGABRT, lines("assert", "main")),
    ("raise", signal.SIGBUS, lines("raise", "main")),
    ("wild", signal.SIGSEGV, lines("wild", "main")),
    ("buffer", signal.SIGSEGV, lines("buffer", "main")),
    ("recurse", signal.SIGSEGV, None),
    ("smash", signal.SIGSEGV, None),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_stack_is_shown_and_the_signal_still_kills(tree, launcher, how, number, expected):
    said = tree.run(*launcher, faults(tree), how, status=128 + number if launcher else -number).stderr
    assert said.count(f"got signal {number:d} ({number.name})") == 1
    if expected:
        assert frames(said) == expected
    else:
        assert line(how) in frames(said) and len(said.splitlines()) < 12


def test_equal_crashes_are_printed_once(tree):
    said = tree.mpirun(*simulated_nodes(4, 4), faults(tree), "all", status=139).stderr
    assert frames(said) == CRASH


@pytest.mark.parametrize("how", ["handler-before", "handler-after"])
def test_the_programs_own_handler_stays(tree, how):
    assert tree.run(faults(tree), how, status=50 + signal.SIGSEGV).stderr == ""


def test_the_setting_turns_it_off(tree):
    assert tree.run(faults(tree), "segv", env={"VERBENA_BACKTRACE": "no"}, status=-11).stderr == ""


def test_a_forked_child_is_not_taken_for_the_rank(tree):
    result = tree.mpirun("-n", 1, faults(tree), "child")
    assert (result.stdout, result.stderr) == ("child: 11\n", "")


def test_a_debugger_sees_the_fault_again_in_its_own_frame(tree):
    """That second signal is the one that dumps core."""
    shown = tree.run("gdb", "-batch", "-nx", "-ex", "run", "-ex", "continue", "-ex", "backtrace 1", "-ex",
                     "print $_siginfo.si_code", "-ex", "continue", "--args", faults(tree), "segv").stdout
    assert shown.count("received signal SIGSEGV") == 2 and "terminated with signal SIGSEGV" in shown
    assert re.search(rf"^#0 .*{line('store')}$", shown, re.M) and "$1 = 1\n" in shown


@pytest.mark.full
def test_a_handler_that_cannot_write_does_not_hang(tree):
    tree.run(faults(tree), "blocked", status=-11, timeout=30, tidy=False)


def test_an_optimised_program_and_one_from_clang(tree):
    assert frames(tree.run(faults(tree, "-O2"), "error", status=6).stderr) == lines("error", "main")
    flags = tree.run("mpicc", "-show").stdout.split()[1:]
    program = tree.build / "programs/faults-clang"
    tree.run("clang", "-g", "-D_GNU_SOURCE", FOLDER / "faults.c", *flags, "-o", program)
    assert frames(tree.run(program, "segv", status=-11).stderr) == CRASH


def test_without_debugging_information_there_are_names_or_offsets(tree, tmp_path):
    tree.run("strip", "--strip-debug", "-o", tmp_path / "named", faults(tree))
    said = tree.run(tmp_path / "named", "segv", status=-11).stderr
    assert re.search(r"at update\S* \(named\+0x\w+\)", said)
    tree.run("strip", "-o", tmp_path / "bare", faults(tree))
    offset = re.search(r"at bare\+(0x\w+)", tree.run(tmp_path / "bare", "segv", status=-11).stderr)[1]
    assert line("store") in tree.run("addr2line", "-e", faults(tree), offset).stdout


def test_a_program_that_has_been_rebuilt_gets_no_wrong_lines(tree, tmp_path):
    program, another = shutil.copy(faults(tree), tmp_path / "program"), faults(tree, "-O2")
    with tree.start("mpirun", "-n", 1, program, "sleep") as job:
        [process] = await_ranks(job, 1)
        program.unlink()
        shutil.copy(another, program)
        tree.run("kill", "-SEGV", process)
        said = job.finish(status=139).stderr
    assert "from program+0x" in said and not frames(said)


def test_cpp_names_are_demangled(tree):
    program = tree.compile_text("""#include <mpi.h>
        namespace mesh {
        __attribute__((noinline)) int refine(int) { return MPI_Abort(MPI_COMM_WORLD, 3) + 1; }
        }
        int main(int argc, char **) { MPI_Init(0, 0); return mesh::refine(argc); }""", "-g0", name="mesh.cpp")
    assert "at mesh::refine(int) (mesh+0x" in tree.run(program, status=3).stderr


@pytest.mark.parametrize("launcher", ["alone", "mpirun", "socket", "wrapper", "hydra"])
@pytest.mark.parametrize("how, status, what", [("error", 6, "failed in MPI_Send"),
                                               ("abort", 3, "called MPI_Abort")])
def test_a_fatal_error_and_abort_name_the_call(tree, launcher, how, status, what):
    command = {"alone": [], "mpirun": ["mpirun", "-n", 2],
               "socket": ["mpirun", "-n", 2, "-x", "VERBENA_LAUNCH_SOCKET=yes"],
               "wrapper": ["mpirun", "-n", 2, "sh", "-c", '"$@"; exit', "-"],
               "hydra": [hydra(), "-n", 2]}[launcher]
    said = tree.run(*command, faults(tree), how, status=status).stderr
    assert f" {what}\n      at {line(how)} in fail\n      from {line('main')} in main\n" in said


def test_a_call_before_mpi_init_is_named(tree):
    assert frames(tree.run(faults(tree), "early", status="failure").stderr) == [line("early")]


@pytest.mark.parametrize("how", ["error", "abort"])
def test_fortran_calls_are_named(tree, how):
    said = tree.mpirun("-n", 1, tree.compile(FOLDER / "faults.f90", "-O0"), how, status="failure").stderr
    inner, outer = lines(how, "program", source="faults.f90")
    assert f"at {inner} in step\n      from {outer} in faults" in said


def test_gfortran_keeps_its_own_backtrace(tree):
    said = tree.mpirun("-n", 1, tree.compile(FOLDER / "faults.f90", "-O0"), "crash", status=134).stderr
    assert "Backtrace" in said and "got signal" not in said


@pytest.mark.parametrize("abi", ["mpich", "ompi"])
def test_the_other_abis(tree, abi):
    other = OtherAbi(tree, abi)
    said = tree.mpirun("-n", 2, faults(other), "error", status="failure").stderr
    assert f"failed in MPI_Send\n      at {line('error')} in fail\n" in said
    alone = tree.run(faults(other), "segv", env={"LD_LIBRARY_PATH": other.folder}, status=-11)
    assert frames(alone.stderr) == CRASH


@pytest.mark.full
def test_another_thread_cannot_turn_a_crash_into_success(tree):
    tree.run(faults(tree), "exit", status=-signal.SIGSEGV)


def test_ranks_in_finalize_are_not_blamed_for_a_crash(tree):
    for _ in range(15):
        assert "MPI_Finalize" not in tree.mpirun("-n", 3, faults(tree), "assert", status=134).stderr
