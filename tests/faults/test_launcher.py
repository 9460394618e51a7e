"""mpirun --with-ft: which ends of a rank are deaths, the log of them, killing, and the exit status."""

import os
import random
import re
import signal
import sys
import time

import pytest

from support.deaths import FT, client, common_log
from support.launching import await_ranks, hydra, parent, read_line, scenario, script
from support.tree import simulated_nodes

CLOSES_FILES = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
BOTH_CLIENTS = pytest.mark.parametrize("env", [{}, {"VERBENA_LAUNCH_SOCKET": "yes"}], ids=["pmix", "socket"])


@pytest.mark.parametrize("options, env, is_on", [
    ("--with-ft ulfm", {}, True), ("--with-ft=mpi", {}, True), ("--mca mpi_ft_enable true", {}, True),
    ("-disable-auto-cleanup", {}, True), ("--enable-recovery", {}, True), ("", {"VERBENA_FT": "ulfm"}, True),
    ("", {}, False), ("--with-ft no", {"VERBENA_FT": "ulfm"}, False), ("--mca mpi_ft_enable 0", {}, False)])
def test_spellings(tree, options, env, is_on):
    result = tree.mpirun(*options.split(), "-n", 1, client(tree), env=env, status=0 if is_on else 99)
    assert ("not fault-tolerant" not in result.stderr) == is_on and "ignored" not in result.stderr


def test_a_wrong_value_is_refused(tree):
    assert "one of ulfm,mpi" in tree.mpirun("--with-ft", "restart", "true", status=2).stderr


@BOTH_CLIENTS
def test_every_kind_of_end_is_logged_and_reported_once(tree, env):
    result = tree.mpirun(*FT, *simulated_nodes(3, 2, 2), client(tree), "1:early=0", "2:early=3", "try=1",
                         "3:signal=9", "4:exit=0", "6:exit=5", "await=5", "try=3", "try=1",
                         env={**env, "VERBENA_MODEX_WAIT": 20})
    assert sorted(common_log(result, [0, 5])) == [1, 2, 3, 4, 6]
    reports = dict(re.findall(r"^mpirun: rank (\d) on \w+ \(.*?\) (.*)", result.stderr, re.M))
    assert len(result.stderr.splitlines()) == len(reports) == 5
    assert "without calling MPI_Init" in reports["1"] and "without calling MPI_Finalize" in reports["4"]
    assert "status 3" in reports["2"] and "signal 9" in reports["3"] and "status 5" in reports["6"]


@BOTH_CLIENTS
def test_the_fence_passes_when_ranks_die_in_it_and_before_it(tree, tmp_path, env):
    with tree.start("mpirun", *FT, *simulated_nodes(2, 2), client(tree), "ready", f"3:file={tmp_path}/never",
                    env=env) as job:
        ranks = await_ranks(job, 4)
        os.kill(ranks[0], signal.SIGKILL)
        assert read_line(job.process.stderr).startswith("mpirun: rank 0 ")
        os.kill(ranks[3], signal.SIGKILL)
        result = job.finish()
    assert common_log(result, [1, 2]) == [0, 3]


@pytest.mark.parametrize("steps, status, text", [
    ("0:exit=4 await=1 exit=5", 4, "no rank has survived"),
    ("exit=0", 1, "no rank has survived"),
    ("0:signal=9 fence finalize 1:exit=7", 7, "rank 1 on"),
    ("0:signal=9 await=1 1:abort=6 await=2", 6, "aborted the job with code 6")])
def test_the_exit_status_follows_the_survivors(tree, steps, status, text):
    assert text in tree.mpirun(*FT, "-n", 3, client(tree), *steps.split(), status=status).stderr


def test_a_failure_to_start_mpi_ends_the_job(tree):
    result = tree.mpirun(*FT, "-n", 1, "-env", "VERBENA_WAIT", "never", scenario(tree), ":", "-n", 1, "sleep",
                         100, status="failure")
    assert "VERBENA_WAIT" in result.stderr and re.search("rank 0 on .* aborted", result.stderr)


def test_another_launcher_is_refused(tree):
    result = tree.run(hydra(), "-n", 1, client(tree), env={"VERBENA_FT": "ulfm"}, status="failure")
    assert "Use Verbena's mpirun --with-ft ulfm" in result.stderr


def test_a_program_without_mpi_has_no_deaths(tree):
    assert tree.mpirun(*FT, "-n", 3, "true").stderr == ""


@BOTH_CLIENTS
def test_of_two_ranks_that_ask_for_each_others_death_one_dies(tree, env):
    result = tree.mpirun(*FT, *simulated_nodes(1, 2), client(tree), "meet", "0:kill=1", "1:kill=0", "await=1",
                         env=env)
    dead, = map(int, re.findall(r"killed rank (\d) on \w+ at the request of .*: it is a test", result.stderr))
    assert common_log(result, [1 - dead, 2]) == [dead]
    assert re.findall("fate.*", result.stdout) == [f"fate {1 - dead} of {dead}: dead"]


@pytest.mark.parametrize("number, before", [(signal.SIGUSR1, []), (signal.SIGKILL, []),
                                            (signal.SIGKILL, ["fence"])])
