"""mpirun --with-ft: daemons that die or fall silent, and the repair of the tree.

With a fan-out of 2, n1 is the parent of n3 and n4, n2 of n5 and n6, and n3 of n7 and n8."""

import os
import random
import re
import signal
import subprocess
import time

import pytest

from support.commands import wait_until
from support.deaths import FT, client, common_log
from support.launching import (SIMULATED, agent, allocation, await_ranks, is_dead, parent, read_line,
                               status_field)

TREE = {"VERBENA_LAUNCH_FANOUT": 2}
IMPATIENT = {**TREE, "VERBENA_NODE_TIMEOUT": 3}

IDLER = """#include <unistd.h>
int main(void) { return (int)sleep(60); }
"""

HIDES_PROCESSES = """#include <dirent.h>
#include <dlfcn.h>
#include <string.h>
DIR *opendir(const char *path)
{
    DIR *(*next)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return strcmp(path, "/proc") ? next(path) : NULL;
}
"""


def nodes(count, ranks_each=1):
    return [*FT, *SIMULATED, "-H", f"n[1-{count}]:{ranks_each}"]


def without(count, *ranks):
    return [rank for rank in range(count) if rank not in ranks]


@pytest.mark.parametrize("launcher", ["local", "ssh", "slurm"])
def test_the_subtree_of_a_killed_daemon_goes_on(tree, tmp_path, launcher):
    """The timeout is far off, so it is the watchdog's call that tells of the loss."""
    options = {"local": SIMULATED, "ssh": agent(tmp_path), "slurm": []}[launcher]
    env = allocation(tree, tmp_path, "n[1-7]") if launcher == "slurm" else TREE
    with tree.start("mpirun", *FT, *options, "-H", "n[1-7]:2", client(tree), "meet", "ready", "await=2",
                    "12:signal=9", "await=3", env={**env, "VERBENA_NODE_TIMEOUT": 900}) as job:
        os.kill(parent(await_ranks(job, 14)[0]), signal.SIGKILL)
        result = job.finish()
    assert common_log(result, without(14, 0, 1, 12)) == [0, 1, 12]
    assert re.fullmatch(r"mpirun: lost the node n1, with ranks 0-1: its daemon has ended\n"
                        r"mpirun: rank 12 on n7 .*\n", result.stderr)


def test_a_daemon_whose_watchdog_is_killed(tree):
    with tree.start("mpirun", *nodes(4), client(tree), "meet", "ready", "await=1",
                    env={**TREE, "VERBENA_NODE_TIMEOUT": 900}) as job:
        os.kill(parent(parent(await_ranks(job, 4)[0])), signal.SIGKILL)
        assert common_log(job.finish(), [1, 2, 3]) == [0]


@pytest.mark.parametrize("env", [{}, {"VERBENA_LAUNCH_SOCKET": "yes"}], ids=["pmix", "socket"])
def test_nothing_is_lost_in_two_silent_daemons_one_below_the_other(tree, tmp_path, env):
    """While n1 and n3 are stopped, the ranks below them print, fetch, die, ask for a kill and reach the
    fence. The stopped daemons' own ranks run on until the lease ends, and must be gone when logged."""
    with tree.start("mpirun", *nodes(8), client(tree), "1:meet", "ready", f"file={tmp_path}/go",
                    "6:print=200", "3:fetch=5", "4:fetch=6", "7:exit=3", "3:kill=5", "1:await=4", "3:await=4",
                    "5:await=9", env={**IMPATIENT, **env}) as job:
        ranks = await_ranks(job, 8)
        daemons = [parent(ranks[0]), parent(ranks[2])]
        watchdog = parent(daemons[1])
        for process in (parent(daemons[0]), watchdog, *daemons):
            os.kill(process, signal.SIGSTOP)
        (tmp_path / "go").touch()
        job.process.wait(30)
        os.kill(watchdog, signal.SIGCONT)  # no parent is left to do it
        result = job.finish()
    assert sorted(common_log(result, [1, 3, 4, 6])) == [0, 2, 5, 7]
    assert re.findall(r"line 6 (\d+)", result.stdout) == list(map(str, range(200)))
    assert "fate 3 of 5: dead" in result.stdout
    assert sorted(re.findall(r"lost the node (\w+), with rank \d: (?:it has been silent|its daemon)",
                             result.stderr)) == ["n1", "n3"]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.full) for n in range(2, 30))])
