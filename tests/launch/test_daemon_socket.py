"""Ranks that reach their daemon through the socket that they inherit, in place of PMIx."""

import os
import signal
import sys

import pytest

from support.commands import wait_until
from support.launching import await_ranks, described, is_dead, parent, require, scenario
from support.tree import simulated_nodes

SOCKET = {"VERBENA_LAUNCH_SOCKET": "yes", "VERBENA_TRANSPORTS": "shm,tcp"}
OTHER_USER = "unshare --map-user=54321 --map-group=54321"
CLOSES_FILES = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]


def threads(process):
    names = set()
    for task in os.listdir(f"/proc/{process}/task"):
        with open(f"/proc/{process}/task/{task}/comm") as file:
            names.add(file.read().strip())
    return names


@pytest.mark.parametrize("wrapper, is_used", [("", False), ("unshare --map-current-user", False),
                                              (OTHER_USER, True)])
def test_it_is_used_only_where_pmix_cannot_connect(tree, wrapper, is_used):
    require(tree, wrapper)
    with tree.start("mpirun", "-n", 2, *wrapper.split(), scenario(tree), "hang", "ring") as job:
        assert [("vb-daemon" in threads(rank)) for rank in await_ranks(job, 2)] == [is_used] * 2


def test_it_is_used_when_pmix_fails_for_another_reason(tree):
    rank = f'unset $(env | grep -o "^PMIX_SERVER_URI[0-9]*"); exec {scenario(tree)}'
    assert [row["sum"] for row in described(tree.mpirun("-n", 2, "sh", "-c", rank).stdout)] == ["1", "1"]


@pytest.mark.parametrize("modex_wait", [0, 1000])
def test_ranks_learn_the_same_as_through_pmix_on_a_tree_of_daemons(tree, modex_wait):
    job = ["--launcher", "local", "--host", "a:2,b,c:3,d,e", "--map-by", "node", "-n", 3, scenario(tree), ":",
           "-n", 5, scenario(tree)]
    env = {**SOCKET, "VERBENA_LAUNCH_FANOUT": 2, "VERBENA_MODEX_WAIT": modex_wait}
    through_socket = described(tree.mpirun(*job, env=env).stdout)
    assert len(through_socket) == 8
    assert through_socket == described(tree.mpirun(*job, env={**env, "VERBENA_LAUNCH_SOCKET": "no"}).stdout)


@pytest.mark.parametrize("words, status, said", [
    (["fail", "abort", 7], 7, "aborted the job with code 7"),
    (["fail", "exit", 0], 1, "MPI_Finalize"),
    (["open-session"], 1, "session"),
    (["sessions"], 0, ""),
    (["quick-exit"], 0, ""),
])
def test_how_a_job_ends(tree, words, status, said):
    result = tree.mpirun(*simulated_nodes(2, 1), scenario(tree), *words, env=SOCKET, status=status)
    assert said in result.stderr if said else result.stderr == ""


def test_ranks_report_what_they_wait_for(tree):
    result = tree.mpirun("-n", 2, "--timeout", 2, scenario(tree), "hang", "ring", env=SOCKET, status=124)
    assert "a message from rank 1 with tag 7" in result.stderr


def test_a_rank_behind_a_wrapper_ends_with_its_daemon(tree):
    with tree.start("mpirun", "-n", 1, "sh", "-c", '"$@"; :', "-", scenario(tree), "barriers",
                    env=SOCKET) as job:
        def ranks():
            return [process for process in job.processes() if "vb-daemon" in threads(process)]

        assert wait_until(ranks)
        rank, = ranks()
        daemon = parent(parent(rank))
        watchdog = parent(daemon)
        os.kill(watchdog, signal.SIGSTOP)
        os.kill(daemon, signal.SIGKILL)
        assert wait_until(lambda: is_dead(rank))
        os.kill(watchdog, signal.SIGCONT)
        job.finish(status="failure")


def test_a_second_program_is_refused(tree):
    result = tree.mpirun("-n", 1, "sh", "-c", '"$0"; "$0"', scenario(tree), env=SOCKET, status=1)
    assert "has started a second MPI program" in result.stderr


def test_a_job_in_which_only_some_ranks_need_it_is_told_what_to_set(tree):
    require(tree, OTHER_USER)
    job = ["-n", 1, scenario(tree), ":", "-n", 1, *OTHER_USER.split(), scenario(tree)]
    assert "VERBENA_LAUNCH_SOCKET=yes" in tree.mpirun(*job, status=1).stderr
    assert len(described(tree.mpirun("-x", "VERBENA_LAUNCH_SOCKET=yes", *job).stdout)) == 2


def test_a_wrapper_may_close_it_where_pmix_works(tree):
    assert len(described(tree.mpirun("-n", 2, *CLOSES_FILES, scenario(tree)).stdout)) == 2


def test_a_wrapper_that_closes_it_where_it_is_needed_is_named(tree):
    wrapper = "unshare --map-current-user --net"
    require(tree, wrapper)
    result = tree.mpirun("-n", 1, *CLOSES_FILES, *wrapper.split(), scenario(tree), status="failure")
    assert "network namespace of its own, and a wrapper has closed descriptor" in result.stderr


def test_stray_writes_to_it_do_no_harm(tree):
    rank = f'echo stray >&"${{PMIX_VERBENA_SOCKET%%:*}}" && exec {scenario(tree)}'
    assert len(described(tree.mpirun("-n", 2, "bash", "-c", rank, env=SOCKET).stdout)) == 2
