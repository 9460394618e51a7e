"""The tree of daemons under Slurm, with a stand-in for srun that runs every node's daemon here."""

import os
import re
import signal
from pathlib import Path

import pytest

from support.commands import wait_until
from support.launching import allocation, scenario, await_ranks, described, parent, script, status_field


def sockets(process):
    return sum(file.readlink().name.startswith("socket:") for file in Path(f"/proc/{process}/fd").iterdir())


def daemon_of(job, node):
    """Its watchdog has the same environment, and is its parent."""
    wanted = f"SLURMD_NODENAME={node}\0".encode()
    pair = [process for process in job.processes() if status_field(process, "Name") == "mpirun"
            and wanted in Path(f"/proc/{process}/environ").read_bytes()]
    return next((process for process in pair if parent(process) in pair), None)


def test_one_srun_starts_a_tree(tree, tmp_path):
    env = allocation(tree, tmp_path, "n[1-9]")
    result = tree.mpirun(scenario(tree), env=env)
    assert [(row["host"], row["sum"]) for row in described(result.stdout)] == [
        (f"n{i}", "36") for i in range(1, 10)]
    with tree.start("mpirun", "sh", "-c", "echo ready $PMIX_RANK $$; exec sleep 100", env=env) as job:
        await_ranks(job, 9)
        assert sockets(job.process.pid) == 2
        job.process.terminate()
        job.finish(status=143)
    assert len((tmp_path / "srun.log").read_text().splitlines()) == 2


def test_the_nodes_are_in_no_argument_of_srun(tree, tmp_path):
    """Linux takes no argument of more than 128 KiB."""
    env = allocation(tree, tmp_path, "compute-node-[00001-20000]")
    script(tmp_path / "srun", '#!/bin/bash\nfor word; do [[ $word != --nodelist=* ]] || '
           'cat "${word#*=}" >"$0.nodes"; done; exit 3')
    result = tree.mpirun("true", env=env, status=1)
    assert result.stderr == ("mpirun: cannot start a daemon on compute-node-00001 and 19999 more: "
                             "srun exited with status 3\n")
    assert (tmp_path / "srun.nodes").read_text().split() == [f"compute-node-{i:05}" for i in range(1, 20001)]


@pytest.mark.parametrize("nodes", ["a,silent,c,d,e,f",
                                   pytest.param("a,b,c,d,e,f,silent", marks=pytest.mark.full)])
def test_a_daemon_that_never_starts_is_named_and_not_those_below_it(tree, tmp_path, nodes):
    result = tree.mpirun("echo", "ran", env=allocation(tree, tmp_path, nodes, VERBENA_LAUNCH_TIMEOUT=2),
                         status=1)
    assert result.stderr.startswith("mpirun: cannot start a daemon on silent: no answer came through srun")
    assert result.stdout == ""


def test_a_daemon_that_dies_while_it_waits_for_its_parent(tree, tmp_path):
    with tree.start("mpirun", "true", env=allocation(tree, tmp_path, "late,b,c")) as job:
        def waits():
            daemon = daemon_of(job, "c")
            return daemon and "poll" in Path(f"/proc/{daemon}/wchan").read_text() and sockets(daemon) == 1 \
                and [sockets(job.process.pid)] == [2]
        assert wait_until(lambda: waits() and not wait_until(lambda: not waits(), 0.3))
        os.kill(daemon_of(job, "c"), signal.SIGKILL)
        (tmp_path / "go").touch()
        assert re.match("mpirun: cannot start a daemon on c: late cannot connect to it: .*refused",
                        job.finish(status=1).stderr)


@pytest.mark.parametrize("node", ["n1", "n3", "n7"])
def test_a_daemon_that_dies_is_named_at_any_depth(tree, tmp_path, node):
    with tree.start("mpirun", "sh", "-c", "echo ready $PMIX_RANK $$; exec sleep 100",
                    env=allocation(tree, tmp_path, "n[1-7]")) as job:
        await_ranks(job, 7)
        os.kill(daemon_of(job, node), signal.SIGKILL)
        assert job.finish(status=1).stderr == f"mpirun: lost the daemon on {node}\n"


def test_no_output_is_lost_on_the_way_up(tree, tmp_path):
    """The deepest daemon exits while its parent, which is stopped, has most of its output yet to read."""
    rank = f"""[ $PMIX_RANK -ge 2 ] || exit 0; echo ready $((PMIX_RANK - 2)) $$
               until [ -e {tmp_path}/go ]; do sleep 0.05; done; trap '' TERM; seq 10000; exit 3"""
    with tree.start("mpirun", "-H", "a,b,c:32", "sh", "-c", rank,
                    env=allocation(tree, tmp_path, "a,b,c", VERBENA_LAUNCH_FANOUT=1)) as job:
        ranks = await_ranks(job, 32)
        middle = daemon_of(job, "b")
        os.kill(middle, signal.SIGSTOP)
        (tmp_path / "go").touch()
        assert wait_until(lambda: not any(status_field(process, "State") for process in ranks))
        os.kill(middle, signal.SIGCONT)
        assert job.finish(status=3).stdout.count("\n") == 32 * 10000


def test_a_spawn_adds_daemons_below_the_first(tree, tmp_path):
    spawner = tree.compile("tests/launch/spawner.c")
    result = tree.mpirun("-n", 1, spawner, "spawn", 4, spawner, "host", "b,silent,c,d", "then", 3, spawner,
                         "host", "d,c,b", env=allocation(tree, tmp_path, "a,b,c,d,silent",
                                                         VERBENA_LAUNCH_FANOUT=1, VERBENA_LAUNCH_TIMEOUT=2))
    assert [line for line in result.stdout.splitlines() if "=" not in line] == ["MPI_ERR_SPAWN", "done"]
    assert [row["host"] for row in described(result.stdout)] == ["d", "c", "b"]


def test_options_for_tasks_reach_the_ranks_and_not_srun(tree, tmp_path):
    options = {f"SLURM_{name}": "1" for name in (
        "GPUS", "GPUS_PER_TASK", "GPUS_PER_TASK_HET_GROUP_0", "GPU_BIND", "TRES_BIND", "TRES_PER_TASK",
        "CPUS_PER_TASK", "CPUS_PER_GPU", "NTASKS_PER_GPU", "MEM_BIND", "EXCLUSIVE", "SRUN_MULTI")}
    ranks = tree.mpirun("env", env=allocation(tree, tmp_path, "a", **options)).stdout.splitlines()
    srun = (tmp_path / "srun.env").read_text().splitlines()
    for name in options:
        assert f"{name}=1" in ranks and f"{name}=1" not in srun
    for name in ("SLURM_EXTERNAL_LAUNCHER", "SLURM_GPUS_PER_SOCKET"):
        assert f"{name}=1" in srun and f"{name}=1" not in ranks