def test_daemons_die_at_random_while_ranks_print(tree, seed):
    chance = random.Random(seed)
    victims = chance.sample(range(12), 4)
    with tree.start("mpirun", *nodes(12), client(tree), "meet", "ready", "print=600", "await=4",
                    env=TREE) as job:
        ready = {}
        early = ""
        while len(ready) < 12:
            early += (line := read_line(job.process.stdout))
            ready.update([map(int, line.split()[1:])] if line.startswith("ready") else [])
        daemons = [parent(ready[rank]) for rank in victims]
        for daemon in daemons:
            time.sleep(chance.choice([0, 0, 0.002, 0.03]))
            os.kill(daemon, signal.SIGKILL)
        result = job.finish()
    assert sorted(common_log(result, without(12, *victims))) == sorted(victims)
    for rank in without(12, *victims):
        assert re.findall(rf"^line {rank} (\d+)", early + result.stdout, re.M) == list(map(str, range(600)))


def test_a_spawn_avoids_a_lost_node_and_starts_daemons_below_it(tree):
    with tree.start("mpirun", *nodes(4), "-n", 2, client(tree), "ready", "await=1", "1:spawn=2", "host",
                    "await=1", env=TREE) as job:
        os.kill(parent(await_ranks(job, 2)[0]), signal.SIGKILL)
        result = job.finish()
    assert common_log(result, [1]) == common_log(result, [0, 1], "child") == [0]
    assert sorted(re.findall("host (.*)", result.stdout)) == ["n3", "n4"]


def test_input_reaches_the_ranks_below_a_lost_node(tree, tmp_path):
    rank = f"echo ready $PMIX_RANK $$; until [ -e {tmp_path}/go ]; do sleep 0.05; done; exec wc -c"
    with tree.start("mpirun", *nodes(3), "--stdin", "all", "sh", "-c", rank, env=TREE,
                    stdin=subprocess.PIPE) as job:
        daemon = parent(await_ranks(job, 3)[0])
        os.kill(daemon, signal.SIGSTOP)
        job.process.stdin.write("x" * 50000)
        job.process.stdin.flush()
        assert not wait_until(lambda: is_dead(daemon), 0.2)
        os.kill(daemon, signal.SIGKILL)
        (tmp_path / "go").touch()
        assert job.finish(input="x" * 3000000).stdout == "3050000\n" * 2


def test_a_hang_report_after_deaths(tree, tmp_path):
    with tree.start("mpirun", *nodes(4), client(tree), "meet", "ready", "1:signal=9", "await=2", "2:ready",
                    f"file={tmp_path}/never", env=TREE) as job:
        os.kill(parent(await_ranks(job, 4)[0]), signal.SIGKILL)
        read_line(job.process.stdout)
        job.process.send_signal(signal.SIGQUIT)
        report = ""
        while "launcher_client.c" not in report:
            report += read_line(job.process.stderr)
    assert "ranks 0-1 on n1 and other hosts: dead" in report
    assert "ranks 2-3 on n3 and other hosts: outside MPI" in report


def test_leases_do_not_run_out_while_the_job_is_stopped(tree, tmp_path):
    with tree.start("mpirun", *nodes(3), client(tree), "ready", f"file={tmp_path}/go",
                    env={**TREE, "VERBENA_NODE_TIMEOUT": 2}) as job:
        ranks = await_ranks(job, 3)
        job.process.send_signal(signal.SIGTSTP)
        assert wait_until(lambda: status_field(job.process.pid, "State") == "T")
        assert not wait_until(lambda: any(map(is_dead, ranks)), 2.5)
        job.process.send_signal(signal.SIGCONT)
        (tmp_path / "go").touch()
        assert common_log(job.finish(), range(3)) == []


