"""A process that no launcher has started spawns through an mpirun of its own. Every command here also fails
its test if it leaves a process behind."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.commands import wait_until
from support.launching import agent, described, parent, read_line, script

GIFT = {"GIFT": "first"}
ENDED = "the jobs that it spawned have been ended"


@pytest.fixture
def singleton(tree):
    return tree.compile("tests/dynamic/singleton.c", "-ldl")


@pytest.fixture
def jobs(tree):
    return tree.compile("tests/launch/connected_jobs.c")


def mpirun_of(job):
    """The child of the singleton's that is not a fork of it."""
    return next(process for process in job.processes() if parent(process) == job.process.pid
                and b"--singleton" in Path(f"/proc/{process}/cmdline").read_bytes())


def test_all_cases_of_spawning(tree):
    """Several programs, nested and repeated spawns, and spawns that fail."""
    tree.run(tree.compile("tests/mpi/dynamic/spawn.c"))


@pytest.mark.parametrize("part, children", [("sessions", 2), ("threads", 7)])
def test_from_sessions_and_threads(tree, singleton, part, children):
    assert tree.run(singleton, part, env=GIFT).stdout == "first\n" * children


def test_children_get_the_environment_as_it_is_but_are_no_singletons(tree, singleton):
    result = tree.run(singleton, "environment", env={**GIFT, "VERBENA_SINGLETON": "yes"})
    assert sorted(result.stdout.split()) == ["first", "second"]


def test_an_allocation_gives_the_hosts_and_the_universe(tree, singleton, tmp_path):
    (tmp_path / "hosts").write_text("localhost\nlocalhost\nb\nb\nc\n")
    env = {"PBS_NODEFILE": tmp_path / "hosts", "VERBENA_LAUNCH_AGENT": agent(tmp_path)[1],
           "VERBENA_TRANSPORTS": "shm,tcp"}
    assert tree.run(singleton, "universe", env=env).stdout.split() == ["5", "childless", "5"]
    spawner = tree.compile("tests/launch/spawner.c")
    rows = described(tree.run(spawner, "spawn", 4, spawner, env=env).stdout)
    assert [row["host"] for row in rows] == ["localhost", "b", "b", "c"]


def test_the_universe_is_that_of_mpirun(tree, singleton):
    assert tree.run(singleton, "universe").stdout == tree.mpirun("-n", 1, singleton, "universe").stdout


def test_the_parent_exits_after_its_children(tree, singleton, tmp_path):
    result = tree.run("sh", "-c", '"$0" late 2>"$1" && cat "$1"', singleton, tmp_path / "errors")
    assert result.stdout == "late\n"


def test_the_parents_pipes_are_not_held_open(tree, singleton):
    assert tree.run(singleton, "pipe").stdout == "0\n"


@pytest.mark.parametrize("steps, status, said", [
    ("spawn 2 exit hang end hang", 3, "rank 0 of spawned job 1"),
    ("spawn 2 abort hang end disconnect", 4, "aborted the job with code 4"),
    ("spawn 1 spawn 1 exit end hang end hang", 3, "rank 0 of spawned job 2"),
    ("spawn 1 disconnect hang end disconnect spawn 1 exit end hang", 3, "rank 0 of spawned job 2"),
    ("spawn 2 hang end abort", 4, ENDED),
    ("spawn 2 hang end exit", 3, ENDED),
    ("spawn 1 disconnect hang end disconnect exit", 3, ENDED),
], ids=["child", "child-aborts", "grandchild", "bystander", "parent-aborts", "parent", "disconnected"])
def test_a_failure_ends_everything_with_one_report(tree, jobs, steps, status, said):
    stderr = tree.run(jobs, *steps.split(), status=status).stderr
    assert stderr.count("mpirun:") == 1 and said in stderr


def test_the_parent_outlives_a_disconnected_child(tree, jobs, tmp_path):
    steps = "spawn 1 disconnect exit end disconnect await go spawn 1 say alive disconnect end disconnect"
    with tree.start(jobs, *steps.split(), cwd=tmp_path) as job:
        assert "Jobs that are not connected to it go on" in read_line(job.process.stderr)
        (tmp_path / "go").touch()
        assert job.finish().stdout == "alive\n"


def test_a_parent_that_finalizes_and_then_fails_ends_its_children(tree, singleton):
    """A Python program finalizes even when an exception ends it."""
    assert ENDED in tree.run(singleton, "fail", status=6).stderr


def test_ctrl_c_ends_a_parent_whose_exit_waits_for_children(tree, singleton):
    with tree.start(singleton, "finalize") as job:
        assert read_line(job.process.stdout) == "finalized\n"
        job.process.send_signal(signal.SIGINT)
        assert ENDED in job.finish(status=-signal.SIGINT).stderr


def test_nothing_outlives_a_killed_parent_though_it_has_forked(tree, singleton):
    with tree.start(singleton, "fork", stdin=subprocess.PIPE) as job:
        assert read_line(job.process.stdout) == "ready\n"
        job.process.kill()
        assert wait_until(lambda: len(job.processes()) == 1)
        assert ENDED in job.finish(status=-signal.SIGKILL, input="").stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_loss_of_mpirun_ends_a_connected_parent(tree, singleton, number):
    with tree.start(singleton, "fork") as job:
        assert read_line(job.process.stdout) == "ready\n"
        os.kill(mpirun_of(job), number)
        assert "mpirun" in job.finish(status="failure").stderr


def test_an_idle_mpirun_that_is_lost_is_replaced(tree, singleton):
    with tree.start(singleton, "twice", stdin=subprocess.PIPE, env=GIFT) as job:
        assert read_line(job.process.stdout) == "ready\n"
        os.kill(mpirun_of(job), signal.SIGKILL)
        assert "killed by signal 9" in read_line(job.process.stderr)
        assert job.finish(input="").stdout == "first\n"


def test_mpirun_is_found_from_the_library_and_children_get_its_abi(tree, tmp_path):
    """The parent reaches a moved tree by a relative path and a link, and leaves its directory. Nothing but
    mpirun tells the children where the library is, and PATH offers another mpirun."""
    moved, program = tmp_path / "moved", tmp_path / "program"
    shutil.copytree(tree.prefix, moved, symlinks=True, ignore=shutil.ignore_patterns("include", "share"))
    (tmp_path / "links").mkdir()
    (tmp_path / "links/libmpich.so.12").symlink_to(moved / "lib/verbena/mpich/libmpi.so.12")
    script(tmp_path / "mpirun", "#!/bin/sh\nexit 9\n")
    tree.run("mpicc.mpich", "-D_GNU_SOURCE", tree.source / "tests/dynamic/singleton.c", "-o", program)
    wrapper = script(tmp_path / "wrapper", f'#!/bin/sh\nunset LD_LIBRARY_PATH\nexec {program} "$@"\n')
    result = tree.run("bash", "-c", 'exec -a "$0" "$1" elsewhere', wrapper, program, cwd=tmp_path,
                      env={"LD_LIBRARY_PATH": "links", "PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert result.stdout == f"{moved}/lib/verbena/mpich/libmpi.so.12\n"


def test_a_missing_mpirun_is_named(tree, singleton, tmp_path):
    (tmp_path / "lib").mkdir()
    library = shutil.copy(tree.lib / "libmpi_abi.so.1", tmp_path / "lib")
    said = tree.run(singleton, "gift", env={"LD_PRELOAD": library}, status="failure").stderr
    assert "MPI_ERR_SPAWN" in said and f"cannot run {tmp_path}/lib/../bin/mpirun" in said
