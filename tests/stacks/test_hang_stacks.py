"""A hang report gives the ranks' stacks, process ids and latest calls."""

import os
import re
import signal
import time

import pytest

from support.launching import await_ranks, hydra, parent, read_line, script, status_field
from support.stacks import FOLDER, faults, frames, line, lines, section
from support.tree import simulated_nodes


def report_on_quit(job):
    job.process.send_signal(signal.SIGQUIT)
    assert "SIGQUIT" in read_line(job.process.stderr)
    job.process.terminate()
    return job.finish(status=143).stderr


def process_ids(text):
    """The ids that a section lists, by host."""
    found = {}
    for ranges, host in re.findall(r"([\d,-]+) on (\w+)", text.partition("process id")[2]):
        for first, last in re.findall(r"(\d+)-?(\d*)", ranges):
            found.setdefault(host, []).extend(range(int(first), int(last or first) + 1))
    return found


@pytest.mark.parametrize("how, wrapper", [("sleep", []), ("compute", ["sh", "-c", '"$@"; exit', "-"])])
def test_equal_stacks_are_merged_and_a_rank_outside_mpi_has_one_too(tree, how, wrapper):
    with tree.start("mpirun", *simulated_nodes(3, 2), *wrapper, faults(tree), how) as job:
        ids = await_ranks(job, 5)
        report = report_on_quit(job)
    waiting, outside = section(report, "ranks 1-4 in MPI_Barrier"), section(report, "rank 0 outside MPI")
    assert waiting.startswith(f"""\
      at {line("barrier")} in hang
      from {line("hang")} in main
      last MPI calls: MPI_Init, MPI_Barrier, MPI_Bcast, MPI_Barrier
""")
    assert process_ids(waiting) == {"simulated0": ids[1:3], "simulated1": ids[3:]}
    assert frames(outside)[-2:] == lines("outside", "hang")
    assert "last MPI calls: MPI_Init, MPI_Barrier, MPI_Bcast\n" in outside
    assert process_ids(outside) == {"simulated0": ids[:1]}


def test_a_stopped_rank_has_a_stack_and_stays_stopped(tree):
    with tree.start("mpirun", "-n", 2, faults(tree), "sleep") as job:
        stopped = await_ranks(job, 2)[0]
        os.kill(stopped, signal.SIGSTOP)
        job.process.send_signal(signal.SIGQUIT)
        read_line(job.process.stderr)
        assert status_field(stopped, "State") == "T"
        os.kill(stopped, signal.SIGKILL)
        assert line("outside") in frames(section(job.finish(status=137).stderr, "rank 0 outside MPI"))


@pytest.mark.parametrize("launcher, how", [("mpirun", "epoll"), ("hydra", "nap"),
                                           pytest.param("mpirun", "nap", marks=pytest.mark.full),
                                           pytest.param("hydra", "epoll", marks=pytest.mark.full)])
def test_a_report_that_nobody_has_asked_for_interrupts_nothing(tree, launcher, how):
    said = tree.run(hydra() if launcher == "hydra" else launcher, "-n", 2, faults(tree), how,
                    env={"VERBENA_STALL": 1}).stderr
    assert frames(section(said, "rank 0 outside MPI")) == lines(how, "outside", "hang")
    assert frames(section(said, "rank 1 in MPI_Barrier")) == lines("barrier", "hang")


def test_a_process_that_has_not_started_mpi(tree):
    said = tree.mpirun("--timeout", 1, "-n", 2, "sleep", 100, status=124).stderr
    assert "nanosleep" in section(said, "ranks 0-1 outside MPI")


def test_many_different_stacks_fit_a_screen(tree):
    with tree.start("mpirun", "-n", 12, faults(tree), "depths") as job:
        await_ranks(job, 12)
        said = report_on_quit(job)
    assert said.count("  stack of ") == 6 and "  6 more ranks have 6 other stacks\n" in said
    assert len(said.splitlines()) < 50


def test_fortran(tree):
    with tree.start("mpirun", "-n", 2, tree.compile(FOLDER / "faults.f90", "-O0"), "hang") as job:
        await_ranks(job, 2)
        stack = section(report_on_quit(job), "ranks 0-1 in MPI_Recv")
    assert stack.startswith(f"      at {line('receive', 'faults.f90')} in step\n")


def test_slurm_may_signal_only_the_task_that_it_has_started(tree, tmp_path):
    """As proctrack/cgroup does. That task is the watchdog, the parent of the ranks' daemon."""
    script(tmp_path / "srun",
           '#!/bin/bash\nSLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURMD_NODENAME=a exec "${@: -2}"')
    env = {"SLURM_JOB_ID": 7, "SLURM_JOB_NODELIST": "a", "SLURM_TASKS_PER_NODE": 2,
           "PATH": f"{tmp_path}:{tree.env['PATH']}"}
    with tree.start("mpirun", faults(tree), "sleep", env=env) as job:
        os.kill(parent(parent(await_ranks(job, 2)[0])), signal.SIGQUIT)
        assert "SIGQUIT" in read_line(job.process.stderr)
        job.process.terminate()
        assert line("barrier") in section(job.finish(status=143).stderr, "rank 1 in MPI_Barrier")


@pytest.mark.parametrize("answers, is_reported", [("0:09", True),
                                                  pytest.param("1-00:00:09", False, marks=pytest.mark.full),
                                                  pytest.param("UNLIMITED", False, marks=pytest.mark.full)])
def test_slurm_is_asked_whether_the_time_limit_still_holds(tree, tmp_path, answers, is_reported):
    """A stand-in for squeue lists an array, whose last task has the id of the whole."""
    script(tmp_path / "squeue", f"#!/bin/sh\necho 77 0:01; echo 7 {answers}; echo 8 0:01; touch $0.asked")
    env = {"SLURM_JOB_ID": 7, "SLURM_JOB_END_TIME": int(time.time()), "SLURM_JOB_NODELIST": "a",
           "SLURM_TASKS_PER_NODE": 2, "PATH": f"{tmp_path}:{tree.env['PATH']}"}
    said = tree.mpirun(*simulated_nodes(2), faults(tree), "nap", env=env).stderr
    assert (tmp_path / "squeue.asked").exists()
    if is_reported:
        assert said.startswith("mpirun: Slurm's time limit") and line("nap") in frames(said)
    else:
        assert said == ""


def test_a_limit_that_has_passed_is_not_believed(tree, tmp_path):
    script(tmp_path / "squeue", "#!/bin/sh\nexit 1")
    env = {"SLURM_JOB_ID": 7, "SLURM_JOB_END_TIME": int(time.time()) - 86400, "SLURM_JOB_NODELIST": "a",
           "SLURM_TASKS_PER_NODE": 2, "PATH": f"{tmp_path}:{tree.env['PATH']}"}
    assert tree.mpirun(*simulated_nodes(2), "sleep", 2, env=env).stderr == ""


def test_no_thread_outlasts_mpi(tree):
    program = tree.compile_text("""
        #include <mpi.h>
        #include <pthread.h>
        int main(void) { MPI_Init(NULL, NULL); MPI_Finalize(); pthread_exit(NULL); }""")
    tree.run(hydra(), "-n", 2, program, env={"VERBENA_STALL": 100, "VERBENA_TRANSPORTS": "shm"}, timeout=20)
