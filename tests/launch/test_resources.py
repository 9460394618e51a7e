"""Limits on a daemon, what ranks inherit from it, and the files that they leave."""

import os
import signal

import pytest

from support.launching import scenario, await_ranks, described, script


def under(tree, limits, *command):
    return tree.run("bash", "-c", f'{limits}; exec mpirun "$@"', "-", *command, status=None, timeout=30)


def test_a_job_runs_or_names_the_limit_on_open_files(tree):
    outcomes = set()
    for limit in (24, 28, 32, 34, 36, 38, 40, 44, 64):
        result = under(tree, f"ulimit -n {limit}", "-n", 8, scenario(tree))
        assert len(described(result.stdout)) == 8 if result.returncode == 0 else "ulimit -Hn" in result.stderr
        outcomes.add(result.returncode)
    assert outcomes == {0, 1}


def test_a_large_stack_limit_in_a_small_address_space(tree):
    result = under(tree, "ulimit -s 1048576; ulimit -v 1500000", "-n", 2, scenario(tree))
    assert len(described(result.stdout)) == 2, result.stderr


def test_ranks_inherit_only_the_daemon_socket_and_the_files_that_mpirun_was_given(tree, tmp_path):
    """A spawned rank is sure to start after another has connected to the PMIx server."""
    spawner = tree.compile("tests/launch/spawner.c")
    show = "echo ${PMIX_VERBENA_SOCKET%%:*}; ls -mv /proc/$$/fd"
    wrapper = script(tmp_path / "wrapper", f"#!/bin/sh\nexec sh -c '{show}; exec {spawner}'")
    result = under(tree, "exec 7</dev/null", "-n", 1, spawner, "spawn", 1, wrapper)
    socket, files = result.stdout.splitlines()[:2]
    assert files == f"0, 1, 2, 7, {socket}" and int(socket) > 9


@pytest.mark.parametrize("words, status", [([], 0), (["fail", "abort", 7], 7), (["fail", "signal", 9], 137)])
def test_no_shared_memory_file_stays(tree, tmp_path, words, status):
    tree.mpirun("-n", 3, "-x", f"VERBENA_SHM_DIRECTORY={tmp_path}", scenario(tree), *words, status=status)
    assert list(tmp_path.iterdir()) == []


def test_ranks_remove_their_own_files_at_exit(tree, tmp_path):
    """The daemon does not see a variable that a wrapper sets."""
    tree.mpirun("-n", 3, "env", f"VERBENA_SHM_DIRECTORY={tmp_path}", scenario(tree))
    assert list(tmp_path.iterdir()) == []


def test_the_next_job_removes_only_the_files_of_dead_ranks(tree, tmp_path):
    command = ["-n", 2, "env", f"VERBENA_SHM_DIRECTORY={tmp_path}", scenario(tree)]
    bystanders = {tmp_path / "verbena-notes", tmp_path / "verbena-0123456789abcdef"}
    for path in bystanders:
        path.touch(0o600)
    with tree.start("mpirun", *command, "hang", "ring") as job:
        ranks = await_ranks(job, 2)
        in_use = set(tmp_path.iterdir())
        tree.mpirun(*command)
        assert bystanders < in_use <= set(tmp_path.iterdir())
        os.kill(ranks[0], signal.SIGKILL)
        job.finish(status=137)
    assert set(tmp_path.iterdir()) > bystanders
    tree.mpirun(*command)
    assert set(tmp_path.iterdir()) == bystanders


def test_the_daemon_removes_the_files_when_mpirun_is_killed(tree, tmp_path):
    with tree.start("mpirun", "-n", 2, scenario(tree), "hang", "ring",
                    env={"VERBENA_SHM_DIRECTORY": tmp_path}) as job:
        await_ranks(job, 2)
        job.process.kill()
        job.finish(status=-9)
    assert list(tmp_path.iterdir()) == []