def test_an_accused_rank_that_had_died_is_logged_with_its_own_cause(tree, tmp_path, number, before):
    """A rank with an open session is still in MPI after the fence. Accusing the dead does not count."""
    with tree.start("mpirun", *FT, *simulated_nodes(1, 1, 1), client(tree), *before, "ready",
                    f"file={tmp_path}/go", "0:accuse=1", "0:accuse=2", "await=2") as job:
        victim = await_ranks(job, 3)[1]
        daemon = parent(victim)
        os.kill(daemon, signal.SIGSTOP)
        os.kill(victim, number)
        (tmp_path / "go").touch()
        time.sleep(0.3)  # for the request to reach mpirun
        os.kill(daemon, signal.SIGCONT)
        result = job.finish()
    assert common_log(result, [0]) == [1, 2]
    assert re.fullmatch(rf"mpirun: rank 1 on .* signal {number:d} .*\nmpirun: killed rank 2 .*\n",
                        result.stderr)


def test_a_rank_whose_node_accuses_a_second_node_is_killed_instead(tree):
    result = tree.mpirun(*FT, *simulated_nodes(2, 2, 1), client(tree), "meet", "0:accuse=1", "0:accuse=2",
                         "0:accuse=3", "0:accuse=4", "await=4")
    assert common_log(result, [4]) == [1, 2, 3, 0]
    assert re.search(r"killed rank 0 on \S+, as its node can reach neither \S+ nor \S+: it is", result.stderr)


def test_kills_that_accuse_nobody_may_be_on_many_nodes(tree):
    result = tree.mpirun(*FT, *simulated_nodes(1, 1, 1), client(tree), "0:kill=1", "0:kill=2", "await=2")
    assert common_log(result, [0]) == [1, 2]


def test_a_death_ends_a_program_that_never_reads_the_log(tree):
    old = client(tree, "-DIGNORES_LOG", "-Wl,--wrap=vb_pmi_deaths_start")
    result = tree.mpirun(*FT, "-n", 2, old, "1:exit=5", "await=1", env={"VERBENA_NODE_TIMEOUT": 3}, status=5)
    assert "rank 1 on" in result.stderr and "an MPI library without fault tolerance" in result.stderr


def test_a_singleton_warns_that_it_is_not_fault_tolerant(tree):
    result = tree.run(scenario(tree), env={"VERBENA_FT": "ulfm"})
    assert result.stderr.count("Start it with mpirun --with-ft ulfm") == 1


def test_a_rank_that_asks_for_its_own_death(tree):
    result = tree.mpirun(*FT, "-n", 2, client(tree), "1:kill=1")
    assert re.fullmatch(r"mpirun: rank 1 on \S+ has ended itself: it is a test\n", result.stderr)


def test_ranks_that_have_left_or_are_foreign_are_not_killed(tree, tmp_path):
    with tree.start("mpirun", *FT, "-n", 2, client(tree), "fence", "1:finalize", "ready",
                    f"file={tmp_path}/go", "0:stranger", "0:kill=1") as job:
        await_ranks(job, 2)
        (tmp_path / "go").touch()
        result = job.finish()
    assert re.findall("fate.*", result.stdout) == ["fate 0 of 0: unknown", "fate 0 of 1: left"]
    assert common_log(result, [0, 1]) == []


@pytest.mark.parametrize("inner", [[], CLOSES_FILES], ids=["socket", "proc"])
def test_a_rank_behind_a_wrapper(tree, tmp_path, inner):
    """Rank 1 dies and its wrapper stays. Rank 2's wrapper is killed. Rank 3 is killed on request."""
    wrapper = script(tmp_path / "wrapper", f"""#!/bin/sh
setsid "$@"
[ $PMIX_RANK != 0 ] || touch {tmp_path}/over
until [ -e {tmp_path}/over ]; do sleep 0.05; done
""")
    with tree.start("mpirun", *FT, "-n", 4, wrapper, *inner, client(tree), "meet", "ready", "1:exit=1",
                    "await=2", "0:kill=3", "await=3", "3:await=4") as job:
        process = await_ranks(job, 4)[2]
        os.kill(parent(parent(process)) if inner else parent(process), signal.SIGKILL)
        assert sorted(common_log(job.finish(), [0])) == [1, 2, 3]


def test_a_spawned_job_gets_the_whole_log_and_the_freed_slots(tree):
    result = tree.mpirun(*FT, *simulated_nodes(2, 2), client(tree), "3:signal=9", "await=1", "2:signal=9",
                         "await=2", "0:spawn=2", "host", "await=2")
    assert common_log(result, [0, 1]) == common_log(result, [0, 1], "child") == [3, 2]
    assert re.findall("host (.*)", result.stdout) == ["simulated1"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_all_ranks_see_one_order(tree, seed):
    victims = random.Random(seed).sample(range(12), 7)
    result = tree.mpirun(*FT, *simulated_nodes(*[2] * 6), client(tree),
                         *(f"{rank}:signal=9" for rank in victims), "await=7",
                         env={"VERBENA_LAUNCH_FANOUT": 2})
    assert sorted(common_log(result, sorted(set(range(12)) - set(victims)))) == sorted(victims)