def test_the_children_of_a_node_that_falls_silent_while_the_job_is_stopped_go_on(tree, tmp_path):
    with tree.start("mpirun", *nodes(4), client(tree), "meet", "ready", "await=1", env=IMPATIENT) as job:
        ranks = await_ranks(job, 4)
        job.process.send_signal(signal.SIGTSTP)
        assert wait_until(lambda: all(status_field(pid, "State") == "T" for pid in (job.process.pid, *ranks)))
        os.kill(parent(ranks[0]), signal.SIGSTOP)
        os.kill(ranks[0], signal.SIGKILL)
        time.sleep(1.5)
        job.process.send_signal(signal.SIGCONT)
        assert common_log(job.finish(), [1, 2, 3]) == [0]


@pytest.mark.parametrize("is_hidden", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_watchdog_says_that_the_ranks_are_gone_only_if_all_they_started_is(tree, tmp_path, is_hidden):
    """The process that rank 0 starts has the arguments of a daemon."""
    rank = (f"[ $PMIX_RANK = 1 ] || {{ setsid {tree.compile_text(IDLER)} --daemon >/dev/null 2>&1 & }};"
            f"echo ready $PMIX_RANK ${{!:-0}}; until [ -e {tmp_path}/go ]; do sleep 0.05; done")
    env = {"LD_PRELOAD": tree.compile_text(HIDES_PROCESSES, "-shared", "-fPIC")} if is_hidden else {}
    with tree.start("mpirun", *nodes(2), "sh", "-c", rank, env={**IMPATIENT, **env}) as job:
        idler = await_ranks(job, 2)[0]
        assert wait_until(lambda: status_field(idler, "Name") not in ("sh", "setsid"))
        os.kill(parent(parent(idler)), signal.SIGKILL)
        report = read_line(job.process.stderr)
        has_survived = not is_dead(idler)
        if has_survived:
            os.kill(idler, signal.SIGKILL)
        (tmp_path / "go").touch()
        job.finish()
    assert has_survived == is_hidden and ("has been silent" if is_hidden else "daemon has ended") in report


@pytest.mark.parametrize("env", [{}, {"VERBENA_LAUNCH_SOCKET": "yes"}], ids=["pmix", "socket"])
def test_a_fetch_from_a_dead_node_is_not_repeated(tree, tmp_path, env):
    with tree.start("mpirun", *nodes(6), client(tree), "ready", f"file={tmp_path}/go", "0:try=5", "0:ready",
                    "await=3", env={**TREE, **env, "VERBENA_REPORT": "modex"}) as job:
        daemons = [parent(rank) for rank in await_ranks(job, 6)]
        os.kill(daemons[5], signal.SIGSTOP)
        (tmp_path / "go").touch()
        read_line(job.process.stdout)
        time.sleep(0.2)  # for the request to pass mpirun
        for daemon in reversed(daemons[3:]):
            os.kill(daemon, signal.SIGKILL)
            assert "lost the node" in read_line(job.process.stderr)
        assert re.search("modex at mpirun: own_requests=0 neighbours_requests=1 ", job.finish().stderr)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_no_rank_outlives_mpirun(tree, tmp_path, number):
    with tree.start("mpirun", *nodes(4), client(tree), "ready", f"file={tmp_path}/never",
                    env={**TREE, "VERBENA_NODE_TIMEOUT": 900 if number == signal.SIGKILL else 2}) as job:
        ranks = await_ranks(job, 4)
        job.process.send_signal(number)
        assert wait_until(lambda: all(map(is_dead, ranks)))
        job.process.send_signal(signal.SIGCONT)
        job.finish(status="failure")


@pytest.mark.full
def test_a_quarter_of_64_nodes_die_at_once(tree):
    lost = random.Random(0).sample(range(64), 16)
    dead = sorted(2 * node + i for node in lost for i in range(2))
    with tree.start("mpirun", *nodes(64, 2), client(tree), "ready", "await=32",
                    env={"VERBENA_LAUNCH_FANOUT": 3}) as job:
        ranks = await_ranks(job, 128)
        for daemon in [parent(ranks[2 * node]) for node in lost]:
            os.kill(daemon, signal.SIGKILL)
        result = job.finish()
    assert sorted(common_log(result, without(128, *dead))) == dead and len(result.stderr.splitlines()) == 16
